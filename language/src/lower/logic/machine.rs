//! State machines. Their patterns are lowered last, when it is known which free variables are read.

use std::collections::HashMap;
use std::mem;

use super::flow::Reads;
use super::scope::Scope;
use super::variables::Facts;
use super::{Context, Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::formula::{Formula, Term};
use crate::property::{Machine, Role, State, StateId, Target, Transition, VariableId};
use crate::resolve;
use crate::rules::Emit;
use crate::syntax::{self, Expression, Name};

/// A transition but for its pattern.
struct Effect {
    guard: Option<Formula>,
    actions: Vec<(VariableId, Term)>,
    emits: Vec<Emit>,
    target: Target,
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn machine(&mut self, written: &'a [syntax::State]) -> Lowered<Machine> {
        resolve::distinct(written.iter().filter_map(|state| state.name.as_ref()), self.lowerer.diagnostics);
        let named =
            written.iter().enumerate().filter_map(|(id, state)| Some((&*state.name.as_ref()?.text, StateId(id))));
        let ids: HashMap<_, _> = named.collect();
        let (mut effects, mut reads) = (Vec::new(), Vec::new());
        self.draft.reads.clear();
        for state in written {
            let message = state.message.as_ref().map(|text| self.message(text, &Scope::default())).transpose();
            let mut state_reads = Reads { message: mem::take(&mut self.draft.reads), transitions: Vec::new() };
            let mut state_effects = Vec::new();
            for transition in &state.transitions {
                state_effects.push(self.effect(transition, &ids));
                state_reads.transitions.push(mem::take(&mut self.draft.reads));
            }
            effects.push((message, state_effects));
            reads.push(state_reads);
        }
        let states = written.iter().zip(effects).map(|(state, (message, effects))| {
            let transitions = state.transitions.iter().zip(effects);
            let transitions = every(transitions.map(|(written, effect)| self.transition(written, effect)));
            Ok(State {
                name: state.name.as_ref().map(|name| name.text.clone()),
                origin: self.lowerer.sources.origin(state.span),
                skips: state.skips,
                is_pending: state.is_pending,
                message: message?,
                transitions: transitions?,
            })
        });
        let (states, all_bound) = (every(states), self.refuse_unknown_variables());
        let machine = Machine { states: states? };
        all_bound.map(|()| self.check_reads(&machine, &reads))?;
        Ok(machine)
    }

    fn effect(&mut self, written: &'a syntax::Transition, states: &HashMap<&str, StateId>) -> Lowered<Effect> {
        let guard = written.guard.as_ref().map(|guard| self.formula(guard, &Scope::default())).transpose();
        let actions = every(written.actions.iter().map(|(variable, value)| self.action(variable, value)));
        let emits = every(written.emits.iter().map(|event| self.emit(event)));
        let target = self.target(&written.target, states);
        Ok(Effect { guard: guard?, actions: actions?, emits: emits?, target: target? })
    }

    fn transition(&mut self, written: &'a syntax::Transition, effect: Lowered<Effect>) -> Lowered<Transition> {
        let pattern = self.resolve(&written.pattern, &Scope::default()).and_then(|node| self.pattern(&node, true));
        self.draft.has_bad_pattern |= pattern.is_err();
        let (pattern, Effect { guard, actions, emits, target }) = (pattern?, effect?);
        Ok(Transition { pattern, guard, actions, emits, target, origin: self.lowerer.sources.origin(written.span) })
    }

    fn action(&mut self, name: &Name, value: &'a Expression) -> Lowered<(VariableId, Term)> {
        let variable = self.assignable(name)?;
        let value = self.within(Context::Action, |this| this.operand(value, &Scope::default()))?;
        // `x += 1` does not make a number of what was none.
        if !value.term.variables().contains(&variable) || !matches!(value.term, Term::Arithmetic(..)) {
            let facts = self.facts(variable);
            facts.kinds = facts.kinds.or(value.kinds);
        }
        Ok((variable, value.term))
    }

    fn assignable(&mut self, name: &Name) -> Lowered<VariableId> {
        let (variables, text) = (&self.draft.variables, &name.text);
        let is_var = |role: &Role| matches!(role, Role::Local(_) | Role::Global(_));
        let diagnostic = match variables.named(text).map(|id| (id, &variables.0[id.0])) {
            Some((id, facts)) if is_var(&facts.variable.role) => return Ok(id),
            Some((_, facts)) if facts.variable.role == Role::Quantified => {
                Diagnostic::new(name.span, format!("`{text}` is quantified, so it cannot change"))
                    .related(facts.span, "declared here")
            }
            _ => {
                let vars = variables.declared().filter(|variable| is_var(&variable.role));
                Diagnostic::new(name.span, format!("there is no `var` `{text}`"))
                    .help(format!("declare it in the property, as in `var {text} = 0`"))
                    .near(text, vars.map(|variable| variable.name.as_str()))
            }
        };
        self.fail(diagnostic)
    }

    fn target(&mut self, written: &syntax::Target, states: &HashMap<&str, StateId>) -> Lowered<Target> {
        Ok(match written {
            syntax::Target::Ok => Target::Ok,
            syntax::Target::Error(text) => {
                Target::Error(text.as_ref().map(|text| self.message(text, &Scope::default())).transpose()?)
            }
            &syntax::Target::Anonymous(index) => Target::State(StateId(index)),
            syntax::Target::Named(name) => {
                if let Some(&id) = states.get(name.text.as_str()) {
                    return Ok(Target::State(id));
                }
                self.lowerer.diagnostics.covers(name.span).map_or(Ok(()), Err)?;
                let unknown = Diagnostic::new(name.span, format!("there is no state `{}`", name.text));
                let known = states.keys().copied().chain(["ok", "error"]);
                return self.fail(unknown.help("a target is a state, `ok` or `error`").near(&name.text, known));
            }
        })
    }

    /// A name that is read was taken for a free variable, which it is only if some pattern has it.
    fn refuse_unknown_variables(&mut self) -> Lowered<()> {
        let variables = self.draft.variables.0.iter();
        let unknown = variables.filter(|facts| facts.variable.role == Role::Free && !facts.is_in_pattern);
        let names = unknown.map(Facts::name);
        let names: Vec<_> = names.filter(|_| !self.draft.has_bad_pattern).collect();
        every(names.iter().map(|name| Err::<(), _>(self.unknown_value(name, &Scope::default())))).map(drop)
    }
}
