//! Facts and rules. A name has one type in a property, but each rule gives it a value of its own.

use super::call::wrong_count;
use super::scope::{Meaning, Scope};
use super::variables::bits;
use super::{Context, Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::formula::Term;
use crate::property::{Role, VariableId};
use crate::resolve::{self, declared_twice};
use crate::rules::{Fact, FactPattern, Rule, Rules};
use crate::syntax::{self, Application, Binary, Expression, Name, Unary, Verb};

/// What the parts of a rule are lowered against.
struct Setting<'a> {
    facts: &'a [syntax::Fact],
    quantified: usize,
    /// The variables that have a value so far.
    bound: u64,
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn rules(&mut self, written: &'a syntax::Rules, clauses: &syntax::Clauses) -> Lowered<Rules> {
        if let Some(assumption) = &clauses.assumption {
            return self.fail(Diagnostic::new(assumption.span, "rules are not anticipated, so they assume nothing"));
        }
        if let Some((name, _)) = clauses.lets.first() {
            let diagnostic = Diagnostic::new(name.span, "rules have no `let`");
            return self
                .fail(diagnostic.help("keep a count in a fact, or emit an event for another property to aggregate"));
        }
        resolve::distinct(written.facts.iter().map(|fact| &fact.name), self.lowerer.diagnostics);
        let (facts, quantified) = (&written.facts[..], clauses.quantifiers.len());
        let rules = every(written.rules.iter().map(|rule| self.rule(rule, Setting { facts, quantified, bound: 0 })));
        let facts = every(facts.iter().map(|fact| self.fact(fact, quantified)));
        let rules = Rules { facts: facts?, rules: rules? };
        self.pass_types(&rules);
        Ok(rules)
    }

    fn fact(&mut self, written: &syntax::Fact, quantified: usize) -> Lowered<Fact> {
        if let Some((_, Some(event))) = self.lowerer.declarations.event(&written.name.text) {
            return self
                .fail(declared_twice(&written.name, event.name.span).help("a fact and an event need two names"));
        }
        resolve::distinct(written.parameters.iter().map(|parameter| &parameter.name), self.lowerer.diagnostics);
        let own = every(written.parameters.iter().map(|parameter| {
            let (id, ty) = (self.named_or_free(&parameter.name)?, self.lowerer.type_of(parameter)?);
            self.facts(id).variable.ty = ty.or(self.facts(id).variable.ty);
            Ok(id)
        }))?;
        let parameters: Vec<_> = (0..quantified).map(VariableId).chain(own).collect();
        self.draft.reads.clear();
        let message = written.message.as_ref().map(|text| self.message(text, &Scope::default())).transpose()?;
        self.require_bound(bits(parameters.iter().copied()), "the message of a fact shows its parameters")?;
        let (name, origin) = (written.name.text.clone(), self.lowerer.sources.origin(written.name.span));
        Ok(Fact { name, origin, parameters, is_pending: written.is_pending, message })
    }

    fn rule(&mut self, written: &'a syntax::Rule, mut setting: Setting<'a>) -> Lowered<Rule> {
        const HELP: &str = "a rule gets its values from its event and from the facts that it finds; `_` is any value";
        let pattern = self.binding_pattern(&written.pattern)?;
        setting.bound = bits(self.draft.alphabet[pattern.0].variables());
        let mut rule = Rule {
            pattern,
            time: None,
            present: Vec::new(),
            absent: Vec::new(),
            conditions: Vec::new(),
            removes: Vec::new(),
            adds: Vec::new(),
            emits: Vec::new(),
            is_error: written.is_error,
            message: None,
            origin: self.lowerer.sources.origin(written.span),
        };
        self.draft.reads.clear();
        let parts = written.guard.iter().flat_map(conjuncts).map(|part| (part, test_of_fact(part, setting.facts)));
        let (joined, others): (Vec<_>, Vec<_>) = parts.partition(|(_, test)| matches!(test, Some((true, ..))));
        for (_, name, arguments) in joined.into_iter().filter_map(|(_, test)| test) {
            self.declare_names(arguments)?;
            let found = self.fact_pattern(name, arguments, &setting)?;
            self.note_time(&mut rule, &mut setting);
            let whole = found.arguments.iter().flatten().filter(|term| matches!(term, Term::Variable(_)));
            let computed = found.arguments.iter().flatten().filter(|term| !matches!(term, Term::Variable(_)));
            let needed = computed.fold(0, |needed, term| needed | term.reads());
            self.draft.reads.retain(|read| needed & bits([read.variable]) != 0);
            self.require_bound(setting.bound, "an argument computes with what the event and earlier facts have bound")?;
            setting.bound |= bits(whole.flat_map(Term::variables));
            rule.present.push(found);
        }
        for (part, test) in others {
            match test {
                Some((_, name, arguments)) => rule.absent.push(self.fact_pattern(name, arguments, &setting)?),
                None => {
                    self.refuse_inner_fact(part, setting.facts)?;
                    rule.conditions.push(self.formula(part, &Scope::default())?);
                }
            }
        }
        for (verb, action @ Application { name, arguments }) in &written.actions {
            match verb {
                Verb::Emit => rule.emits.push(self.emit(action)?),
                Verb::Remove => rule.removes.push(self.fact_pattern(name, arguments, &setting)?),
                Verb::Add => {
                    let added = self.fact_pattern(name, arguments, &setting)?;
                    if added.arguments.contains(&None) {
                        return self.fail(Diagnostic::new(name.span, "`add` needs a value for every parameter"));
                    }
                    rule.adds.push(added);
                }
            }
        }
        rule.message = written.message.as_ref().map(|text| self.message(text, &Scope::default())).transpose()?;
        self.note_time(&mut rule, &mut setting);
        self.require_bound(setting.bound, HELP)?;
        self.require_slice(&mut rule, &setting).map(|()| rule)
    }

    /// `time` is the event's, unless the event's pattern has a variable of that name.
    fn note_time(&mut self, rule: &mut Rule, setting: &mut Setting<'a>) {
        let is_meant = |&id: &VariableId| id.0 >= setting.quantified && setting.bound & bits([id]) == 0;
        let is_read = |id: &VariableId| self.draft.reads.iter().any(|read| read.variable == *id);
        rule.time = rule.time.or(self.draft.variables.named("time").filter(is_meant).filter(is_read));
        setting.bound |= bits(rule.time);
    }

    /// A rule whose event and facts leave a quantified variable open is about endless slices, and can only remove.
    fn require_slice(&mut self, rule: &mut Rule, setting: &Setting<'a>) -> Lowered<()> {
        for open in (0..setting.quantified).filter(|slot| setting.bound >> slot & 1 == 0) {
            if rule.is_error || !(rule.adds.is_empty() && rule.emits.is_empty() && rule.absent.is_empty()) {
                let name = &self.facts(VariableId(open)).variable.name;
                let message = format!("this rule would fire for every `{name}`, seen or not");
                let help = format!("give its event pattern `{name}`, or have its guard find a fact");
                return self.fail(Diagnostic::new(rule.origin.span, message).help(help));
            }
            rule.removes.iter_mut().for_each(|removed| removed.arguments[open] = None);
        }
        Ok(())
    }

    fn fact_pattern(&mut self, name: &Name, written: &'a [Expression], setting: &Setting<'a>) -> Lowered<FactPattern> {
        let Some(fact) = setting.facts.iter().position(|fact| fact.name.text == name.text) else {
            self.lowerer.diagnostics.covers(name.span).map_or(Ok(()), Err)?;
            let help = match self.is_event(name) {
                true => "it is an event, which `emit` raises".into(),
                false => format!("declare it in the property, as in `fact {}(x)`", name.text),
            };
            let unknown = Diagnostic::new(name.span, format!("there is no fact `{}`", name.text)).help(help);
            return self.fail(unknown.near(&name.text, setting.facts.iter().map(|fact| fact.name.text.as_str())));
        };
        let (declared, has_rest) = (&setting.facts[fact], written.last().is_some_and(is_rest));
        let (wanted, listed) = (declared.parameters.len(), &written[..written.len() - usize::from(has_rest)]);
        if listed.len() > wanted || listed.len() < wanted && !has_rest {
            let diagnostic = wrong_count(&name.text, wanted, listed.len(), Scope::default().place(name.span));
            return self.fail(diagnostic.related(declared.name.span, "declared here"));
        }
        let own = every(listed.iter().map(|argument| match argument.term {
            syntax::Term::Any => Ok(None),
            _ => self.within(Context::Action, |this| this.operand(argument, &Scope::default())).map(|it| Some(it.term)),
        }))?;
        let slice = (0..setting.quantified).map(|slot| Some(Term::Variable(VariableId(slot))));
        let mut arguments: Vec<_> = slice.chain(own).collect();
        arguments.resize(setting.quantified + wanted, None);
        Ok(FactPattern { fact, arguments })
    }

    fn refuse_inner_fact(&mut self, written: &Expression, facts: &[syntax::Fact]) -> Lowered<()> {
        if test_of_fact(written, facts).is_some() {
            let diagnostic =
                Diagnostic::new(written.span, "a guard joins a fact, or `not` and a fact, only with `and`");
            return self.fail(diagnostic.help("write a rule for each alternative"));
        }
        if let syntax::Term::Call(name, _) = &written.term
            && let Some(near) = crate::nearest(&name.text, facts.iter().map(|fact| fact.name.text.as_str()))
            && !self.lowerer.declarations.callable_in(name.span.source).any(|known| known == name.text)
        {
            let unknown = Diagnostic::new(name.span, format!("there is no fact `{}`", name.text));
            return self.fail(unknown.help(format!("did you mean `{near}`?")));
        }
        written.term.operands().into_iter().try_for_each(|operand| self.refuse_inner_fact(operand, facts))
    }

    /// A value is shown by the type that it had in its event, whichever facts it has been through.
    fn pass_types(&mut self, Rules { facts, rules }: &Rules) {
        let patterns = rules.iter().flat_map(|rule| rule.adds.iter().chain(&rule.present));
        let places = patterns.flat_map(|pattern| facts[pattern.fact].parameters.iter().zip(&pattern.arguments));
        for (&parameter, argument) in places.clone().chain(places) {
            let Some(Term::Variable(variable)) = *argument else { continue };
            let ty = self.facts(parameter).variable.ty.or(self.facts(variable).variable.ty);
            for id in [parameter, variable] {
                self.facts(id).variable.ty = self.facts(id).variable.ty.or(ty);
            }
        }
    }

    pub(super) fn named_or_free(&mut self, name: &Name) -> Lowered<VariableId> {
        self.draft.variables.named(&name.text).map_or_else(|| self.declare(name, Role::Free), Ok)
    }

    /// Makes a variable of each argument that is a new name. One in capitals may be a misspelt constant.
    pub(super) fn declare_names(&mut self, arguments: &'a [Expression]) -> Lowered<()> {
        for argument in arguments.iter().filter(|argument| matches!(argument.term, syntax::Term::Name(_))) {
            if let Meaning::Unknown(name) = self.resolve(argument, &Scope::default())?.meaning
                && !name.text.starts_with('_')
            {
                self.unread(name, Scope::default().place(name.span))?;
                self.declare(name, Role::Free)?;
            }
        }
        Ok(())
    }
}

/// The operands of an outermost `and`.
pub(super) fn conjuncts(written: &Expression) -> Vec<&Expression> {
    match &written.term {
        syntax::Term::Chain(Binary::And, operands) => operands.iter().flat_map(conjuncts).collect(),
        _ => vec![written],
    }
}

/// `fact(…)` or `not fact(…)`, with whether it is the first.
fn test_of_fact<'e>(written: &'e Expression, facts: &[syntax::Fact]) -> Option<(bool, &'e Name, &'e [Expression])> {
    let inner = match &written.term {
        syntax::Term::Call(name, arguments) if facts.iter().any(|fact| fact.name.text == name.text) => {
            return Some((true, name, arguments));
        }
        syntax::Term::Call(name, operands) if name.keyword() == "not" && operands.len() == 1 => &operands[0],
        syntax::Term::Unary(Unary::Not, inner) => inner,
        _ => return None,
    };
    test_of_fact(inner, facts).filter(|test| test.0).map(|(_, name, arguments)| (false, name, arguments))
}

fn is_rest(written: &Expression) -> bool {
    matches!(written.term, syntax::Term::Rest)
}
