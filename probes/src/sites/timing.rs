//! Lowers the probes that time locks, with the events and the records of the profile that follow from them.

use std::collections::BTreeSet;

use abi::call::{Layout, Operation};
use abi::timing::{CALLER, LOCK, NANOSECONDS, start};
use language::expression::Expression;
use language::spec;

use super::actions::Setting;
use super::steps::{Call, Step};
use crate::plan::{Effect, Probe, Timing};
use crate::{Fetch, Form, LockKind, Meaning, Obstacle, Operator, Period, Plan, Refusal, Term, Type};

impl Setting<'_> {
    pub(super) fn time(&self, probe: &Probe, kind: LockKind, timing: Timing) -> Result<Option<Step>, Obstacle> {
        // A copy of a function is a part of another one, or else its whole block is left out.
        if !matches!(self.typing.found.form, Form::Function) {
            return Ok(None);
        }
        let mut operands = vec![Term::Constant(Operation::new(kind.0 as u8, Layout::Opaque, 0, 0).0.into())];
        operands.extend(probe.values.first().map(|value| self.lock(value, kind, timing)).transpose()?);
        let (routine, how) = match timing {
            Timing::Take => ("start_timer", Some(Term::Constant(start::HOLDS))),
            Timing::Ask if self.typing.plan.times(Period::Wait) => ("start_timer", Some(self.waits_or_sleeps(kind))),
            Timing::Ask | Timing::Sleep => ("start_timer", Some(Term::Constant(start::SLEEPS))),
            Timing::Got => ("end_wait", None),
            Timing::Release | Timing::Unlock => ("end_hold", None),
        };
        operands.extend(how);
        let mut conditions = self.conditions(probe)?;
        conditions.push(Term::Routine(routine, operands));
        let steps = timing.ends().map(|period| self.after(period)).transpose()?;
        Ok(Some(Step::When(conditions, steps.unwrap_or_default())))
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
            Step::Call(Call { conditions: vec![is_long], ..Call::plain("profile", (period == Period::Wait).into()) })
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
