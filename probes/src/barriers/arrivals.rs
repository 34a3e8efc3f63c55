//! Finds the reads of the phase with which arrivals begin.

use std::collections::BTreeSet;

use iced_x86::{Mnemonic, OpKind, Register};

use super::{BarrierRole, Search};
use crate::x86_64::listing::is_call;

/// How many instructions may lie between the hash and the read, and between that and a ticket.
const TO_READ: usize = 24;
const TO_TICKET: usize = 128;

impl Search {
    pub(super) fn arrivals(&self) -> BTreeSet<usize> {
        // Without optimisation, other bytes are loaded from the frame.
        let is_load = |&index: &usize| self.role == Some(BarrierRole::Arrive) && self.calls_load(index);
        if let Some(call) = self.indices().find(is_load) {
            return [call].into();
        }
        let calls = |role| self.indices().filter(move |&index| self.calls(index, role));
        let after_hashes = BTreeSet::from_iter(calls(BarrierRole::Hash).filter_map(|it| self.read_after_hash(it)));
        if after_hashes.is_empty() {
            calls(BarrierRole::Ticket).flat_map(|call| self.reads_passed_to(call)).collect()
        } else {
            after_hashes
        }
    }

    /// No compiler moves an atomic load across the call.
    fn read_after_hash(&self, call: usize) -> Option<usize> {
        let ahead = |start, most| self.flow.reachable(start, most, |it| is_call(self.flow.at(it))).into_iter();
        let read = ahead(self.flow.next(call)?, TO_READ).find(|&index| self.loads_byte(index))?;
        ahead(read, TO_TICKET).any(|index| self.takes_ticket(index)).then_some(read)
    }

    fn reads_passed_to(&self, call: usize) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), self.flow.sources(Register::RSI, call));
        while let Some(index) = pending.pop() {
            let source = self.flow.at(index);
            if seen.insert(index) && source.mnemonic() == Mnemonic::Movzx && source.op1_kind() == OpKind::Register {
                pending.extend(self.flow.sources(source.op1_register(), index));
            }
        }
        seen.retain(|&index| self.loads_byte(index));
        seen
    }
}
