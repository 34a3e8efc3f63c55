//! The registers of x86-64, by their numbers in DWARF and their places in the kernel's `pt_regs`.

use iced_x86::{ConditionCode, Register};

use crate::Fetch;
use crate::bpf::code::{Base, Operand, Place, Value};

pub const COUNT: u16 = 16;
pub const RAX: u16 = 0;
pub const RBP: u16 = 6;
pub const RSP: u16 = 7;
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
        Fetch::Register(number) => number,
        _ => RSP,
    }
}

pub fn saved(all: Place, number: u16) -> Place {
    all.word([10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0][usize::from(number)])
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
    all.word(17).bytes(0, 2).is(LONG_MODE)
}

/// Not 0 if a conditional jump is taken.
pub fn holds(all: Place, condition: ConditionCode) -> Value {
    use ConditionCode::{a, ae, b, be, e, g, ge, l, le, ne, no, np, ns, o, p, s};
    let flag = |bit: u64| all.word(18) >> bit & 1;
    let [carry, parity, zero, sign, overflow] = [0, 2, 6, 7, 11].map(flag);
    let if_set = match condition {
        o | no => overflow,
        b | ae => carry,
        e | ne => zero,
        be | a => carry | zero,
        s | ns => sign,
        p | np => parity,
        l | ge => sign ^ overflow,
        le | g => sign ^ overflow | zero,
        ConditionCode::None => 1.into(),
    };
    if matches!(condition, no | ae | ne | a | ns | np | ge | g) { if_set.is(0) } else { if_set }
}
