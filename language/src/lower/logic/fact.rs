//! The declarations of facts, and their patterns in guards and actions.

use super::call::wrong_count;
use super::scope::Scope;
use super::{Context, Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::formula::Term;
use crate::property::{Role, VariableId};
use crate::resolve::{self, declared_twice};
use crate::rules::{Fact, FactPattern, Rules};
use crate::syntax::{self, Expression, Name, Unary};
use crate::variables::bits;

impl<'a> Expander<'_, 'a> {
    pub(super) fn fact(&mut self, written: &syntax::Fact, quantified: usize) -> Lowered<Fact> {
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

    pub(super) fn fact_pattern(
        &mut self,
        name: &Name,
        written: &'a [Expression],
        facts: &[syntax::Fact],
        quantified: usize,
    ) -> Lowered<FactPattern> {
        let Some(fact) = facts.iter().position(|fact| fact.name.text == name.text) else {
            self.lowerer.diagnostics.covers(name.span).map_or(Ok(()), Err)?;
            let help = match self.is_event(name) {
                true => "it is an event, which `emit` raises".into(),
                false => format!("declare it in the property, as in `fact {}(x)`", name.text),
            };
            let unknown = Diagnostic::new(name.span, format!("there is no fact `{}`", name.text)).help(help);
            return self.fail(unknown.near(&name.text, facts.iter().map(|fact| fact.name.text.as_str())));
        };
        let (declared, has_rest) = (&facts[fact], written.last().is_some_and(is_rest));
        let (wanted, listed) = (declared.parameters.len(), &written[..written.len() - usize::from(has_rest)]);
        if listed.len() > wanted || listed.len() < wanted && !has_rest {
            let diagnostic = wrong_count(&name.text, wanted, listed.len(), Scope::default().place(name.span));
            return self.fail(diagnostic.related(declared.name.span, "declared here"));
        }
        let own = every(listed.iter().map(|argument| match argument.term {
            syntax::Term::Any => Ok(None),
            _ => self.within(Context::Action, |this| this.operand(argument, &Scope::default())).map(|it| Some(it.term)),
        }))?;
        let slice = (0..quantified).map(|slot| Some(Term::Variable(VariableId(slot))));
        let mut arguments: Vec<_> = slice.chain(own).collect();
        arguments.resize(quantified + wanted, None);
        Ok(FactPattern { fact, arguments })
    }

    pub(super) fn refuse_inner_fact(&mut self, written: &Expression, facts: &[syntax::Fact]) -> Lowered<()> {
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
    pub(super) fn pass_types(&mut self, Rules { facts, rules }: &Rules) {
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

    fn named_or_free(&mut self, name: &Name) -> Lowered<VariableId> {
        self.draft.variables.named(&name.text).map_or_else(|| self.declare(name, Role::Free), Ok)
    }
}

/// `fact(…)` or `not fact(…)`, with whether it is the first.
pub(super) fn test_of_fact<'e>(
    written: &'e Expression,
    facts: &[syntax::Fact],
) -> Option<(bool, &'e Name, &'e [Expression])> {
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
