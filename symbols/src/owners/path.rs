//! A value as a chain of additions and loads, which is how code gets from a variable to a field.

use iced_x86::{Instruction, Register};

use crate::{Arithmetic, Whereabouts};

/// The general registers in the order of their DWARF numbers.
const REGISTERS: [Register; 16] = {
    use Register::{R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP};
    [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15]
};
/// No variable is in the return address's column, so its number can stand for the canonical frame address.
pub const FRAME: Whereabouts = Whereabouts::Register(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Register(Register),
    /// The canonical frame address, which stays put while the stack pointer moves.
    Frame,
    /// Address 0 of the module.
    Module,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub root: Root,
    /// Each is added in turn, with a load between each two. Never empty.
    pub offsets: Vec<i64>,
}

impl Path {
    pub fn new(root: Root, offset: i64) -> Self {
        Self { root, offsets: vec![offset] }
    }

    pub fn register(register: Register) -> Self {
        Self::new(Root::Register(register), 0)
    }

    pub fn of(whereabouts: &Whereabouts) -> Option<Self> {
        match whereabouts {
            _ if *whereabouts == FRAME => Some(Self::new(Root::Frame, 0)),
            Whereabouts::Register(number) => REGISTERS.get(usize::from(*number)).copied().map(Self::register),
            Whereabouts::Address(address) => Some(Self::new(Root::Module, address.0 as i64)),
            Whereabouts::Load(address, 8) => Some(Self::of(address)?.loaded()),
            Whereabouts::Binary(operation, left, right) => match (operation, &**right) {
                (Arithmetic::Add, &Whereabouts::Constant(offset)) => Some(Self::of(left)?.plus(offset as i64)),
                (Arithmetic::Subtract, &Whereabouts::Constant(offset)) => {
                    Some(Self::of(left)?.plus(offset.wrapping_neg() as i64))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// What the address of a memory operand may be. An index counts as 0, since all elements have one type.
    pub fn of_operand(instruction: &Instruction) -> Vec<Self> {
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let displacement = instruction.memory_displacement64() as i64;
        let roots = match base {
            _ if matches!(instruction.segment_prefix(), Register::FS | Register::GS) => vec![],
            Register::None | Register::RIP => vec![Root::Module],
            _ if base == index => vec![],
            _ if index.is_gpr64() && instruction.memory_index_scale() == 1 => {
                vec![Root::Register(base), Root::Register(index)]
            }
            _ => vec![Root::Register(base)],
        };
        roots.into_iter().map(|root| Self::new(root, displacement)).collect()
    }

    pub fn loads(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn plus(mut self, offset: i64) -> Self {
        self.offsets.last_mut().into_iter().for_each(|last| *last = last.wrapping_add(offset));
        self
    }

    pub fn loaded(mut self) -> Self {
        self.offsets.push(0);
        self
    }

    /// The address of the load that comes after so many others.
    pub fn address_of_load(&self, earlier: usize) -> Self {
        Self { root: self.root, offsets: self.offsets[..=earlier].to_vec() }
    }

    /// The same value, given that what it has after so many loads is `base`.
    pub fn rebased(&self, loads: usize, base: Self) -> Self {
        let mut path = base.plus(self.offsets[loads]);
        path.offsets.extend(&self.offsets[loads + 1..]);
        path
    }

    /// The offsets that lead on from `start` to this, if it lies on the way.
    pub fn beyond(&self, start: &Self) -> Option<Vec<i64>> {
        let (last, shared) = start.offsets.split_last()?;
        let (first, rest) = self.offsets.strip_prefix(shared).filter(|_| self.root == start.root)?.split_first()?;
        Some([&[first.wrapping_sub(*last)], rest].concat())
    }
}
