//! Tells what an instruction did to a watched variable, so that one debug register does for reads and writes.

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use language::expression::Operator;

use super::Disassembly;
use crate::{Fetch, Term, Text};

/// No variable that can be watched has more.
const MOST_BYTES: usize = 8;
const RSI: u16 = 4;
const RDI: u16 = 5;

/// What a probe knows at a watchpoint, as one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap(pub u64);

impl Trap {
    const IS_ATOMIC: u64 = 1 << 62;
    const IS_DESTINATION: u64 = 1 << 63;

    /// For the variable at an address, and whether its type is atomic.
    pub(crate) fn term(variable: u64, is_atomic: bool) -> Term {
        // Of the two pointers of a `movs`, the one that has just passed the variable is nearer to it.
        let beyond = |register| Term::from(Fetch::Register(register)).with(Operator::Subtract, Term::Address(variable));
        let is_destination = beyond(RDI).with(Operator::Less, beyond(RSI));
        Term::from(Fetch::AccessEnd)
            .with(Operator::BitOr, Term::Constant(if is_atomic { Self::IS_ATOMIC } else { 0 }))
            .with(Operator::BitOr, is_destination.with(Operator::Multiply, Term::Constant(Self::IS_DESTINATION)))
    }

    /// Where the thread goes on, in its process.
    pub fn next(self) -> u64 {
        self.0 & !(Self::IS_ATOMIC | Self::IS_DESTINATION)
    }

    /// `read`, `write`, `atomic` or `wider`, as `specs/races.rv` has them. `code` is the module at [`Self::next`], with
    /// that address as its file has it. What cannot be decoded counts as a read, which blames least.
    pub fn access(self, code: Option<(&dyn Text, u64)>) -> &'static str {
        let Some(instruction) = code.and_then(|(text, next)| culprit(text, next)) else { return "read" };
        let writes = match instruction.mnemonic() {
            Mnemonic::Movsb | Mnemonic::Movsw | Mnemonic::Movsd | Mnemonic::Movsq
                if instruction.is_string_instruction() =>
            {
                self.0 & Self::IS_DESTINATION != 0
            }
            _ => writes_memory(&instruction),
        };
        let is_locked = instruction.has_lock_prefix() || instruction.mnemonic() == Mnemonic::Xchg;
        match writes {
            true if is_locked || self.0 & Self::IS_ATOMIC != 0 => "atomic",
            true => "write",
            false if instruction.memory_size().size() > MOST_BYTES && instruction.op_mask() == Register::None => {
                "wider"
            }
            false => "read",
        }
    }
}

/// A watchpoint traps after its instruction, or between the rounds of a repeated one. After a call or jump through the
/// variable, this finds the end of another function, which writes nothing.
fn culprit(text: &dyn Text, next: u64) -> Option<Instruction> {
    let listing = Disassembly::new(text).around(next.checked_sub(1)?)?;
    let index = listing.instructions.binary_search_by_key(&next, Instruction::next_ip).ok()?;
    let repeated = listing.instructions.get(index + 1).filter(|it| it.has_rep_prefix() && it.is_string_instruction());
    Some(listing.instructions[index]).filter(|last| memory_accesses(last).next().is_some()).or(repeated.copied())
}

fn writes_memory(instruction: &Instruction) -> bool {
    memory_accesses(instruction).any(|access| !matches!(access, OpAccess::Read | OpAccess::CondRead))
}

/// Without those that push and pop.
fn memory_accesses(instruction: &Instruction) -> impl Iterator<Item = OpAccess> {
    let mut factory = InstructionInfoFactory::new();
    let is_memory = |&operand: &u32| {
        matches!(instruction.op_kind(operand), OpKind::Memory | OpKind::MemorySegRSI | OpKind::MemoryESRDI)
    };
    let accesses = (0..instruction.op_count()).filter(is_memory).map(move |it| factory.info(instruction).op_access(it));
    accesses.filter(|access| !matches!(access, OpAccess::None | OpAccess::NoMemAccess))
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    struct Function<'a>(&'a [u8]);

    impl Text for Function<'_> {
        fn bytes_from(&self, address: u64) -> &[u8] {
            self.0.get(address as usize..).unwrap_or_default()
        }
        fn segments(&self) -> Vec<Range<u64>> {
            Vec::from_iter(self.region(0))
        }
        fn region(&self, _: u64) -> Option<Range<u64>> {
            Some(0..self.0.len() as u64)
        }
        fn landing_pads(&self, _: u64) -> Vec<u64> {
            Vec::new()
        }
        fn is_described(&self, _: u64) -> bool {
            true
        }
        fn has_frame(&self, _: u64) -> bool {
            false
        }
        fn return_address_slot(&self, _: u64) -> Option<(u16, i32)> {
            None
        }
        fn code_behind(&self, _: u64) -> Option<u64> {
            None
        }
    }

    #[test]
    fn instructions_tell_what_they_did() {
        let cases: [(&str, &[u8], u64, u64, &str); 13] = [
            ("mov rax, [rdi]", b"\x48\x8b\x07", 3, 0, "read"),
            ("cmp [rdi], rax", b"\x48\x39\x07", 3, 0, "read"),
            ("push [rdi]", b"\xff\x37", 2, 0, "read"),
            ("mov [rdi], rax", b"\x48\x89\x07", 3, 0, "write"),
            ("mov [rdi], rax", b"\x48\x89\x07", 3, Trap::IS_ATOMIC, "atomic"),
            ("add [rdi], rax", b"\x48\x01\x07", 3, 0, "write"),
            ("movsd [rdi], xmm0", b"\xf2\x0f\x11\x07", 4, 0, "write"),
            ("lock add [rdi], rax", b"\xf0\x48\x01\x07", 4, 0, "atomic"),
            ("xchg [rdi], rax", b"\x48\x87\x07", 3, 0, "atomic"),
            ("movdqu xmm0, [rdi]", b"\xf3\x0f\x6f\x07", 4, 0, "wider"),
            ("rep movsb", b"\xf3\xa4", 2, 0, "read"),
            ("nop; rep movsb", b"\x90\xf3\xa4", 1, Trap::IS_DESTINATION, "write"),
            ("call", b"\xe8\0\0\0\0", 5, 0, "read"),
        ];
        for (source, bytes, next, flags, expected) in cases {
            assert_eq!(Trap(next | flags).access(Some((&Function(bytes), next))), expected, "{source}");
        }
    }
}
