//! Adds the probes that time waits and holds, beside those of the `lock` blocks. Other runs have none of them.

use std::collections::BTreeSet;
use std::time::Duration;

use language::pointcut::{Moment, Period};
use language::spec::{EventId, Layout, LockRole};

use super::{Effect, LockKind, Plan, PlanError, Probe, TargetId};

/// What a moment means for the times of a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// A hold begins.
    Take,
    /// A wait begins.
    Ask,
    /// A condition wait begins, which is no wait for the lock.
    Sleep,
    /// The call of either returns, and a hold begins unless it is abandoned.
    Got,
    /// A hold ends.
    Release,
    /// A call that can lock a range of a file may unlock one instead.
    Unlock,
}

impl Timing {
    /// What can end at this moment.
    pub fn ends(self) -> Option<Period> {
        match self {
            Self::Got => Some(Period::Wait),
            Self::Release | Self::Unlock => Some(Period::Hold),
            _ => None,
        }
    }
}

impl Plan {
    /// How long a wait or hold must be for the profile, if there is one.
    pub fn profiled(&self) -> Option<Duration> {
        self.options.profiled
    }

    /// The targets at one moment of which a wait or hold can end.
    pub fn ends_of(&self, period: Period, moment: Moment) -> BTreeSet<TargetId> {
        let ends_it = |probe: &&Probe| matches!(probe.effect, Effect::Time(_, timing) if timing.ends() == Some(period));
        self.probes.iter().filter(ends_it).filter(|probe| probe.moment == moment).map(|probe| probe.target).collect()
    }

    pub(crate) fn times_locks(&self) -> bool {
        self.times(Period::Wait) || self.times(Period::Hold)
    }

    pub(crate) fn times(&self, period: Period) -> bool {
        self.profiled().is_some() || self.timed.iter().any(|&(own, _)| own == period)
    }

    pub(crate) fn layout_of(&self, kind: LockKind) -> Option<Layout> {
        let of_kind = |probe: &Probe| match probe.effect {
            Effect::Lock(own, layout, _) if own == kind => layout,
            _ => None,
        };
        self.probes.iter().find_map(of_kind)
    }

    pub(crate) fn has_ranges(&self, kind: LockKind) -> bool {
        matches!(self.layout_of(kind), Some(Layout::FileRange | Layout::ProcessRange))
    }

    pub(super) fn add_timing(&mut self) -> Result<(), PlanError> {
        if !self.times_locks() {
            return Ok(());
        } else if self.lock_kinds == 0 {
            return Err(PlanError::NoLocksToProfile);
        }
        // A wait ends before its lock is abandoned, so the returns come first.
        let (mut returns, mut others) = (Vec::new(), Vec::new());
        for probe in &self.probes {
            let Some((kind, timing)) = probe.effect.lock_kind().zip(self.timing_of(probe)) else {
                others.push(probe.clone());
                continue;
            };
            let timer =
                |timing| Probe { effect: Effect::Time(kind, timing), serves: self.raised_at(timing), ..probe.clone() };
            if timing != Timing::Release && self.has_ranges(kind) && self.times(Period::Hold) {
                others.push(timer(Timing::Unlock));
            }
            match timing {
                Timing::Release => others.extend([timer(timing), probe.clone()]),
                _ => others.extend([probe.clone(), timer(timing)]),
            }
            if matches!(timing, Timing::Ask | Timing::Sleep) {
                let (conditions, values, from_outside) = Default::default();
                returns.push(Probe { moment: Moment::Return, conditions, values, from_outside, ..timer(Timing::Got) });
            }
        }
        returns.append(&mut others);
        self.probes = returns;
        Ok(())
    }

    fn timing_of(&self, probe: &Probe) -> Option<Timing> {
        let Effect::Lock(kind, layout, role) = probe.effect else { return None };
        let also_releases = |moment| {
            self.probes.iter().any(|other| {
                (other.effect, other.moment) == (Effect::Lock(kind, layout, LockRole::Release), moment)
                    && (other.target, &other.values) == (probe.target, &probe.values)
                    && (other.conditions.is_empty() || other.conditions == probe.conditions)
            })
        };
        let has = |effect| self.probes.iter().any(|other| (other.target, other.effect) == (probe.target, effect));
        let has_role = |role| has(Effect::Lock(kind, layout, role));
        let can_fail = has_role(LockRole::Abandon) || has(Effect::AbandonCall(kind));
        let timing = match role {
            // The lock inside it has the same times.
            _ if self.traits(kind).wraps.is_some() => return None,
            LockRole::Release => Timing::Release,
            // A block may leave some of a function's waits out of the lock order. They take time all the same.
            LockRole::TryAcquire | LockRole::TryAcquireShared
                if probe.moment == Moment::Call && has_role(LockRole::Acquire) && !can_fail =>
            {
                Timing::Ask
            }
            LockRole::TryAcquire | LockRole::TryAcquireShared => Timing::Take,
            LockRole::Acquire | LockRole::AcquireShared => match probe.moment {
                Moment::Call if also_releases(Moment::Call) => Timing::Sleep,
                Moment::Call if !also_releases(Moment::Return) => Timing::Ask,
                // Nothing shows when the wait began, or when it ended.
                _ => Timing::Take,
            },
            _ => return None,
        };
        (self.times(Period::Hold) || matches!(timing, Timing::Ask | Timing::Sleep)).then_some(timing)
    }

    pub(crate) fn raised_at(&self, timing: Timing) -> Vec<EventId> {
        let raised = self.timed.iter().filter(|&&(period, _)| timing.ends() == Some(period));
        raised.flat_map(|(_, probe)| &probe.serves).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    fn timings(events: &str) -> Vec<String> {
        let block = "lock own(l) { acquire = call take(l) | call with(l)  try_acquire = return try(l) -> won if won
                                   release = call give(l) | call sleep(l) | return with(l)  acquire = call sleep(l) }";
        let plan = Plan::new(&language::load_text("spec", &[block, events].concat(), &[]).unwrap(), Options::default());
        let plan = plan.unwrap();
        let timing = |probe: &Probe| match probe.effect {
            Effect::Time(_, timing) => Some(format!("{} {timing:?}", plan.targets()[probe.target.0])),
            _ => None,
        };
        plan.probes.iter().filter_map(timing).collect()
    }

    #[test]
    fn a_wait_that_the_lock_order_leaves_out_is_still_a_wait() {
        let block = "lock page(l) { acquire = call pin(l) if l > 9  try_acquire = call pin(l) if l <= 9
                                    release = call unpin(l) }  event slow() = lock:waited(_)";
        assert_eq!(timings(block).iter().filter(|timing| *timing == "pin Ask").count(), 2);
    }

    #[test]
    fn a_run_has_only_the_timers_that_it_asks_for() {
        assert_eq!(timings("event other() = call f()"), [""; 0]);
        assert_eq!(timings("event slow() = lock:waited(_)"), ["take Got", "sleep Got", "take Ask", "sleep Sleep"]);
        assert_eq!(
            timings("event slow() = lock:held(_)")[2..].join(", "),
            "take Ask, with Take, try Take, give Release, sleep Release, with Release, sleep Sleep"
        );
    }
}
