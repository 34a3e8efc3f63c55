//! The terms that an instruction's operands and results stand for.

use iced_x86::{Instruction, Register};

use crate::bpf::registers;
use crate::{Fetch, Operator, Term};

const ZERO_FLAG: u32 = 6;

/// The address of its memory operand, unless that is in a segment.
pub fn address(instruction: &Instruction) -> Option<Term> {
    let register = |it: Register| registers::number(it).filter(|_| it.is_gpr64()).map(Fetch::Register).map(Term::from);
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

/// Just after a `cmpxchg`.
pub fn has_exchanged() -> Term {
    has_bit(Fetch::Register(registers::FLAGS), ZERO_FLAG, 1)
}
