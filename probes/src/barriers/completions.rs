//! Finds the code that only the last thread of a phase runs: from its ticket, through the completion function, to the
//! store of the next phase.

use std::collections::BTreeSet;

use iced_x86::{Code, Instruction, OpKind};

use super::{BarrierRole, Deed, Finding, Search};
use crate::x86_64::flow::immediate;
use crate::x86_64::listing::ends_flow;
use crate::x86_64::operand;

/// How many instructions the barrier's bookkeeping takes before the store.
const BOOKKEEPING: usize = 16;
/// Within so many instructions after the store, the other threads are on the same path again.
const TO_REUNION: usize = 64;

impl Search {
    pub(super) fn completions(&self, arrivals: &BTreeSet<usize>) -> Vec<Finding> {
        let stores = Vec::from_iter(self.indices().filter(|&index| !arrivals.is_empty() && self.stores_phase(index)));
        let is_earlier = |index| arrivals.contains(&index) || self.takes_ticket(index) || self.fails(index);
        let mut found = Vec::new();
        for &store in &stores {
            let before = self.flow.leading_to([store], is_earlier);
            let follows_ticket = before.iter().any(|&it| self.flow.predecessors(it).any(|it| self.takes_ticket(it)));
            // A store of the program's own may look the same, but comes after the barrier's.
            if follows_ticket && stores.iter().all(|other| *other == store || !before.contains(other)) {
                let begin = |index| self.finding(index, Deed::BeginCompletion(self.flow.at(store).ip()));
                found.extend(self.beginnings(store, &before).into_iter().map(begin));
                found.push(self.finding(store, Deed::EndCompletion));
            }
        }
        found
    }

    fn fails(&self, index: usize) -> bool {
        self.calls(index, BarrierRole::Failure)
    }

    /// Just before that, the count of the threads that have dropped out is read and cleared.
    fn stores_phase(&self, index: usize) -> bool {
        let (store, earlier) = (self.flow.at(index), || self.flow.way_to(index).take(BOOKKEEPING));
        let is_read = |cleared: &Instruction| {
            let mut loads = earlier().map(|it| self.flow.at(it)).filter(|it| it.op1_kind() == OpKind::Memory);
            loads.any(|load| operand::address(load) == operand::address(cleared))
        };
        let is_plain = store.code() == Code::Mov_rm8_r8 && store.op0_kind() == OpKind::Memory;
        is_plain && earlier().map(|it| self.flow.at(it)).any(|it| clears_word(it) && is_read(it))
            || self.role == Some(BarrierRole::Arrive) && self.calls(index, BarrierRole::Store)
    }

    /// The first instructions, of those `before` a store, from which a thread has no way past it.
    fn beginnings(&self, store: usize, before: &BTreeSet<usize>) -> Vec<usize> {
        let after = self
            .flow
            .reachable(store, TO_REUNION, |it| self.fails(it) || it != store && before.contains(&it))
            .into_iter()
            .filter(|it| !before.contains(it));
        let leaves = |index| ends_flow(self.flow.at(index)) && self.flow.target(index).is_none();
        let tickets = self.indices().filter(|&index| self.takes_ticket(index));
        let tests = tickets.flat_map(|ticket| self.flow.straight(self.flow.next(ticket)));
        let others = tests.chain(self.indices().filter(|&index| leaves(index)));
        let undecided = self.flow.leading_to(others.chain(after), |index| index == store || self.fails(index));
        let is_first = |&index: &usize| self.flow.predecessors(index).any(|it| undecided.contains(&it));
        before.difference(&undecided).copied().filter(is_first).collect()
    }
}

fn clears_word(instruction: &Instruction) -> bool {
    matches!(instruction.code(), Code::Mov_rm64_imm32 | Code::And_rm64_imm8)
        && instruction.op0_kind() == OpKind::Memory
        && immediate(instruction) == Some(0)
}
