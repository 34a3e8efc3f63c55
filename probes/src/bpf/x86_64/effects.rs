//! What an instruction does to the registers, so that a probe can stand for a site on its other side.

use iced_x86::{ConditionCode, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::registers::{self, FLAGS, RSP};
use crate::{Fetch, Integer, Operator, Term};

#[derive(Default)]
pub struct Effects {
    /// By their numbers in DWARF.
    pub written: Vec<u16>,
    pub reads_memory: bool,
    pub writes_memory: bool,
}

impl Effects {
    pub fn of(instruction: &Instruction) -> Self {
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(instruction);
        let writes = |access| !matches!(access, OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess);
        let written = info.used_registers().iter().filter(|used| writes(used.access()));
        Self {
            written: written.filter_map(|used| registers::number(used.register())).collect(),
            reads_memory: !info.used_memory().is_empty(),
            writes_memory: info.used_memory().iter().any(|used| writes(used.access())),
        }
    }
}

/// What a register that the instruction writes holds afterwards, if it is one that compilers put before a system call.
pub fn value_after(instruction: &Instruction, register: u16) -> Option<Term> {
    let (destination, stack) = (instruction.op0_register(), || Term::from(Fetch::Register(RSP)));
    let result = match instruction.mnemonic() {
        Mnemonic::Push | Mnemonic::Pop if register == RSP => {
            return Some(
                stack().with(Operator::Add, Term::Constant(i64::from(instruction.stack_pointer_increment()) as u64)),
            );
        }
        _ if registers::number(destination) != Some(register) || is_high_byte(destination) => return None,
        Mnemonic::Pop => Term::Load(Box::new(stack()), Integer::WORD),
        Mnemonic::Mov | Mnemonic::Movzx => operand(instruction, 1, false)?,
        Mnemonic::Movsx | Mnemonic::Movsxd => operand(instruction, 1, true)?,
        Mnemonic::Lea => address(instruction)?,
        Mnemonic::Inc => operand(instruction, 0, false)?.with(Operator::Add, Term::Constant(1)),
        _ if instruction.condition_code() != ConditionCode::None && instruction.op_count() == 2 => {
            let choice = |index, truth| {
                Some(operand(instruction, index, false)?.with(Operator::Multiply, holds(instruction, truth)))
            };
            choice(0, false)?.with(Operator::BitOr, choice(1, true)?)
        }
        mnemonic => operand(instruction, 0, false)?.with(operator(mnemonic)?, operand(instruction, 1, false)?),
    };
    let own = result.narrow(Integer { bytes: destination.size() as u8, signed: false });
    Some(match destination.size() {
        4 | 8 => own,
        bytes => {
            let rest = Term::from(Fetch::Register(register)).with(Operator::BitAnd, Term::Constant(!0 << (8 * bytes)));
            rest.with(Operator::BitOr, own)
        }
    })
}

/// 1 if the condition of a jump or move has this truth, and else 0.
pub fn holds(instruction: &Instruction, truth: bool) -> Term {
    use ConditionCode::{a, ae, b, be, e, g, ge, l, le, ne, no, np, ns, o, p, s};
    let flag = |bit| Term::from(Fetch::Register(FLAGS)).with(Operator::ShiftRight, Term::Constant(bit));
    let (condition, [carry, parity, zero, sign, overflow]) = (instruction.condition_code(), [0, 2, 6, 7, 11].map(flag));
    let tested = match condition {
        o | no => overflow,
        b | ae => carry,
        e | ne => zero,
        be | a => carry.with(Operator::BitOr, zero),
        s | ns => sign,
        p | np => parity,
        l | ge => sign.with(Operator::BitXor, overflow),
        le | g => sign.with(Operator::BitXor, overflow).with(Operator::BitOr, zero),
        ConditionCode::None => Term::Constant(1),
    };
    let wanted = truth != matches!(condition, no | ae | ne | a | ns | np | ge | g);
    tested.with(Operator::BitAnd, Term::Constant(1)).with(Operator::Equal, Term::Constant(wanted.into()))
}

fn operator(mnemonic: Mnemonic) -> Option<Operator> {
    Some(match mnemonic {
        Mnemonic::Add => Operator::Add,
        Mnemonic::Sub => Operator::Subtract,
        Mnemonic::And => Operator::BitAnd,
        Mnemonic::Or => Operator::BitOr,
        Mnemonic::Xor => Operator::BitXor,
        _ => return None,
    })
}

fn is_high_byte(register: Register) -> bool {
    matches!(register, Register::AH | Register::BH | Register::CH | Register::DH)
}

fn read(register: Register, signed: bool) -> Option<Term> {
    let number = registers::number(register).filter(|_| !is_high_byte(register))?;
    Some(Term::from(Fetch::Register(number)).narrow(Integer { bytes: register.size() as u8, signed }))
}

fn operand(instruction: &Instruction, index: u32, signed: bool) -> Option<Term> {
    match instruction.op_kind(index) {
        OpKind::Register => read(instruction.op_register(index), signed),
        OpKind::Memory => {
            let bytes = instruction.memory_size().size() as u8;
            Some(Term::Load(Box::new(address(instruction)?), Integer { bytes, signed }))
        }
        _ => instruction.try_immediate(index).ok().map(Term::Constant),
    }
}

fn address(instruction: &Instruction) -> Option<Term> {
    if instruction.segment_prefix() != Register::None {
        return None;
    } else if instruction.is_ip_rel_memory_operand() {
        return Some(Term::Address(instruction.ip_rel_memory_address()));
    }
    let parts = [(instruction.memory_base(), 1), (instruction.memory_index(), instruction.memory_index_scale())];
    let mut parts = parts.into_iter().filter(|&(register, _)| register != Register::None);
    parts.try_fold(Term::Constant(instruction.memory_displacement64()), |sum, (register, scale)| {
        Some(read(register, false)?.with(Operator::Multiply, Term::Constant(scale.into())).with(Operator::Add, sum))
    })
}
