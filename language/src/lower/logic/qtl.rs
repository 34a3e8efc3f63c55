//! What only the properties of `.qtl` files have: macros and rules, `<->`, and a step at every record.

use super::scope::{Meaning, Place, Scope, Step};
use super::{Expander, Lowered};
use crate::diagnostic::Diagnostic;
use crate::formula::Formula;
use crate::property::Argument;
use crate::spec::EventId;
use crate::syntax::{Def, Expression};
use crate::value::{Literal, Type};

impl<'a> Expander<'_, 'a> {
    /// As [`Self::expand`], for a macro or a rule. Every cycle passes through a rule, so no macro is a recursion.
    pub(super) fn expand_predicate(
        &mut self,
        def: &'a Def,
        arguments: &'a [Expression],
        place: Place,
        caller: &Scope<'a>,
    ) -> Lowered<Step<'a>> {
        let is_rule = |def: &Def| self.qtl.is_some_and(|qtl| qtl.rules.contains_key(&def.name.text));
        if is_rule(def) && self.cycles.is_recursive(def) {
            return Ok(Step::Stop(Meaning::Recursive(def, arguments)));
        }
        if caller.defs().take_while(|outer| !is_rule(outer)).any(|outer| outer.name.span == def.name.span) {
            let diagnostic = Diagnostic::new(place.span, format!("the macro `{}` uses itself", def.name.text));
            let help = "make it a rule after `where`, which may use itself under `@`";
            return self.fail(diagnostic.related(def.name.span, "declared here").help(help));
        }
        self.enter_def(def, caller.inside(def, arguments, place))
    }

    pub(super) fn equivalence(&mut self, sides: [&'a Expression; 2], scope: &Scope<'a>) -> Lowered<Formula> {
        let before = self.terms;
        let [left, right] = self.below(2, |this| Ok(sides.map(|side| this.formula(side, scope))))?;
        let (left, right) = (left?, right?);
        // Each side is there twice.
        self.terms += self.terms - before;
        self.count_term("")?;
        let neither = [&left, &right].map(|side| Formula::Not(side.clone().into()));
        Ok(Formula::Or(vec![Formula::And(vec![left, right]), Formula::And(neither.into())]))
    }

    /// QTL has no types, so a constant that looks like a number is text beside a `str`.
    pub(super) fn as_qtl_text(&self, literal: &Literal, beside: Option<Type>) -> Option<Literal> {
        match (literal, beside) {
            (Literal::Integer(number), Some(Type::Text)) => self.qtl.map(|_| Literal::Text(number.to_string())),
            _ => None,
        }
    }

    /// Adds the patterns that make every record a step, and returns how many they are.
    pub(super) fn see_every_record(&mut self) -> Lowered<usize> {
        let named = self.draft.alphabet.len();
        let takes_all = |arguments: &[Argument]| {
            arguments.iter().enumerate().all(|(index, argument)| match argument {
                Argument::Any => true,
                Argument::Literal(_) => false,
                Argument::Variable(_) => !arguments[..index].contains(argument),
            })
        };
        for event in (EventId::SHUTDOWN.0 + 1..self.lowerer.events.len()).map(EventId) {
            if !self.draft.alphabet[..named].iter().any(|own| own.event == event && takes_all(&own.arguments)) {
                self.count_term("")?;
                self.pattern_id(event, vec![Argument::Any; self.lowerer.events[event.0].parameters.len()])?;
            }
        }
        Ok(self.draft.alphabet.len() - named)
    }
}
