//! Lowers the probes that time locks, with the events and the records of the profile that follow from them.

use std::collections::BTreeSet;

use abi::call::{Layout, Operation};
use abi::timing::{CALLER, LOCK, NANOSECONDS, start};
use language::expression::Expression;
use language::spec;

use super::actions::Setting;
use super::steps::{AtInstruction, Call, Step};
use crate::plan::{Effect, Probe, Timing};
use crate::{Fetch, Form, LockKind, Meaning, Obstacle, Operator, Period, Plan, Refusal, Term, Type};

impl Setting<'_> {
    pub(super) fn time(&self, probe: &Probe, kind: LockKind, timing: Timing) -> Result<Option<Step>, Obstacle> {
        // A copy of a function is a part of another one, or else its whole block is left out.
        if !matches!(self.typing.found.form, Form::Function) {
            return Ok(None);
        }
        let lock = probe.values.first().map(|value| self.lock(value, kind, timing)).transpose()?;
        let how = match timing {
            Timing::Take => Term::Constant(start::HOLDS),
            Timing::Ask if self.typing.plan.times(Period::Wait) => self.waits_or_sleeps(kind),
            _ => Term::Constant(start::SLEEPS),
        };
        let operands = [lock.unwrap_or(Term::Constant(0)), how, Fetch::ReturnAddress.into()];
        self.timer(kind, timing, operands, self.conditions(probe)?).map(Some)
    }

    /// `how` is one of [`start`], and `caller` tells the acquisition from others.
    pub(super) fn timer(
        &self,
        kind: LockKind,
        timing: Timing,
        [lock, how, caller]: [Term; 3],
        mut conditions: Vec<Term>,
    ) -> Result<Step, Obstacle> {
        let operation = Term::Constant(Operation::new(kind.0 as u8, Layout::Opaque, 0, 0).0.into());
        conditions.push(match timing.ends() {
            None => Term::Routine("start_timer", vec![operation, lock, how, caller]),
            Some(Period::Wait) => Term::Routine("end_wait", vec![operation, caller]),
            Some(Period::Hold) => Term::Routine("end_hold", vec![operation, lock]),
        });
        let steps = timing.ends().map(|period| self.after(period)).transpose()?;
        Ok(Step::When(conditions, steps.unwrap_or_default()))
    }

    /// The value of a block of file locks is only a descriptor.
    fn lock(&self, value: &Expression, kind: LockKind, timing: Timing) -> Result<Term, Obstacle> {
        let (value, plan) = (self.typing.word(value)?, self.typing.plan);
        if !plan.layout_of(kind).is_some_and(spec::Layout::is_of_file) {
            return Ok(value);
        }
        let request = match plan.has_ranges(kind) && timing != Timing::Release {
            true => self.typing.word(&Expression::Argument(2, Some(Type::Pointer)))?,
            false => Term::Constant(0),
        };
        Ok(Term::Routine("file_lock", vec![value, request, Term::Constant((timing == Timing::Unlock).into())]))
    }

    /// A condition wait may take its lock again through the usual function, as musl's does.
    fn waits_or_sleeps(&self, kind: LockKind) -> Term {
        let sleepers = self.blocks.functions.iter().filter(|other| {
            other.body.destinations.contains(&self.function.found.address)
                && other.probes().any(|probe| probe.effect == Effect::Time(kind, Timing::Sleep))
        });
        let code: BTreeSet<_> = sleepers.flat_map(|it| &it.body.regions).map(|it| (it.start, it.end)).collect();
        let has_caller = |(start, end)| {
            let offset = Term::from(Fetch::ReturnAddress).with(Operator::Subtract, Term::Address(start));
            offset.with(Operator::Less, Term::Constant(end - start))
        };
        let is_inside = code.into_iter().map(has_caller).reduce(|any, one| any.with(Operator::Or, one));
        const { assert!(start::WAITS - 1 == start::SLEEPS) };
        is_inside.into_iter().fold(Term::Constant(start::WAITS), |waits, inside| waits.with(Operator::Subtract, inside))
    }

    /// The steps that follow the end of a wait or hold.
    fn after(&self, period: Period) -> Result<Vec<Step>, Obstacle> {
        let plan = self.typing.plan;
        let probes: Vec<_> = plan.timed.iter().filter(|&&(own, _)| own == period).map(|(_, probe)| probe).collect();
        let mut steps = Vec::new();
        for alternatives in probes.chunk_by(|first, second| first.effect == second.effect) {
            let Effect::Raise(event) = alternatives[0].effect else { continue };
            let raises = alternatives.iter().map(|probe| self.raise(event, probe));
            steps.push(Step::Raise(raises.collect::<Result<_, _>>()?));
        }
        steps.extend(plan.profiled().map(|least| {
            let is_long = Term::Constant(least.as_nanos() as u64).with(Operator::Less, Term::of_span(NANOSECONDS));
            let (conditions, is_wait) = (vec![is_long], (period == Period::Wait).into());
            if self.typing.is_at_boundary() {
                return Step::Call(Call { conditions, ..Call::plain("profile", is_wait) });
            }
            let (operands, address) = ([is_wait, 0].map(Term::Constant), self.typing.found.address);
            let operation = Operation::NONE;
            Step::AtInstruction(AtInstruction { routine: "profile_at", conditions, operation, operands, address })
        }));
        Ok(steps)
    }
}

/// The words of its span that an event carries for reports, after its parameters.
pub fn notes(period: Period) -> &'static [(usize, Meaning)] {
    match period {
        Period::Wait => &[(LOCK, Meaning::Lock)],
        Period::Hold => &[(LOCK, Meaning::Lock), (CALLER, Meaning::TakenAt)],
    }
}

/// One kind of lock that cannot be timed takes nothing from the events of the others. A fault in an event's own
/// expressions is the same for all kinds.
pub fn refusal(plan: &Plan, name: String, obstacle: &Obstacle) -> Refusal {
    let events: BTreeSet<_> = plan.timed.iter().flat_map(|(_, probe)| &probe.serves).copied().collect();
    let is_of_events = matches!(obstacle, Obstacle::BeyondEbpf(_) | Obstacle::NoRecord(_) | Obstacle::NotWhole);
    match is_of_events && !events.is_empty() {
        true => Refusal { name, obstacle: obstacle.clone(), events },
        false => Refusal { name, obstacle: Obstacle::Untimed(Box::new(obstacle.clone())), events: BTreeSet::new() },
    }
}
