//! The code of [gates](abi::budget). A program that finds one closed is about to be detached, unless it serves others too.

use std::mem::offset_of;

use abi::budget::Tallies;

use super::code::{Code, Label};
use super::layout::TALLIES;
use super::{Action, Hook, Probes, Work};
use crate::budget::cost;
use crate::{Gate, Plan};

pub fn count(code: &mut Code, gate: Option<&Gate>) {
    gate.inspect(|gate| code.increment(TALLIES.word(offset_of!(Tallies, passes) / 8 + gate.number)));
}

pub fn skip_if_closed(code: &mut Code, gate: Option<&Gate>, skip: Label) {
    gate.inspect(|gate| code.jump_if(TALLIES.word(offset_of!(Tallies, closed) / 8 + gate.number), skip));
}

impl Probes {
    /// That of all that one probe does.
    pub(super) fn gate(&self, plan: &Plan, hook: Hook, (address, actions): (u64, &[Action])) -> Option<&'static Gate> {
        plan.budget()?;
        let steps = actions.iter().map(|action| match &action.work {
            Work::Steps(steps) | Work::UnlessLooping(steps) | Work::Loop(steps) => Some(steps),
            Work::Lifecycle => None,
        });
        let cost = match hook {
            Hook::Uprobe if self.emulated.contains(&address) => cost::EMULATED_UPROBE,
            Hook::Uprobe => cost::STEPPED_UPROBE,
            _ => cost::KERNEL_PROBE,
        };
        plan.gate(steps.collect::<Option<Vec<_>>>()?.into_iter().flatten(), cost)
    }
}
