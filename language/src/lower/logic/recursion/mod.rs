//! `def`s that use themselves in a formula. Each is lowered once for each thing that is substituted into it.
//!
//! A parameter becomes a variable if `cycles` says that it changes, or if it is given a bound variable. Any other is
//! replaced by its argument, whose own bound variables become further parameters. `tense` then checks the cycles.

mod cycles;
mod tense;

use std::collections::BTreeSet;
use std::{mem, ptr};

pub(in crate::lower) use cycles::Cycles;
pub(super) use tense::Passage;

use super::scope::{Meaning, Node, Place, Scope};
use super::{Expander, Lowered, every};
use crate::formula::{Formula, Tense, Term};
use crate::property::{Recursion, RecursionId, Role, VariableId};
use crate::syntax::{self, Binary, Def, Expression, Unary};

/// What is known of a recursion besides its checked form.
pub(super) struct Instance<'a> {
    def: &'a Def,
    substitution: Vec<Substituted<'a>>,
    /// That of its first use.
    place: Place,
    tense: Tense,
    /// Of its body, each after those inside it.
    pub comparisons: Vec<Place>,
}

/// What takes the place of a parameter.
enum Substituted<'a> {
    Parameter,
    /// One that the whole property has.
    Variable(VariableId),
    Written(&'a Expression, Scope<'a>),
}

/// A use of a recursion.
pub(super) struct Use {
    /// In whose body it is, if in any.
    caller: Option<RecursionId>,
    callee: RecursionId,
    passage: Passage,
    arguments: Vec<Term>,
    place: Place,
}

/// The body that is being lowered.
#[derive(Default)]
pub(super) struct Within {
    recursion: Option<RecursionId>,
    /// The operators between its top and here.
    passage: Passage,
    /// Each variable of a substituted argument, with the parameter that stands for it.
    renamed: Vec<(VariableId, VariableId)>,
}

impl Within {
    pub fn own(&self, variable: VariableId) -> VariableId {
        self.renamed.iter().find(|(outer, _)| *outer == variable).map_or(variable, |&(_, own)| own)
    }
}

impl PartialEq for Substituted<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Parameter, Self::Parameter) => true,
            (Self::Variable(one), Self::Variable(other)) => one == other,
            (Self::Written(one, here), Self::Written(other, there)) => ptr::eq(*one, *other) && here.is(there),
            _ => false,
        }
    }
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn recursive(&mut self, def: &'a Def, written: &'a [Expression], node: &Node<'a>) -> Lowered<Formula> {
        self.require_formula(node.place, "a `def` that uses itself")?;
        let (mut substitution, mut arguments, mut captured) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (parameter, argument) in def.parameters.iter().zip(written) {
            let (source, scope) = self.first_written(argument, &node.scope);
            let mut variables = BTreeSet::new();
            self.capture(source, &scope, &mut variables)?;
            substitution.push(match self.variable_that_is(source, &scope) {
                Some(variable) if !self.cycles.changes(parameter) && !self.is_bound(variable) => {
                    Substituted::Variable(variable)
                }
                None if !self.cycles.changes(parameter) => {
                    captured.append(&mut variables);
                    Substituted::Written(source, scope)
                }
                _ => {
                    arguments.push(self.changing_argument(def, argument, &node.scope));
                    Substituted::Parameter
                }
            });
        }
        arguments.extend(captured.iter().map(|&variable| Ok(Term::Variable(self.within.own(variable)))));
        let is_it = |known: &Instance| ptr::eq(known.def, def) && known.substitution == substitution;
        let known = self.draft.instances.iter().position(is_it);
        let callee = RecursionId(known.unwrap_or(self.draft.instances.len()));
        let (Within { recursion: caller, passage, .. }, arguments) = (&self.within, every(arguments.into_iter()));
        let passed = arguments.clone().unwrap_or_default();
        self.draft.uses.push(Use { caller: *caller, callee, passage: *passage, arguments: passed, place: node.place });
        if known.is_none() {
            let instance =
                Instance { def, substitution, place: node.place, tense: Tense::Past, comparisons: Vec::new() };
            self.instantiate(instance, &captured, node.scope.inside(def, written, node.place))?;
        }
        let arguments = arguments?;
        for (argument, parameter) in arguments.iter().zip(self.draft.recursions[callee.0].parameters.clone()) {
            if let &Term::Variable(variable) = argument {
                let ty = self.facts(variable).variable.ty.or(self.facts(parameter).variable.ty);
                self.facts(variable).variable.ty = ty;
            }
        }
        self.draft.comparisons.push(node.place);
        // It depends on all of the body, so it is the trial run that knows it.
        let tense = self.trial.instances.get(callee.0).map_or(Tense::Past, |instance| instance.tense);
        Ok(Formula::Recursive(tense, callee, arguments))
    }

    fn instantiate(
        &mut self,
        instance: Instance<'a>,
        captured: &BTreeSet<VariableId>,
        scope: Scope<'a>,
    ) -> Lowered<()> {
        let (def, id) = (instance.def, RecursionId(self.draft.instances.len()));
        let kept = def.parameters.iter().zip(&instance.substitution).filter(|(_, it)| **it == Substituted::Parameter);
        let mut names = Vec::from_iter(kept.map(|(name, _)| name.clone()));
        let own = names.len();
        self.draft.instances.push(instance);
        self.draft.recursions.push(Recursion { parameters: Vec::new(), body: Formula::Constant(false) });
        names.extend(captured.iter().map(|&variable| self.facts(variable).name()));
        let parameters = names.iter().map(|name| self.declare(name, Role::Bound)).collect::<Lowered<Vec<_>>>()?;
        let renamed = captured.iter().copied().zip(parameters[own..].iter().copied()).collect();
        let scope = scope.with(&parameters[..own]);
        self.draft.recursions[id.0].parameters = parameters;

        let outer = mem::replace(&mut self.within, Within { recursion: Some(id), renamed, ..Within::default() });
        let comparisons = mem::take(&mut self.draft.comparisons);
        let body = self.formula(&def.body, &scope);
        self.draft.instances[id.0].comparisons = mem::replace(&mut self.draft.comparisons, comparisons);
        self.within = outer;
        self.draft.recursions[id.0].body = body?;
        Ok(())
    }

    fn is_bound(&self, variable: VariableId) -> bool {
        self.draft.variables[variable].role == Role::Bound
    }

    fn variable_that_is(&self, written: &Expression, scope: &Scope<'a>) -> Option<VariableId> {
        if let syntax::Term::Name(name) = &written.term { self.variable(&name.text, scope) } else { None }
    }

    /// Where an argument was first written, before `def`s passed it on.
    fn first_written(&self, mut written: &'a Expression, scope: &Scope<'a>) -> (&'a Expression, Scope<'a>) {
        let mut scope = scope.clone();
        while let syntax::Term::Name(name) = &written.term
            && self.variable(&name.text, &scope).is_none()
            && let Some(earlier) = scope.argument(&name.text)
        {
            (written, scope) = earlier;
        }
        (written, scope)
    }

    /// Finds the bound variables of an argument.
    fn capture(&mut self, written: &'a Expression, scope: &Scope<'a>, found: &mut BTreeSet<VariableId>) -> Lowered<()> {
        self.count_term("")?;
        let (written, scope) = self.first_written(written, scope);
        let variable = self.variable_that_is(written, &scope);
        if variable.is_some_and(|variable| self.facts(variable).variable.role == Role::Let) {
            return self.refuse(scope.place(written.span), "a `def` that uses itself cannot be given a `let`");
        }
        found.extend(variable.filter(|&variable| self.is_bound(variable)));
        let mut operands = written.term.operands().into_iter();
        self.below(1, |this| operands.try_for_each(|operand| this.capture(operand, &scope, found)))
    }

    fn changing_argument(&mut self, def: &Def, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Term> {
        use syntax::Term::{Binary as Infix, Chain, Unary as Prefix};
        let node = self.resolve_to_recursion(written, scope)?;
        let (name, place) = (&def.name.text, node.place);
        let is_value = match node.meaning {
            Meaning::Constant(_) if self.qtl.is_some() => {
                let diagnostic = place.error(format!("`{name}` changes this argument, so it must be a variable"));
                return self.fail(diagnostic.help("write `Exists x . x = … & …` around the use of the rule"));
            }
            Meaning::Variable(_) | Meaning::Constant(_) | Meaning::Function(..) | Meaning::Unknown(_) => true,
            Meaning::Other(Infix(operator, ..)) => !operator.is_comparison(),
            Meaning::Other(Chain(operator, _)) => matches!(operator, Binary::BitOr | Binary::BitAnd),
            Meaning::Other(Prefix(operator, _)) => *operator != Unary::Not,
            _ => false,
        };
        let term = is_value.then(|| self.below(1, |this| this.operand_of(node, false))).transpose()?;
        term.map(|operand| operand.term).filter(|term| term.formulas().is_empty()).ok_or_else(|| {
            let diagnostic = place.error(format!("`{name}` changes this argument as it recurs, so it must be a value"));
            self.report(diagnostic.help("a formula, a `count` or `_` can only be passed on unchanged"))
        })
    }

    /// Each variable that is an argument of a recursion, with the parameter.
    pub(super) fn flows(&self) -> Vec<(VariableId, VariableId)> {
        let pairs = self
            .draft
            .uses
            .iter()
            .flat_map(|it| it.arguments.iter().zip(&self.draft.recursions[it.callee.0].parameters));
        pairs
            .filter_map(|(argument, &to)| if let &Term::Variable(from) = argument { Some((from, to)) } else { None })
            .collect()
    }
}
