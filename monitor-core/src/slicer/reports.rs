//! Turns the failures of slices into violations of bindings, and all of them into a verdict.

use foldhash::HashSet;
use language::property::{Quantifier, Semantics};
use language::reaction::Reaction;

use super::findings::Context;
use super::judgement::{Judgement, WHOLE, leans_true};
use super::slices::Slices;
use super::stepper::Failed;
use super::{Plan, Slice};
use crate::Verdict;
use crate::atom::Atom;
use crate::body::{Body, Cause, Failure};
use crate::table::{EVERYTHING, Judge, Key, Row, Topics};

/// A failure that stands for more bindings than this is reported for so many, and once more for the rest.
pub const MOST_BINDINGS: usize = 1000;

/// What has been reported.
#[derive(Clone, Default)]
pub struct Standing {
    has_failed: bool,
    is_out_of_model: bool,
    /// Where there is a `for some` or `for at least`: the bindings of the variables before it that were reported, the
    /// ones to judge after this step, and whether any can fail before the end.
    pub reported: HashSet<Vec<Atom>>,
    pub in_question: Vec<Key>,
    can_fail_early: bool,
}

impl Standing {
    pub fn verdict(&self) -> Option<Verdict> {
        self.has_failed.then_some(Verdict::False).or(self.is_out_of_model.then_some(Verdict::OutOfModel))
    }

    fn report<B: Body>(
        &mut self,
        plan: &Plan<B>,
        key: &Key,
        failed: &Failed,
        is_for_more: bool,
        context: &mut Context<'_>,
    ) {
        self.is_out_of_model |= failed.failure.cause == Cause::OutOfModel;
        self.has_failed |= failed.failure.cause.is_fault();
        context.report(plan, key, failed, is_for_more);
    }
}

impl<B> Plan<B> {
    pub(super) fn reactions_to(&self, cause: Cause) -> &[Reaction] {
        match cause {
            Cause::OutOfModel => &[],
            Cause::Satisfied => &self.property.reactions.on_match,
            _ => &self.property.reactions.on_violation,
        }
    }

    pub(super) fn resets_after(&self, cause: Cause) -> bool {
        self.reactions_to(cause).contains(&Reaction::Reset)
    }

    /// Whether a slice's failure is a violation by itself, rather than one vote under `for some` or `for at least`.
    pub(super) fn reports_slice(&self, cause: Cause) -> bool {
        self.is_universal || !cause.is_fault()
    }
}

impl<B: Body> Slices<B> {
    pub(super) fn judgement<'a>(&'a self, plan: &'a Plan<B>) -> Judgement<'a, B> {
        Judgement { plan, table: &self.table, domains: &self.domains }
    }

    #[cold]
    pub(super) fn report_failed(&mut self, plan: &Plan<B>, context: &mut Context<'_>) {
        for (key, failed) in std::mem::take(&mut self.failed) {
            if plan.reports_slice(failed.failure.cause) {
                self.report_bindings(plan, &key, self.table.find(&key), &[&failed], context);
                continue;
            }
            // Until the values that are yet to come fail too, they could make up for this one.
            let mut quantifiers =
                plan.property.quantifiers.iter().enumerate().filter(|(_, own)| **own != Quantifier::Each);
            self.standing.can_fail_early |=
                quantifiers.any(|(slot, &own)| key.get(slot).is_none() || own == Quantifier::AtLeast(WHOLE as u32));
            self.question(plan, key);
        }
        for key in HashSet::from_iter(std::mem::take(&mut self.standing.in_question)) {
            self.report_too_few(plan, key, |verdict| verdict == Verdict::False, context);
        }
    }

    pub(super) fn report_ending(&mut self, plan: &Plan<B>, context: &mut Context<'_>) {
        self.failed.retain(|(_, failed)| plan.reports_slice(failed.failure.cause));
        self.report_failed(plan, context);
        if !plan.is_universal && plan.property.semantics != Semantics::Ltl3 {
            self.report_too_few(plan, Key::default(), |verdict| !leans_true(verdict), context);
        }
    }

    /// Pays what is owed to the bindings that a new value completes.
    pub(super) fn welcome(&mut self, plan: &Plan<B>, slot: usize, value: Atom, context: &mut Context<'_>) {
        let mut binding = Key::default();
        binding.set(slot, value);
        if !plan.is_universal && plan.property.quantifiers[slot] != Quantifier::Some {
            self.question(plan, binding.clone());
        }
        let debts = std::mem::take(&mut self.debts);
        for row in std::mem::take(&mut self.debtors) {
            let (key, debt) = (self.table.key(row), self.table.entry(row).debt);
            if self.table.has(row) && debt != 0 {
                if let Some(with_value) = plan.layout.join(&key, &binding) {
                    self.report_bindings(plan, &with_value, Some(row), &debts.of(debt), context);
                }
                self.debtors.extend((!self.domains.is_complete(&key)).then_some(row));
            }
        }
        self.debts = debts;
    }

    /// Reports failures for each binding that extends a key, and whose slice is in this row if there is one.
    fn report_bindings(
        &mut self,
        plan: &Plan<B>,
        key: &Key,
        row: Option<Row>,
        failures: &[&Failed],
        context: &mut Context<'_>,
    ) {
        let completions = self.domains.completions(&plan.layout, key);
        for (count, binding) in
            completions.filter(|binding| row.is_none_or(|row| self.table.owner(binding) == row)).enumerate()
        {
            let is_for_more = count == MOST_BINDINGS;
            for failed in failures {
                self.standing.report(plan, if is_for_more { key } else { &binding }, failed, is_for_more, context);
            }
            if is_for_more {
                break;
            }
        }
    }

    /// Has the bindings of the leading `for each` variables that agree with a key judged after this step.
    fn question(&mut self, plan: &Plan<B>, mut key: Key) {
        key.keep((1 << plan.leading) - 1);
        self.standing.in_question.extend(self.standing.can_fail_early.then_some(key));
    }

    fn report_too_few(&mut self, plan: &Plan<B>, mut key: Key, is_bad: fn(Verdict) -> bool, context: &mut Context<'_>) {
        if self.standing.reported.contains(&key.values()[..plan.leading]) {
            return;
        }
        let (mut rows, mut bad) = (Vec::new(), Vec::new());
        self.table.agreeing(&key, EVERYTHING, &Indifferent, |_| true, |_, row, _| rows.push(row));
        let judgement = self.judgement(plan);
        judgement.each_bad(0, &mut key, &rows, is_bad, &mut |key, rows| {
            let failing = rows.iter().filter(|&&row| !leans_true(judgement.of_row(row)));
            let marks = failing.map(|&row| self.table.entry(row).marks).max().unwrap_or_default();
            bad.push((key.clone(), marks, judgement.counts(plan.leading, &mut key.clone(), rows)));
        });
        bad.sort_by_key(|&(_, marks, _)| marks);
        for (key, marks, (holding, seen)) in bad {
            if self.standing.reported.insert(key.values()[..plan.leading].into()) {
                let failure = Failure { cause: Cause::TooFew(holding, seen), values: Vec::new(), since: None };
                self.standing.report(plan, &key, &Failed { failure, marks, last: None }, false, context);
            }
        }
    }

    /// The verdict as things stand, with no `shutdown`.
    pub fn verdict(&self, plan: &Plan<B>) -> Verdict {
        self.standing.verdict().unwrap_or_else(|| self.verdict_of_slices(plan))
    }

    /// Whether nothing fails if it ends now. A slice that is out of the model does not excuse the others.
    pub fn would_hold(&self, plan: &Plan<B>) -> bool {
        !self.standing.has_failed && leans_true(self.verdict_of_slices(plan))
    }

    fn verdict_of_slices(&self, plan: &Plan<B>) -> Verdict {
        self.judgement(plan).verdict(0, &mut Key::default(), &Vec::from_iter(self.table.rows()))
    }
}

/// For asking about rows whatever they care about.
struct Indifferent;

impl<S> Judge<Slice<S>> for Indifferent {
    fn same(&self, _: &Key, _: &Slice<S>, _: &Slice<S>) -> bool {
        false
    }

    fn interests(&self, _: &Slice<S>) -> Topics {
        EVERYTHING
    }
}
