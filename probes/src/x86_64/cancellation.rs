//! Finds the `syscall` of a C library's cancellation points.
//!
//! musl, and glibc from 2.41 on, test a flag and then make the call. Their handler for `pthread_cancel` acts only on a
//! thread that it finds between the two. One that it finds in a trampoline would sleep for good, so the `syscall` stays
//! in its place, and a trampoline that leads there tests the flag again.

use iced_x86::Register::{EAX, R11, RDI};
use iced_x86::{Code, Instruction, Mnemonic, OpKind};

use super::listing::{Listing, destination};

/// No library has more instructions from the test to the call.
const LONGEST: usize = 12;

impl Listing {
    /// If an instruction is that `syscall`: the bits of the flag, whose address is in `r11`, and where to go if one is set.
    pub fn cancellation_at(&self, index: usize) -> Option<(u32, u64)> {
        find(self.instructions.get(..=index)?)
    }
}

fn find(instructions: &[Instruction]) -> Option<(u32, u64)> {
    let (_, before) = instructions.split_last().filter(|(last, _)| last.code() == Code::Syscall)?;
    let moves = before.iter().rev().take(LONGEST).take_while(|it| it.mnemonic() == Mnemonic::Mov).count();
    let ([.., load, test, branch], [keep, rest @ ..]) = before.split_at(before.len() - moves) else { return None };
    let reads_flag = |it: &Instruction| it.memory_base() == RDI && it.memory_displacement64() == 0;
    let keeps_address = (keep.op0_register(), keep.op1_register()) == (R11, RDI)
        && rest.iter().all(|it| it.op0_register().full_register() != R11);
    let is_point = keeps_address
        && load.mnemonic() == Mnemonic::Mov
        && load.op0_register() == EAX
        && reads_flag(load)
        && branch.mnemonic() == Mnemonic::Jne;
    let bits = match test.code() {
        Code::Test_rm32_r32 if (test.op0_register(), test.op1_register()) == (EAX, EAX) => u32::MAX,
        Code::Test_rm8_imm8 if test.op0_kind() == OpKind::Memory && reads_flag(test) => test.immediate8().into(),
        _ => return None,
    };
    Some((bits, destination(branch).filter(|_| is_point)?))
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions};

    use super::*;

    #[test]
    fn a_flag_is_found_by_its_bits_while_its_address_is_kept() {
        let found = |bytes: &[u8]| find(&Vec::from_iter(Decoder::new(64, bytes, DecoderOptions::NONE)));
        // mov eax, [rdi]; test byte [rdi], 8; jne 0x40; mov r11, rdi; mov rax, rsi; syscall
        assert_eq!(found(b"\x8b\x07\xf6\x07\x08\x75\x39\x49\x89\xfb\x48\x89\xf0\x0f\x05"), Some((8, 0x40)));
        // The same, with mov r11, rsi before the call.
        assert_eq!(found(b"\x8b\x07\xf6\x07\x08\x75\x39\x49\x89\xfb\x49\x89\xf3\x0f\x05"), None);
    }
}
