//! Finds where waits end.
//!
//! A thread cannot depart from a byte at which it has not arrived, so a false one does nothing, and little evidence will do.

use std::collections::BTreeSet;

use iced_x86::{Instruction, Mnemonic, OpKind};

use super::{BarrierRole, Deed, Finding, Search};
use crate::x86_64::Disassembly;
use crate::x86_64::flow::immediate;
use crate::x86_64::listing::is_call;

impl Search {
    pub(super) fn departures(&self, code: &Disassembly) -> Vec<Finding> {
        let entry = self.flow.listing.region.start;
        if self.role == Some(BarrierRole::AwaitChange)
            && let Ok((exits, [])) = code.body(entry).exits()
        {
            return vec![Finding { address: entry, deed: Deed::Await { exits: exits.into() } }];
        }
        let ways_to_pauses = Vec::from_iter(self.indices().filter_map(|index| self.ways_to_pause(index)));
        let after_poll = |read| {
            let site = self.flow.next(self.comparison_of(read)?)?;
            let outcomes = || self.flow.outcomes(self.flow.straight(Some(site)).last()?);
            let pauses_only_if_equal = |[equal, other]: [usize; 2]| {
                ways_to_pauses.iter().any(|it| it.contains(&equal) && !it.contains(&other))
            };
            let is_in_wait = self.role == Some(BarrierRole::Wait) || outcomes().is_some_and(pauses_only_if_equal);
            Some(self.finding(site, Deed::Poll(is_in_wait.then(|| self.read_by(read, site))??)))
        };
        self.indices().filter_map(after_poll).collect()
    }

    /// If an instruction lets time pass, those that lead to it with no call.
    fn ways_to_pause(&self, index: usize) -> Option<BTreeSet<usize>> {
        let pauses = self.flow.at(index).mnemonic() == Mnemonic::Pause || self.calls(index, BarrierRole::Sleep);
        pauses.then(|| self.flow.leading_to([index], |earlier| is_call(self.flow.at(earlier))))
    }

    /// Where a byte that an instruction reads is compared with a token.
    fn comparison_of(&self, read: usize) -> Option<usize> {
        let (instruction, is_comparison) =
            (self.flow.at(read), |&index: &usize| compares_variables(self.flow.at(index)));
        if self.calls_load(read) || self.loads_byte(read) {
            self.flow.straight(self.flow.next(read)).find(is_comparison)
        } else {
            let has_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
            Some(read).filter(|it| is_comparison(it) && has_memory && instruction.memory_size().size() == 1)
        }
    }
}

fn compares_variables(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Cmp && immediate(instruction).is_none()
}
