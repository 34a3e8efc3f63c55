//! Tells try-locks from other atomic instructions, though they call nothing.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use language::spec::RustLock::{ParkingLotMutex, StdRwlock};

use super::instructions::is_atomic;
use super::{READ, Search, Use, WRITE, word};
use crate::x86_64::flow::immediate;
use crate::x86_64::listing::is_call;

impl Search<'_> {
    /// The try-lock that a loop is, if a failure leads back to the instruction. Its constants tell which.
    pub(super) fn retried_attempt(&self, index: usize, bytes: usize, value: Register, failure: usize) -> Option<Use> {
        const LONGEST_LOOP: usize = 24;
        let stops = |at| is_call(self.flow.at(at)) || is_atomic(self.flow.at(at));
        let round = Some(self.flow.reachable(failure, LONGEST_LOOP, stops)).filter(|round| round.contains(&index))?;
        let has = |mnemonic, constants: &[i32]| {
            let mut all = round.iter().map(|&at| self.flow.at(at)).filter(|it| it.mnemonic() == mnemonic);
            all.any(|instruction| immediate(instruction).is_some_and(|constant| constants.contains(&constant)))
        };
        let adds = |constant| self.flow.may_be_raised(value, index, constant);
        match bytes {
            4 if adds(1) && has(Mnemonic::Cmp, &[word::MAX_READERS - 1, word::MAX_READERS]) => {
                Some(Use::at_once(StdRwlock, READ))
            }
            4 if adds(word::WRITE_LOCKED) => Some(Use::at_once(StdRwlock, WRITE)),
            1 if adds(1) && has(Mnemonic::Test, &[1]) && self.names.has_kind(ParkingLotMutex) => {
                Some(Use::at_once(ParkingLotMutex, WRITE))
            }
            _ => None,
        }
    }

    /// Whether the byte after a word is read next, which tells `Mutex::try_lock` from any other flag that is set.
    pub(super) fn checks_poison(&self, index: usize, success: usize) -> bool {
        const SOON: usize = 32;
        let poison = self.flow.at(index).memory_displacement64().wrapping_add(4);
        let reads_it = |instruction: &Instruction| {
            let has_memory = (0..instruction.op_count()).any(|operand| instruction.op_kind(operand) == OpKind::Memory);
            let is_write = instruction.mnemonic() == Mnemonic::Mov && instruction.op0_kind() == OpKind::Memory;
            let is_byte = has_memory && !is_write && instruction.memory_size().size() == 1;
            is_byte && [poison, 4].contains(&instruction.memory_displacement64())
        };
        let mut near = self.flow.reachable(success, SOON, |at| is_atomic(self.flow.at(at))).into_iter();
        near.any(|at| reads_it(self.flow.at(at)) || self.callee_path(at).ends_with("::Flag::guard"))
    }
}
