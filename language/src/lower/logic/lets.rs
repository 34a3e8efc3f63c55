//! A property's `let`s, and the bodies that are made of them: an invariant and a query.

use std::collections::BTreeSet;
use std::mem;

use super::kinds::Kinds;
use super::scope::Scope;
use super::{Context, Expander, Lowered, every};
use crate::aggregate::{Derived, Let, Tallied};
use crate::diagnostic::Diagnostic;
use crate::formula::{Formula, Interval, Term};
use crate::property::{Body, Quantifier, Role, VariableId};
use crate::resolve;
use crate::syntax::{self, Clauses, Expression, Name};
use crate::variables::bits;

impl<'a> Expander<'_, 'a> {
    pub(super) fn lets(&mut self, clauses: &'a Clauses) -> Lowered<()> {
        let lowered = every(clauses.lets.iter().map(|(name, value)| self.one_let(name, value)));
        self.draft.comparisons.clear();
        lowered.map(drop)
    }

    /// Its name is declared even if its value is bad, so that no use of it is an error too.
    fn one_let(&mut self, name: &Name, written: &'a Expression) -> Lowered<()> {
        let value = self.within(Context::Let, |this| this.operand(written, &Scope::default()));
        let reads = mem::take(&mut self.draft.reads);
        let (variable, value) = (self.declare(name, Role::Let)?, value?);
        self.facts(variable).kinds = value.kinds.or(Kinds::NULL);
        if let Some(read) = reads.iter().find(|read| self.draft.variables[read.variable].role == Role::Quantified) {
            let help = "read it inside an aggregate whose pattern has it, or in a guard";
            return self.fail(read.place.error("a `let` cannot compute with a quantified variable").help(help));
        }
        let inputs = reads.iter().map(|read| read.variable).collect();
        self.draft.lets.push(Let { variable, inputs, value: Derived::Term(value.term) });
        Ok(())
    }

    /// The patterns that only aggregates have, by what the body makes of those.
    pub(super) fn tallied(&self, body: &Body, answers: &[VariableId]) -> Tallied {
        let mut judged = self.draft.judged | bits(answers.iter().copied());
        let (mut all, mut read) = (BTreeSet::new(), BTreeSet::new());
        for Let { variable, inputs, value } in self.draft.lets.iter().rev() {
            let is_read = judged & bits([*variable]) != 0;
            judged |= bits(inputs.iter().copied().filter(|_| is_read));
            if let Derived::Aggregate(aggregate) = value {
                all.extend(aggregate.sources.iter().map(|source| source.pattern));
                read.extend(aggregate.sources.iter().map(|source| source.pattern).filter(|_| is_read));
            }
        }
        let own = &all - &self.draft.outside_aggregates;
        let shown = Vec::from_iter(own.difference(&read).copied());
        // A formula that reads an aggregate is judged whenever that changes.
        let stepless = if matches!(body, Body::Assert(_)) { shown.clone() } else { Vec::from_iter(own) };
        let judged = self.draft.lets.iter().map(|own| own.variable).filter(|&id| judged & bits([id]) != 0).collect();
        Tallied { judged, stepless, shown }
    }

    /// The `let`s after `answer`, if that is the body.
    pub(super) fn answers(&mut self, clauses: &Clauses, quantifiers: &[Quantifier]) -> Lowered<Vec<VariableId>> {
        let Some((keyword, syntax::Body::Answer(names))) = &clauses.body else { return Ok(Vec::new()) };
        if quantifiers.iter().any(|&quantifier| quantifier != Quantifier::Each) {
            let diagnostic = Diagnostic::new(*keyword, "a query has an answer for each slice");
            return self.fail(diagnostic.help("write `for each`"));
        } else if clauses.report.is_some() || clauses.severity.is_some() || clauses.assumption.is_some() {
            let diagnostic = Diagnostic::new(*keyword, "a query has no violations");
            return self.fail(diagnostic.help("remove its `report`, `severity` or `assuming`"));
        }
        resolve::distinct(names, self.lowerer.diagnostics);
        every(names.iter().map(|name| {
            let found = self.draft.variables.named(&name.text).filter(|&id| self.draft.variables[id].role == Role::Let);
            found.ok_or_else(|| {
                let unknown = Diagnostic::new(name.span, format!("there is no `let` `{}`", name.text));
                let help = format!("declare it in the property, as in `let {} = count(opened(_))`", name.text);
                self.report(unknown.help(help).near(&name.text, clauses.lets.iter().map(|(name, _)| &*name.text)))
            })
        }))
    }

    /// A `let` has only a present value, and `never concurrent` has no slices to keep one in.
    pub(super) fn check_use_of_lets(&mut self, body: &Body, clauses: &Clauses) -> Lowered<()> {
        let Some(((first, _), (keyword, _))) = clauses.lets.first().zip(clauses.body.as_ref()) else { return Ok(()) };
        let is_let = |id: &VariableId| self.draft.variables[*id].role == Role::Let;
        let reads_let = |part: &Formula| match part {
            Formula::Compare(_, left, right) => {
                [left, right].into_iter().flat_map(Term::variables).any(|id| is_let(&id))
            }
            _ => false,
        };
        let diagnostic = match body {
            Body::Concurrent(_) => Diagnostic::new(first.span, "`never concurrent` cannot have a `let`")
                .help("give the aggregate a property of its own"),
            Body::Assert(formula) if formula.any(&reads_let) => match formula {
                Formula::Always(Interval::ANY, inner) if !inner.any(&|part| !is_of_the_present(part)) => {
                    if clauses.semantics.is_none() && clauses.assumption.is_none() {
                        return Ok(());
                    }
                    Diagnostic::new(*keyword, "a formula that reads a `let` cannot have `semantics` or `assuming`")
                        .help("remove that clause")
                }
                _ => Diagnostic::new(*keyword, "a formula that reads a `let` must be `always` of the present event")
                    .help(
                        "write `always (F)`, with no quantifier or temporal operator in `F`; \
                         for more, read the `let` in the guard of a machine",
                    ),
            },
            _ => return Ok(()),
        };
        self.fail(diagnostic)
    }
}

fn is_of_the_present(formula: &Formula) -> bool {
    use Formula::{And, Compare, Constant, Event, Not, Or};
    match formula {
        Compare(..) => formula.operands().is_empty(),
        _ => matches!(formula, Constant(_) | Event(_) | Not(_) | And(_) | Or(_)),
    }
}
