//! The code of [gates](abi::budget). A thread finds its own view of them through GS.

use iced_x86::Register::{self, ECX, RCX, RSI, RSP};
use iced_x86::{Code, Instruction, MemoryOperand};

use super::assembler::{Assembler, Label, at};
use super::frame::{self, Frame, RED_ZONE};
use crate::Gate;
use crate::inline::Image;

/// The bytes that say whether it is closed, and how often it has been passed.
fn bytes_of(gate: &Gate) -> [MemoryOperand; 2] {
    let offsets = Image::get().code_of("gate_offsets").as_chunks().0;
    let offset = |index: usize| i64::from(u32::from_le_bytes(offsets[index])) + gate.number as i64;
    [0, 1].map(|index| MemoryOperand::new(Register::None, Register::None, 1, offset(index), 8, false, Register::GS))
}

/// Goes to `skip` if it is closed, and else counts. It changes the flags. `frame` is `None` inside one.
pub fn pass(code: &mut Assembler, gate: Option<&Gate>, skip: Label, frame: Option<Frame>) {
    let Some(gate) = gate else { return };
    let ([closed, passes], counted) = (bytes_of(gate), code.label());
    code.add(Instruction::with2(Code::Cmp_rm8_imm8, closed, 0));
    code.branch(Code::Jne_rel32_64, skip);
    code.add(Instruction::with2(Code::Add_rm8_imm8, passes, 1));
    code.branch(Code::Jae_rel32_64, counted);
    let tally = |code: &mut Assembler| {
        code.load_constant(RSI, gate.number as u64);
        frame::call_runtime(code, "tally");
    };
    match frame {
        Some(frame) => frame.around(code, tally),
        None => tally(code),
    }
    code.bind(counted);
}

/// Goes to `skip` if it is closed, and leaves the flags and the red zone alone.
pub fn look(code: &mut Assembler, gate: Option<&Gate>, skip: Label) {
    let Some(gate) = gate else { return };
    let ([closed, _], is_open) = (bytes_of(gate), code.label());
    let restore = |code: &mut Assembler| {
        code.add(Instruction::with1(Code::Pop_r64, RCX));
        code.load_address(RSP, at(RSP, RED_ZONE));
    };
    code.load_address(RSP, at(RSP, -RED_ZONE));
    code.add(Instruction::with1(Code::Push_r64, RCX));
    code.add(Instruction::with2(Code::Movzx_r32_rm8, ECX, closed));
    code.branch(Code::Jrcxz_rel8_64, is_open);
    restore(code);
    code.jump(skip);
    code.bind(is_open);
    restore(code);
}
