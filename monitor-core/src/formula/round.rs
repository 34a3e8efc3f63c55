//! Advances one slice's obligations, and sorts what comes of them into new obligations and failures.

use super::Interpreter;
use super::changes::Write;
use super::evaluate::Evaluator;
use super::forcing::NOTHING;
use super::history::Assignment;
use super::interpreter::Check;
use super::nodes::NodeId;
use super::pool::{Obligation, Pool, Sleep};
use super::program::{bit, members};
use super::progress::deadline;
use super::residual::{Residual, Rule};
use crate::atom::Atom;
use crate::body::{Cause, Failure};
use crate::log::Mark;

pub struct Round<'r, 'a> {
    pub interpreter: &'r Interpreter,
    pub evaluator: &'r mut Evaluator<'a>,
    pub pool: &'r mut Pool,
    pub failures: &'r mut Vec<Failure>,
    pub cause: Cause,
}

impl<'a> Round<'_, 'a> {
    pub fn carry_on(&mut self, obligation: Obligation, work: impl FnOnce(&mut Evaluator<'a>, Residual) -> Residual) {
        let Obligation { mut values, residual, since, .. } = obligation;
        self.enter(&values);
        let residual = work(self.evaluator, residual);
        self.settle(residual, &mut values, since);
    }

    /// Requires some parts of the formula of an `always` at this event, and returns whether one fails. `has_held` says
    /// whether the formula held at the event before. If a failure may last, `culprit` gets what to try first at the next.
    #[inline]
    pub fn check(
        &mut self,
        checks: &[Check],
        writes: &[Write],
        has_held: bool,
        culprit: &mut Option<(NodeId, Assignment)>,
    ) -> bool {
        let (history, known) = (self.evaluator.history, self.evaluator.known);
        checks.iter().filter(|(node, _)| known[node.0] != Some(true)).any(|&(node, ref watch)| {
            let Some(watch) = watch else { return self.fails(node, &Assignment::new()) };
            if has_held && watch.is_quiet(history, writes) {
                return false;
            }
            let stirred = watch.stirred(self.evaluator, writes);
            let last = history.culprit.iter().filter(|(check, _)| *check == node).map(|(_, values)| values);
            let everything = (!has_held || stirred.is_none()).then(Assignment::new);
            let has_failed =
                stirred.iter().flatten().chain(last).chain(&everything).any(|values| self.fails(node, values));
            if has_failed {
                let values = members(watch.variables).map(|id| (id, self.evaluator.scope.get(id)));
                let is_value = |&(_, value): &(_, Atom)| value != Atom::UNBOUND && value.generic_of().is_none();
                *culprit = Some((node, values.filter(is_value).collect()));
            }
            has_failed
        })
    }

    /// Requires a node for the assignments that extend one, and returns whether that fails now.
    #[inline]
    fn fails(&mut self, node: NodeId, assignment: &Assignment) -> bool {
        let known = self.failures.len();
        self.enter(assignment);
        self.evaluator.pinned = assignment.iter().fold(0, |pinned, &(variable, _)| pinned | bit(variable));
        let residual = self.evaluator.progress(node);
        self.evaluator.pinned = 0;
        if residual != Residual::Known(true) {
            self.settle(residual, &mut Assignment::new(), None);
        }
        self.failures.len() > known
    }

    #[inline]
    fn enter(&mut self, values: &Assignment) {
        let scope = &mut *self.evaluator.scope;
        self.interpreter.outer.iter().for_each(|&variable| scope.set(variable, Atom::generic(variable)));
        values.iter().for_each(|&(variable, value)| scope.restore(variable, value));
    }

    fn settle(&mut self, residual: Residual, values: &mut Assignment, since: Option<Mark>) {
        match residual {
            Residual::Known(true) => {}
            Residual::Known(false) => {
                let values =
                    self.interpreter.outer.iter().map(|&variable| (variable, self.evaluator.scope.get(variable)));
                self.failures.push(Failure { cause: self.cause, values: values.collect(), since });
            }
            Residual::Junction(true, parts) => parts.into_iter().for_each(|part| self.settle(part, values, since)),
            Residual::Cases(mut cases) if cases.rule == Rule::Junction(true) => {
                let has_others = cases.others != Residual::Known(true);
                for (value, case) in std::mem::take(&mut cases.open) {
                    cases.closed.extend(has_others.then_some(value));
                    values.push((cases.variable, value));
                    self.settle(case, values, since);
                    values.pop();
                }
                if has_others {
                    self.keep(Residual::Cases(cases), values, since);
                }
            }
            _ => self.keep(residual, values, since),
        }
    }

    fn keep(&mut self, residual: Residual, values: &Assignment, since: Option<Mark>) {
        let program = self.evaluator.program;
        let (mut needed, mut first_deadline) = (self.interpreter.outer.iter().copied().map(bit).sum::<u64>(), None);
        residual.visit(&mut |part| {
            if let Residual::Waiting(waiting) = part {
                needed |= program.facts[waiting.node.0].free;
                first_deadline = first_deadline.into_iter().chain(deadline(&program.nodes, waiting)).min();
            }
        });
        let values: Assignment = values.iter().copied().filter(|&(variable, _)| needed & bit(variable) != 0).collect();
        self.enter(&values);
        let since = since.or_else(|| self.mark(&values));
        let evaluator = &mut *self.evaluator;
        self.pool.add(Obligation { values, residual, deadline: first_deadline, since }, |own| {
            evaluator.sleep_of(&mut own.residual)
        });
    }

    /// This event, if it has one of the values.
    fn mark(&self, values: &Assignment) -> Option<Mark> {
        let Evaluator { program, moment, scope, .. } = &*self.evaluator;
        let is_given = |variable| values.iter().any(|&(own, _)| own == variable);
        let mut matchers = program.alphabet.of_event(moment.event).iter().filter(|matcher| {
            // A witness will show the values of the slice and of the outer `forall`s as this event's.
            let is_shown =
                |variable| u64::from(matcher.mask) & bit(variable) != 0 || self.interpreter.outer.contains(&variable);
            let mut fixed = matcher.variables.iter().filter(|&&(_, variable)| is_given(variable) || is_shown(variable));
            matcher.has_constants_of(moment.arguments)
                && fixed.all(|&(position, variable)| scope.get(variable) == moment.arguments[position])
                && (values.is_empty() || matcher.variables.iter().any(|&(_, variable)| is_given(variable)))
        });
        matchers.next().filter(|_| self.cause == Cause::Refuted).map(|matcher| Mark::new(moment.origin, matcher.id))
    }
}

impl Evaluator<'_> {
    /// Tries an event that matches nothing on a residual. If that leaves it as it is, it waits for the patterns that
    /// were asked about.
    fn sleep_of(&mut self, residual: &mut Residual) -> Sleep {
        let closed =
            if let Residual::Cases(cases) = residual { std::mem::take(&mut cases.closed) } else { Default::default() };
        let (known, splits) = (std::mem::replace(&mut self.known, &self.program.unknown), self.scope.splits.len());
        let forced = std::mem::replace(&mut self.forced, &NOTHING);
        self.sleep = Some(Sleep::default());
        let is_restless = self.advance(residual.clone()) != *residual || self.scope.splits.len() > splits;
        let mut sleep = self.sleep.take().unwrap_or_default();
        if is_restless {
            sleep.stay_awake();
        }
        (self.known, self.forced) = (known, forced);
        self.scope.splits.truncate(splits);
        if let Residual::Cases(cases) = residual {
            cases.closed = closed;
        }
        sleep
    }
}
