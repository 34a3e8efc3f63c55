//! The terms that an instruction's operands and results stand for.

use iced_x86::{Instruction, Register};

use crate::bpf::registers;
use crate::{Fetch, Operator, Term};

const ZERO_FLAG: u32 = 6;

/// The address of its memory operand, unless that is in a segment.
pub fn address(instruction: &Instruction) -> Option<Term> {
    address_from(instruction, register)
}

/// Likewise, given what its registers hold.
pub fn address_from(instruction: &Instruction, register: impl Fn(Register) -> Option<Term>) -> Option<Term> {
    let (base, index) = (instruction.memory_base(), instruction.memory_index());
    let scaled = || Some(register(index)?.with(Operator::Multiply, scale(instruction)));
    let sum = match (base, index) {
        _ if instruction.segment_prefix() != Register::None => return None,
        (Register::RIP, _) => return Some(Term::Address(instruction.ip_rel_memory_address())),
        (Register::None, Register::None) => Term::Constant(0),
        (Register::None, _) => scaled()?,
        (_, Register::None) => register(base)?,
        _ => register(base)?.with(Operator::Add, scaled()?),
    };
    Some(plus(sum, instruction.memory_displacement64()))
}

/// What a whole general register holds.
pub fn register(register: Register) -> Option<Term> {
    registers::number(register).filter(|_| register.is_gpr64()).map(|number| Fetch::Register(number).into())
}

fn scale(instruction: &Instruction) -> Term {
    Term::Constant(instruction.memory_index_scale().into())
}

pub fn plus(term: Term, offset: u64) -> Term {
    if offset == 0 { term } else { term.with(Operator::Add, Term::Constant(offset)) }
}

/// Whether one bit of a register is 0 or 1, as `value` says.
pub fn has_bit(fetch: Fetch, bit: u32, value: u64) -> Term {
    Term::from(fetch)
        .with(Operator::BitAnd, Term::Constant(1 << bit))
        .with(Operator::Equal, Term::Constant(value << bit))
}

/// It is set after a `cmpxchg` that has succeeded, and a comparison of equals.
pub fn has_zero_flag(is_set: bool) -> Term {
    has_bit(Fetch::Register(registers::FLAGS), ZERO_FLAG, is_set.into())
}
