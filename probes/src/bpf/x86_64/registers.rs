//! The registers of x86-64, by their numbers in DWARF and their places in the kernel's `pt_regs`.

use iced_x86::Register;

use crate::Fetch;
use crate::bpf::code::{Base, Operand, Place, Value};

pub const COUNT: u16 = 16;
pub const RAX: u16 = 0;
pub const RBP: u16 = 6;
pub const RSP: u16 = 7;
pub const FLAGS: u16 = 49;
pub const ARGUMENTS: [u16; 6] = [5, 4, 1, 2, 8, 9];
pub const SYSTEM_CALL_ARGUMENTS: [u16; 6] = [5, 4, 1, 10, 8, 9];
/// The code segment of 64-bit programs.
const LONG_MODE: u64 = 0x33;

/// What the kernel passes to a program, which for most begins with the registers.
pub const CONTEXT: Place = Place::new(Base::Context, 0);

pub fn number(register: Register) -> Option<u16> {
    const BY_ENCODING: [u16; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let encoding = register.is_gpr().then(|| register.full_register().number())?;
    Some(BY_ENCODING.get(encoding).copied().unwrap_or(encoding as u16))
}

/// The one that a fetch reads, or finds its word of the stack by.
pub fn of(fetch: Fetch) -> u16 {
    match fetch {
        Fetch::Argument(index) => ARGUMENTS.get(usize::from(index)).copied().unwrap_or(RSP),
        Fetch::SystemCallArgument(index) => SYSTEM_CALL_ARGUMENTS[usize::from(index)],
        Fetch::Result | Fetch::SystemCallNumber => RAX,
        Fetch::Register(number) | Fetch::Word(number, _) => number,
        _ => RSP,
    }
}

pub fn saved(all: Place, number: u16) -> Place {
    const WORDS: [usize; COUNT as usize] = [10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0];
    all.word(if number == FLAGS { 18 } else { WORDS[usize::from(number)] })
}

pub fn stack_pointer(all: Place) -> Place {
    saved(all, RSP)
}

pub fn system_call_number(all: Place) -> Place {
    all.word(15)
}

pub fn instruction_pointer(all: Place) -> Place {
    all.word(16)
}

/// Whether they are those of a 64-bit program, and not the kernel's or a 32-bit one's.
pub fn are_of_program(all: Place) -> Value {
    // The verifier wants a context read by words, and a kernel's structure by its members.
    let segment = if all == CONTEXT { all.word(17) & 0xffff } else { all.word(17).bytes(0, 2).into() };
    segment.is(LONG_MODE)
}
