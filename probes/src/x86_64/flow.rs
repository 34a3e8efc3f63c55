//! Follows values back, and control forward, within one listing.

use std::cell::OnceCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use foldhash::{HashSet, HashSetExt};
use iced_x86::{
    Code, FlowControl, Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind,
    Register,
};

use super::listing::{Listing, destination, ends_flow, is_call, is_padding};

/// A compiler may hoist a constant out of a long loop.
const FARTHEST_BACK: usize = 2048;
const KEPT_BY_CALLS: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];

/// Instructions go by their indices in the listing.
pub struct Flow {
    pub listing: Rc<Listing>,
    /// Each destination with a jump to it, in order.
    jumps: Vec<(usize, usize)>,
    /// For each instruction, the general registers that it writes, as bits by their numbers. It is made when first needed.
    written: OnceCell<Vec<u16>>,
}

impl Flow {
    pub fn new(listing: Rc<Listing>) -> Self {
        let jumps = listing.instructions.iter().enumerate().filter(|(_, instruction)| !is_call(instruction));
        let mut jumps: Vec<_> =
            jumps.filter_map(|(index, jump)| Some((listing.index_of(destination(jump)?)?, index))).collect();
        jumps.sort_unstable();
        Self { listing, jumps, written: OnceCell::new() }
    }

    pub fn at(&self, index: usize) -> &Instruction {
        &self.listing.instructions[index]
    }

    /// The instruction that this one can run on into.
    pub fn next(&self, index: usize) -> Option<usize> {
        Some(index + 1).filter(|&next| next < self.listing.instructions.len() && !ends_flow(self.at(index)))
    }

    /// Where a jump goes.
    pub fn target(&self, index: usize) -> Option<usize> {
        self.listing.index_of(destination(self.at(index)).filter(|_| !is_call(self.at(index)))?)
    }

    pub fn predecessors(&self, index: usize) -> impl Iterator<Item = usize> {
        let first = self.jumps.partition_point(|&(target, _)| target < index);
        let jumps = self.jumps[first..].iter().take_while(move |&&(target, _)| target == index);
        jumps.map(|&(_, jump)| jump).chain(index.checked_sub(1).filter(|&before| !ends_flow(self.at(before))))
    }

    /// Where a `je` or `jne` goes if the zero flag is set, and where if it is clear.
    pub fn outcomes(&self, index: usize) -> Option<[usize; 2]> {
        match self.at(index).mnemonic() {
            Mnemonic::Je => Some([self.target(index)?, self.next(index)?]),
            Mnemonic::Jne => Some([self.next(index)?, self.target(index)?]),
            _ => None,
        }
    }

    /// The instructions that run one after another from this one on, up to the first that has a choice or calls.
    pub fn straight(&self, start: Option<usize>) -> impl Iterator<Item = usize> {
        const LONGEST: usize = 12;
        let after = |&index: &usize| match self.at(index).flow_control() {
            FlowControl::Next => self.next(index),
            FlowControl::UnconditionalBranch => self.target(index),
            _ => None,
        };
        std::iter::successors(start, after).take(LONGEST)
    }

    /// The nearest instructions that control can reach from `start`, without going on from one that `stops` it.
    pub fn reachable(&self, start: usize, most: usize, stops: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut reached, mut pending) = (Vec::new(), VecDeque::from([start]));
        while let Some(index) = pending.pop_front().filter(|_| reached.len() < most) {
            if !reached.contains(&index) {
                reached.push(index);
                pending.extend(self.next(index).into_iter().chain(self.target(index)).filter(|_| !stops(index)));
            }
        }
        reached
    }

    /// The instructions on one way to this one, the latest first. It takes a jump only where there is no other.
    pub fn way_to(&self, index: usize) -> impl Iterator<Item = usize> {
        let earlier = |&index: &usize| self.predecessors(index).filter(|&it| !self.is_dead_padding(it)).last();
        std::iter::successors(Some(index), earlier).skip(1)
    }

    fn is_dead_padding(&self, index: usize) -> bool {
        let first = (0..=index).rev().take_while(|&it| is_padding(self.at(it))).last();
        first.is_some_and(|first| self.predecessors(first).next().is_none())
    }

    /// Some instructions, and all from which control can reach one without passing any that `stops` it.
    pub fn leading_to(&self, ends: impl IntoIterator<Item = usize>, stops: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(ends));
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(self.predecessors(index).filter(|&earlier| !stops(earlier)));
            }
        }
        reached
    }

    /// Whether a whole general register may hold something else after an instruction.
    pub fn changes(&self, index: usize, register: Register) -> bool {
        if is_call(self.at(index)) {
            return register != Register::RSP && !KEPT_BY_CALLS.contains(&register);
        }
        let written = self.written.get_or_init(|| written_registers(&self.listing));
        register.is_gpr64() && written[index] >> register.number() & 1 != 0
    }

    /// The instructions that may have made what a register holds before this one, through any copies.
    pub fn sources(&self, register: Register, index: usize) -> Vec<usize> {
        let (mut sources, mut visited) = (Vec::new(), HashSet::new());
        let mut pending: Vec<_> = self.predecessors(index).map(|before| (before, register.full_register())).collect();
        while let Some((index, mut register)) = pending.pop().filter(|_| visited.len() < FARTHEST_BACK) {
            let instruction = self.at(index);
            if !visited.insert((index, register)) || is_call(instruction) && !KEPT_BY_CALLS.contains(&register) {
                continue;
            }
            if self.changes(index, register) {
                if instruction.mnemonic() != Mnemonic::Mov || instruction.op1_kind() != OpKind::Register {
                    sources.push(index);
                    continue;
                }
                register = instruction.op1_register().full_register();
            }
            pending.extend(self.predecessors(index).map(|before| (before, register)));
        }
        sources
    }

    /// Where a call or jump goes, or the slot from which it has that.
    pub fn callee(&self, index: usize) -> Option<u64> {
        let instruction = Some(self.at(index)).filter(|it| is_call(it) || it.mnemonic() == Mnemonic::Jmp)?;
        let slot = |it: &Instruction| it.is_ip_rel_memory_operand().then(|| it.ip_rel_memory_address());
        match instruction.op0_kind() {
            OpKind::Register => {
                self.sources(instruction.op0_register(), index).into_iter().find_map(|it| slot(self.at(it)))
            }
            _ => destination(instruction).or_else(|| slot(instruction)),
        }
    }

    /// Whether the low half of a register may have been set to a constant.
    pub fn may_hold(&self, register: Register, index: usize, constant: i32) -> bool {
        self.sources(register, index).into_iter().any(|source| {
            let instruction = self.at(source);
            let value = match instruction.mnemonic() {
                Mnemonic::Xor if instruction.op0_register() == instruction.op1_register() => Some(0),
                Mnemonic::Mov => immediate(instruction),
                // Code that is optimised for size does this.
                Mnemonic::Pop if source > 0 && self.at(source - 1).code() == Code::Pushq_imm8 => {
                    immediate(self.at(source - 1))
                }
                _ => None,
            };
            value == Some(constant)
        })
    }

    /// Whether a register may have been made by adding a constant to another value.
    pub fn may_be_raised(&self, register: Register, index: usize, by: i32) -> bool {
        self.sources(register, index).into_iter().map(|source| self.at(source)).any(|source| match source.mnemonic() {
            Mnemonic::Lea => source.memory_index() == Register::None && source.memory_displacement32() as i32 == by,
            Mnemonic::Add | Mnemonic::Or => immediate(source) == Some(by),
            Mnemonic::Inc => by == 1,
            _ => false,
        })
    }

    /// The first instruction to read what one leaves in a register, if that comes before any branch.
    pub fn reader(&self, register: Register, index: usize) -> Option<&Instruction> {
        let mut info = InstructionInfoFactory::new();
        self.straight(self.next(index)).map(|index| self.at(index)).find_map(|instruction| {
            let mut used = info.info(instruction).used_registers().iter();
            let used = used.find(|used| used.register().full_register() == register.full_register())?;
            Some((used.access() != OpAccess::Write).then_some(instruction))
        })?
    }
}

/// The low half of an instruction's immediate operand.
pub fn immediate(instruction: &Instruction) -> Option<i32> {
    (0..instruction.op_count()).find_map(|operand| instruction.try_immediate(operand).ok()).map(|value| value as i32)
}

fn written_registers(listing: &Listing) -> Vec<u16> {
    let mut info = InstructionInfoFactory::new();
    let of = |instruction| {
        let used = info.info_options(instruction, InstructionInfoOptions::NO_MEMORY_USAGE).used_registers().iter();
        let written =
            used.filter(|it| it.register().is_gpr() && !matches!(it.access(), OpAccess::Read | OpAccess::CondRead));
        written.fold(0, |all, used| all | 1 << used.register().full_register().number())
    };
    listing.instructions.iter().map(of).collect()
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions};

    use super::*;

    fn flow(bytes: &[u8]) -> Flow {
        let instructions = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().collect();
        let region = 0..bytes.len() as u64;
        Flow::new(Rc::new(Listing { region, instructions, table_targets: Vec::new(), landing_pads: Vec::new() }))
    }

    #[test]
    fn a_constant_is_followed_through_copies_loops_and_calls_that_keep_it() {
        // mov ebx, 7; mov edx, 7; again: call rsi; mov ecx, ebx; jmp again
        let flow = flow(b"\xbb\x07\0\0\0\xba\x07\0\0\0\xff\xd6\x89\xd9\xeb\xfa");
        assert!(flow.may_hold(Register::ECX, 4, 7));
        assert!(!flow.may_hold(Register::ECX, 4, 0));
        assert!(!flow.may_hold(Register::EDX, 4, 7));
    }

    #[test]
    fn a_result_that_is_overwritten_has_no_reader() {
        // call rsi; test al, al; call rsi; xor eax, eax; test al, al
        let flow = flow(b"\xff\xd6\x84\xc0\xff\xd6\x31\xc0\x84\xc0");
        assert_eq!([0, 2].map(|call| flow.reader(Register::RAX, call).is_some()), [true, false]);
    }
}
