//! Tells which atomic instructions are operations on locks.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use language::spec::RustLock::{ParkingLotMutex, ParkingLotRwlock, StdMutex, StdRwlock};

use super::{
    DOWNGRADE, DOWNGRADE_TO_UPGRADABLE, DOWNGRADE_UPGRADABLE, Outcome, READ, READ_AGAIN, READ_UPGRADABLE, RELEASE,
    RELEASE_UPGRADABLE, Search, UPGRADE, Use, WRITE, names, word,
};
use crate::x86_64::flow::immediate;
use crate::x86_64::listing::is_call;
use crate::x86_64::operand;

/// How many instructions may lie between an atomic one and the call for contention, on all paths together.
const NEAR: usize = 96;

/// Where an operation's probe goes.
enum Timing {
    Before,
    /// Before the load of the word, since what that finds may lead past the atomic instruction.
    AtLoad,
    /// After the instruction, if that succeeds.
    OnSuccess,
}

pub fn is_atomic(instruction: &Instruction) -> bool {
    instruction.has_lock_prefix()
        || instruction.mnemonic() == Mnemonic::Xchg && instruction.op0_kind() == OpKind::Memory
}

impl Search<'_> {
    pub(super) fn atomic_instructions(&mut self) {
        for index in self.indices() {
            let instruction = *self.flow.at(index);
            if !is_atomic(&instruction) || self.flow.next(index).is_none() {
                continue;
            }
            let (bytes, value) = (instruction.memory_size().size(), instruction.op1_register());
            match instruction.mnemonic() {
                Mnemonic::Cmpxchg => self.compare_and_exchange(index, bytes, value),
                Mnemonic::Xadd => self.addition(index, bytes, value),
                Mnemonic::Xchg if bytes == 4 => self.exchange(index, value),
                _ => {}
            }
        }
    }

    /// Optimising the whole program inlines the function that wakes a waiter, so this cannot go by it.
    fn exchange(&mut self, index: usize, value: Register) {
        let is_other_test = |reader: &Instruction| match reader.mnemonic() {
            Mnemonic::Cmp => immediate(reader) != Some(word::CONTENDED),
            mnemonic => mnemonic == Mnemonic::Test,
        };
        let is_tested = self.flow.reader(value, index).is_some_and(|reader| !is_other_test(reader));
        let is_two = |at| self.flow.at(at).mnemonic() == Mnemonic::Cmp && immediate(self.flow.at(at)) == Some(2);
        if is_tested && (self.flow.may_hold(value, index, 0) || self.flow.straight(Some(index)).any(is_two)) {
            self.place(index, Use::at_once(StdMutex, RELEASE), Timing::Before, None);
        }
    }

    fn addition(&mut self, index: usize, bytes: usize, value: Register) {
        let adds = |constant| self.flow.may_hold(value, index, constant);
        let tests = |mask| self.flow.straight(Some(index)).any(|at| immediate(self.flow.at(at)) == Some(mask));
        let (call, kind, recipe) = match (bytes, self.contended_call(index + 1)) {
            (4, _) if adds(1 - word::WRITE_LOCKED) => (None, StdRwlock, DOWNGRADE),
            (4, _) if adds(-word::WRITE_LOCKED) => (None, StdRwlock, RELEASE),
            (4, Some((_, "wake_writer_or_readers"))) => (None, StdRwlock, RELEASE),
            (8, Some((_, "unlock_shared_slow"))) => (None, ParkingLotRwlock, RELEASE),
            // The call may be in a part of the function that was split off.
            (4, None) if adds(-1) && tests(!word::READERS_WAITING) => (None, StdRwlock, RELEASE),
            (8, None) if adds(-word::ONE_READER) && self.names.has_kind(ParkingLotRwlock) => {
                (None, ParkingLotRwlock, RELEASE)
            }
            (8, Some((_, "downgrade_slow"))) if adds(-word::UPGRADABLE_BIT) => {
                (None, ParkingLotRwlock, DOWNGRADE_UPGRADABLE)
            }
            (8, Some((_, "downgrade_slow"))) => (None, ParkingLotRwlock, DOWNGRADE),
            (8, Some((_, "downgrade_to_upgradable_slow"))) => (None, ParkingLotRwlock, DOWNGRADE_TO_UPGRADABLE),
            (8, Some((call, "upgrade_slow"))) => (Some(call), ParkingLotRwlock, UPGRADE),
            (8, Some((call, "wait_for_readers"))) if adds(word::WRITER_BIT - word::UPGRADER) => {
                (Some(call), ParkingLotRwlock, UPGRADE)
            }
            _ => return,
        };
        self.place(index, Use::at_once(kind, recipe), Timing::Before, call);
    }

    fn compare_and_exchange(&mut self, index: usize, bytes: usize, value: Register) {
        let branch = self.flow.straight(Some(index + 1)).find(|&at| self.flow.at(at).rflags_read() != 0);
        let [success, failure] = branch.and_then(|branch| self.flow.outcomes(branch)).unwrap_or([index + 1; 2]);
        if let Some(attempt) = self.retried_attempt(index, bytes, value, failure) {
            return self.place(index, attempt, Timing::OnSuccess, None);
        }
        let adds = |constant| self.flow.may_be_raised(value, index, constant);
        let sets = |new| self.flow.may_hold(Register::RAX, index, 0) && self.flow.may_hold(value, index, new);
        let clears = |old| self.flow.may_hold(Register::RAX, index, old) && self.flow.may_hold(value, index, 0);
        let (call, method) = self.contended_call(failure).unzip();
        let (found, timing) = match (bytes, method.unwrap_or_default()) {
            (4, "lock_contended") => (Use::waiting(StdMutex, WRITE), Timing::Before),
            (4, "write_contended") => (Use::waiting(StdRwlock, WRITE), Timing::Before),
            (4, "read_contended") if adds(1) => (Use::waiting(StdRwlock, READ), Timing::AtLoad),
            (4, _) if sets(1) && self.checks_poison(index, success) => {
                (Use::at_once(StdMutex, WRITE), Timing::OnSuccess)
            }
            (1, "lock_slow") => (Use::waiting(ParkingLotMutex, WRITE), Timing::Before),
            (1, "unlock_slow") => (Use::at_once(ParkingLotMutex, RELEASE), Timing::Before),
            (8, "lock_exclusive_slow") => (Use::waiting(ParkingLotRwlock, WRITE), Timing::Before),
            (8, "unlock_exclusive_slow") => (Use::at_once(ParkingLotRwlock, RELEASE), Timing::Before),
            (8, "lock_shared_slow") if adds(word::ONE_READER) => {
                let is_plain = call.is_some_and(|call| self.flow.may_hold(Register::RSI, call, 0));
                (Use::waiting(ParkingLotRwlock, if is_plain { READ } else { READ_AGAIN }), Timing::AtLoad)
            }
            (8, "try_lock_shared_slow") if adds(word::ONE_READER) => {
                (Use::at_once(ParkingLotRwlock, READ), Timing::AtLoad)
            }
            (8, "lock_upgradable_slow") if adds(word::UPGRADER) => {
                (Use::waiting(ParkingLotRwlock, READ_UPGRADABLE), Timing::AtLoad)
            }
            (8, "try_lock_upgradable_slow") if adds(word::UPGRADER) => {
                (Use::at_once(ParkingLotRwlock, READ_UPGRADABLE), Timing::AtLoad)
            }
            (8, "unlock_upgradable_slow") if adds(-word::UPGRADER) => {
                (Use::at_once(ParkingLotRwlock, RELEASE_UPGRADABLE), Timing::AtLoad)
            }
            (8, "try_upgrade_slow") => (Use::at_once(ParkingLotRwlock, UPGRADE), Timing::OnSuccess),
            // The call may be in a part of the function that was split off.
            (1, _) if clears(1) && self.names.has_kind(ParkingLotMutex) => {
                (Use::at_once(ParkingLotMutex, RELEASE), Timing::Before)
            }
            (8, _) if clears(word::WRITER_BIT) && self.names.has_kind(ParkingLotRwlock) => {
                (Use::at_once(ParkingLotRwlock, RELEASE), Timing::Before)
            }
            (8, _) if sets(word::WRITER_BIT) && self.names.has_kind(ParkingLotRwlock) => {
                (Use::at_once(ParkingLotRwlock, WRITE), Timing::OnSuccess)
            }
            _ => return,
        };
        self.place(index, found, timing, call);
    }

    /// The nearest call of a lock's method for contention that no other atomic instruction comes before.
    fn contended_call(&self, start: usize) -> Option<(usize, &str)> {
        let stops = |at| is_atomic(self.flow.at(at)) || names::atomic_operation(self.callee_path(at)).is_some();
        self.flow.reachable(start, NEAR, stops).into_iter().find_map(|at| {
            let path = Some(self.callee_path(at)).filter(|path| names::is_contended_path(path))?;
            Some((at, names::method_of(path)?.1))
        })
    }

    /// `slow` is the call for contention. parking_lot's may give up, and has if its result is used and is false.
    fn place(&mut self, index: usize, found: Use, timing: Timing, slow: Option<usize>) {
        let call = slow.filter(|_| matches!(found.kind, ParkingLotMutex | ParkingLotRwlock));
        let is_load = |it: &Instruction| it.mnemonic() == Mnemonic::Mov && it.op1_kind() == OpKind::Memory;
        let places = match timing {
            Timing::Before => vec![index],
            Timing::AtLoad => self.flow.sources(Register::RAX, index),
            Timing::OnSuccess => {
                let is_alone = self.flow.predecessors(index + 1).eq([index]);
                let lock = operand::address(self.flow.at(index)).filter(|_| is_alone);
                return lock.iter().for_each(|it| self.add_use(index + 1, found, it, Outcome::Exchanged, None));
            }
        };
        let outcome = match call.filter(|&call| self.flow.reader(Register::RAX, call).is_some()) {
            Some(call) => Outcome::Returned { call, failure: 0 },
            None => Outcome::Certain(call.filter(|&call| is_call(self.flow.at(call)))),
        };
        for at in places {
            let instruction = Some(self.flow.at(at)).filter(|instruction| at == index || is_load(instruction));
            instruction.and_then(operand::address).inspect(|lock| self.add_use(at, found, lock, outcome, slow));
        }
    }
}
