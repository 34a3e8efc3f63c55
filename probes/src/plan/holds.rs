//! The events at which a thread waits for a verdict.

use language::pointcut::Moment;
use language::spec::EventId;

use super::{Backend, Plan, PlanError};

/// Why threads wait at an event.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hold {
    /// Its calls may be refused.
    pub may_refuse: bool,
    /// A reaction to it may be done to the process.
    pub may_touch: bool,
}

impl Hold {
    pub fn waits_at(self, moment: Moment) -> bool {
        self.may_touch || self.may_refuse && moment == Moment::Call
    }
}

impl Plan {
    /// Has threads wait at the `refused` and `touching` events of a property. `clause` is what asks for that.
    pub fn hold(&mut self, clause: String, refused: &[EventId], touching: &[EventId]) -> Result<(), PlanError> {
        if self.backend() == Backend::Ebpf {
            return Err(PlanError::CannotHold(clause));
        }
        refused.iter().for_each(|event| self.events[event.0].hold.may_refuse = true);
        touching.iter().for_each(|event| self.events[event.0].hold.may_touch = true);
        self.reacts = true;
        Ok(())
    }

    /// Whether calls may be refused, or something be done to a process.
    pub fn reacts(&self) -> bool {
        self.reacts
    }
}
