//! Saves and restores all that the runtime may change. In between, `rbx` points at the saved [`Registers`].

use std::mem::offset_of;

use abi::call::Registers;
use iced_x86::Register::{AL, R8, R9, R10, R11, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, XMM0};
use iced_x86::{Code, Instruction, MemoryOperand, Register};

use super::assembler::{Assembler, Label, at};

/// Where the first integer arguments are.
pub const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];

/// In the order of [`Registers`].
const SAVED: [Register; 12] = [RAX, RDI, RSI, RDX, RCX, R8, R9, R10, R11, RBX, RBP, RSP];
const RED_ZONE: i64 = 128;
const FLAGS: i64 = size_of::<Registers>() as i64;
const VECTORS: i64 = FLAGS + 8;
const SIZE: i64 = VECTORS + 16 * 16 + RED_ZONE;

/// The program's value of a register.
pub fn saved(register: Register) -> MemoryOperand {
    at(RBX, 8 * SAVED.iter().position(|&saved| saved == register).expect("it is saved") as i64)
}

/// A value that passes from a function's entry to its return.
pub fn remembered(slot: usize) -> MemoryOperand {
    at(RBX, (offset_of!(Registers, remembered) + 8 * slot) as i64)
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
        let vectors = || (0..16).map(|index| (at(RBX, VECTORS + 16 * i64::from(index)), XMM0 + index));

        code.bind(frame.save);
        general().for_each(|(slot, register)| code.store(slot, register));
        code.load_address(RBX, at(RSP, 8));
        code.load_address(RAX, at(RBX, SIZE));
        code.store(saved(RSP), RAX);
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
