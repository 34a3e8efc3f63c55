//! Fast paths for probes within a function, where the red zone may be in use.

use std::sync::LazyLock;

use iced_x86::Register::{RDI, RDX, RSI, RSP};
use iced_x86::{Code, FlowControl, Instruction, Register, RflagsBits};

use super::assembler::{Assembler, Label, Place, at};
use super::expression::BY_DWARF;
use super::fast_path::{ACQUIRE, Leaf, RELEASE};
use super::frame::{ARGUMENTS, RED_ZONE};
use crate::sites::steps::AtInstruction;
use crate::x86_64::listing::Listing;
use crate::{Fetch, Operator, Term};

static END_LOCKS: LazyLock<Leaf> = LazyLock::new(|| Leaf::new("fast_end_locks_in", &[RSI, RDX]));
static END_CHUNK: LazyLock<Leaf> = LazyLock::new(|| Leaf::new("fast_end_locks_in_chunk", &[RSI]));

/// What one instruction can load.
#[derive(Clone, Copy)]
enum Operand {
    Address(u64),
    Sum(Register, i32),
    Word(Register, i32),
}

impl Operand {
    fn of(term: &Term) -> Option<Self> {
        let register = |number: u16| BY_DWARF.get(usize::from(number)).copied();
        Some(match *term {
            Term::Address(address) => Self::Address(address),
            Term::Fetch(Fetch::Argument(index)) => Self::Sum(*ARGUMENTS.get(usize::from(index))?, 0),
            Term::Fetch(Fetch::Register(number)) => Self::Sum(register(number)?, 0),
            Term::Fetch(Fetch::Word(number, offset)) => Self::Word(register(number)?, offset),
            Term::Binary(Operator::Add, _, ref left, ref right) => match (Self::of(left)?, &**right) {
                (Self::Sum(base, 0), &Term::Constant(offset)) => Self::Sum(base, (offset as i64).try_into().ok()?),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The stack has grown by so many bytes since the site.
    fn load(self, code: &mut Assembler, into: Register, grown: i64) {
        let place = |base, offset: i32| at(base, i64::from(offset) + if base == RSP { grown } else { 0 });
        match self {
            Self::Address(address) => code.load_place(into, Place::Module(address)),
            Self::Sum(base, offset) => code.load_address(into, place(base, offset)),
            Self::Word(base, offset) => code.load(into, place(base, offset)),
        }
    }
}

pub struct MidFunction<'a> {
    step: &'a AtInstruction,
    leaf: &'static Leaf,
    first: Operand,
    /// It is never in the register that the first goes to.
    second: Option<Operand>,
    saved: Vec<Register>,
}

impl<'a> MidFunction<'a> {
    pub fn new(step: &'a AtInstruction, listing: &Listing, index: usize) -> Option<Self> {
        let leaf = match step.routine {
            _ if !step.conditions.is_empty() || !are_flags_dead(listing, index) => return None,
            "acquire_at" => &ACQUIRE[0],
            "release_at" => &*RELEASE,
            "end_locks_in" => &*END_LOCKS,
            _ => return None,
        };
        let first = Operand::of(&step.operands[0])?;
        let second = if leaf.takes_caller { Some(Operand::of(&step.operands[1])?) } else { None };
        let mut saved = changed_by(leaf);
        saved.retain(|&register| !listing.is_dead(register, index));
        Some(Self { step, leaf, first, second, saved })
    }

    /// One for a step that is the same at all its sites. Those are calls, where the flags and the red zone are free.
    pub fn at_any_call(step: &'a AtInstruction) -> Option<Self> {
        let leaf = (step.routine == "end_locks_in_chunk").then(|| &*END_CHUNK)?;
        Some(Self { step, leaf, first: Operand::of(&step.operands[0])?, second: None, saved: changed_by(leaf) })
    }

    /// Tries it. The code at `give_up` must start with [`Self::restore`].
    pub fn attempt(&self, code: &mut Assembler, give_up: Label) {
        code.load_address(RSP, at(RSP, -RED_ZONE));
        self.saved.iter().for_each(|&register| code.add(Instruction::with1(Code::Push_r64, register)));
        let grown = RED_ZONE + 8 * self.saved.len() as i64;
        self.first.load(code, RDI, grown);
        self.second.inspect(|second| second.load(code, RDX, grown));
        match self.step.routine.starts_with("end_locks") {
            true => code.load_routine(RSI, "marks"),
            false => code.load_constant(RSI, self.step.operation.0.into()),
        }
        self.leaf.copy_to(code, give_up);
        self.restore(code);
    }

    pub fn restore(&self, code: &mut Assembler) {
        self.saved.iter().rev().for_each(|&register| code.add(Instruction::with1(Code::Pop_r64, register)));
        code.load_address(RSP, at(RSP, RED_ZONE));
    }
}

fn changed_by(leaf: &Leaf) -> Vec<Register> {
    leaf.changed.iter().copied().chain(Some(RDI).filter(|first| !leaf.changed.contains(first))).collect()
}

/// Whether they are all set, or control leaves the function, before any is read.
fn are_flags_dead(listing: &Listing, index: usize) -> bool {
    const STATUS: u32 = RflagsBits::CF | RflagsBits::ZF | RflagsBits::SF | RflagsBits::OF | RflagsBits::PF;
    for instruction in listing.instructions.iter().skip(index).take(16) {
        let is_tail_call = instruction.is_ip_rel_memory_operand();
        match instruction.flow_control() {
            _ if instruction.rflags_read() != 0 => return false,
            // A shift by zero leaves them as they are.
            _ if instruction.op1_register() == Register::CL && !instruction.has_lock_prefix() => {}
            _ if instruction.rflags_modified() & STATUS == STATUS => return true,
            FlowControl::Next => {}
            FlowControl::Call | FlowControl::IndirectCall | FlowControl::Return => return true,
            FlowControl::IndirectBranch => return is_tail_call,
            _ => return instruction.ip() == listing.region.start,
        }
    }
    false
}
