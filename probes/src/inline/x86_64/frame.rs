//! Saves and restores all that the runtime may change. In between, `rbx` points at the saved [`Registers`].

use std::mem::offset_of;
use std::sync::LazyLock;

use abi::call::Registers;
use iced_x86::Register::{AL, R8, R9, R10, R11, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, XMM0};
use iced_x86::{Code, Decoder, DecoderOptions, Instruction, MemoryOperand, Register};

use super::assembler::{Assembler, Label, at};
use crate::inline::Image;

/// Where the first integer arguments are.
pub const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];

/// In the order of [`Registers`].
const SAVED: [Register; 12] = [RAX, RDI, RSI, RDX, RCX, R8, R9, R10, R11, RBX, RBP, RSP];
pub const RED_ZONE: i64 = 128;
const FLAGS: i64 = size_of::<Registers>() as i64;
const RESUMPTION: i64 = FLAGS + 8;
const VECTORS: i64 = RESUMPTION + 8;
const SIZE: i64 = VECTORS + 16 * 16 + RED_ZONE;

/// How many vector registers the runtime uses. The vDSO and `__errno_location`, which it calls, use none.
static USED_VECTORS: LazyLock<u32> = LazyLock::new(|| {
    let instructions = Decoder::new(64, Image::get().text(), DecoderOptions::NONE).into_iter();
    let registers = instructions.flat_map(|instruction| [0, 1, 2].map(|operand| instruction.op_register(operand)));
    registers.filter(|register| register.is_vector_register()).map(|it| it.number() as u32 + 1).max().unwrap_or(0)
});

/// Where a register that the runtime may change is saved.
fn saved(register: Register) -> Option<MemoryOperand> {
    let general = SAVED.iter().position(|&saved| saved == register).map(|index| 8 * index as i64);
    let is_saved_vector = register.is_xmm() && (register.number() as u32) < *USED_VECTORS;
    general.or(is_saved_vector.then(|| VECTORS + 16 * register.number() as i64)).map(|offset| at(RBX, offset))
}

fn saved_stack() -> MemoryOperand {
    at(RBX, offset_of!(Registers, rsp) as i64)
}

/// Loads the program's value of a register, or of its low half, into `rax`.
pub fn load_saved(code: &mut Assembler, register: Register) {
    match saved(register) {
        Some(slot) => code.load(RAX, slot),
        None if register.is_xmm() => code.add(Instruction::with2(Code::Movq_rm64_xmm, RAX, register)),
        None => code.copy(RAX, register),
    }
}

/// Loads the low byte of the program's flags into `rax`.
pub fn load_low_flags(code: &mut Assembler) {
    code.add(Instruction::with2(Code::Movzx_r32_rm8, Register::EAX, at(RBX, FLAGS + 1)));
}

/// Has the steps that follow see another stack pointer. The real one is still restored.
pub fn move_saved_stack(code: &mut Assembler, by: i32) {
    code.add(Instruction::with2(Code::Add_rm64_imm32, saved_stack(), by));
}

/// A word of the stack as it was when the frame was made.
pub fn above(index: i64) -> MemoryOperand {
    at(RBX, SIZE + 8 * index)
}

/// Where the code for a departed call's return goes next.
pub fn resumption() -> MemoryOperand {
    at(RBX, RESUMPTION)
}

/// A value that passes from a function's entry to its return.
pub fn remembered(slot: usize) -> MemoryOperand {
    at(RBX, (offset_of!(Registers, remembered) + 8 * slot) as i64)
}

/// The events that a probe has sent, if it may wait for a verdict.
pub fn group() -> MemoryOperand {
    at(RBX, offset_of!(Registers, group) as i64)
}

/// The two subroutines, which all of a module's probes share.
#[derive(Clone, Copy)]
pub struct Frame {
    save: Label,
    restore: Label,
}

impl Frame {
    pub fn define(code: &mut Assembler) -> Self {
        let frame = Self { save: code.label(), restore: code.label() };
        let general = || (8..).step_by(8).map(|offset| at(RSP, offset)).zip(SAVED).take(SAVED.len() - 1);
        let vectors = || (0..*USED_VECTORS).map(|index| (at(RBX, VECTORS + 16 * i64::from(index)), XMM0 + index));

        code.bind(frame.save);
        general().for_each(|(slot, register)| code.store(slot, register));
        code.load_address(RBX, at(RSP, 8));
        code.load_address(RAX, at(RBX, SIZE));
        code.store(saved_stack(), RAX);
        // Many times quicker than `pushf` and `popf`.
        code.bare(Code::Lahf);
        code.add(Instruction::with1(Code::Seto_rm8, AL));
        code.store(at(RBX, FLAGS), RAX);
        vectors().for_each(|(slot, register)| code.add(Instruction::with2(Code::Movups_xmmm128_xmm, slot, register)));
        code.bare(Code::Retnq);

        code.bind(frame.restore);
        vectors().for_each(|(slot, register)| code.add(Instruction::with2(Code::Movups_xmm_xmmm128, register, slot)));
        code.load(RAX, at(RBX, FLAGS));
        code.add(Instruction::with2(Code::Add_AL_imm8, AL, 0x7f));
        code.bare(Code::Sahf);
        general().for_each(|(slot, register)| code.load(register, slot));
        code.bare(Code::Retnq);
        frame
    }

    /// Adds what `inside` adds, with the program's state saved and the stack aligned for calls.
    pub fn around(self, code: &mut Assembler, inside: impl FnOnce(&mut Assembler)) {
        code.load_address(RSP, at(RSP, -SIZE));
        code.branch(Code::Call_rel32_64, self.save);
        reset_stack(code);
        inside(code);
        self.leave(code);
    }

    /// Restores the program's state, from inside a frame.
    pub fn leave(self, code: &mut Assembler) {
        code.copy(RSP, RBX);
        code.branch(Code::Call_rel32_64, self.restore);
        code.load_address(RSP, at(RSP, SIZE));
    }
}

/// Drops whatever was pushed inside the frame.
pub fn reset_stack(code: &mut Assembler) {
    code.copy(RSP, RBX);
    code.add(Instruction::with2(Code::And_rm64_imm8, RSP, -16));
}

/// Calls the runtime with the saved registers as the first argument.
pub fn call_runtime(code: &mut Assembler, routine: &str) {
    code.copy(RDI, RBX);
    code.load_routine(RAX, routine);
    code.add(Instruction::with1(Code::Call_rm64, RAX));
}

/// Goes to `otherwise` if the routine that was just called returned false.
pub fn require_true(code: &mut Assembler, otherwise: Label) {
    code.add(Instruction::with2(Code::Test_rm8_r8, AL, AL));
    code.branch(Code::Je_rel32_64, otherwise);
}
