//! All that the eBPF back end knows of x86-64.

mod effects;
mod placement;
pub mod registers;

use iced_x86::{Decoder, DecoderOptions, EncodingKind, FlowControl, Instruction, Mnemonic, OpKind, Register};
pub use placement::place;

use crate::Term;

/// How a probe sees its site from the instruction that it is on.
#[derive(Clone, Default)]
pub struct View {
    /// The registers that differ at the site, by their numbers in DWARF, in terms of those at the probe.
    pub registers: Vec<(u16, Term)>,
    /// The probe leads to the site only if this holds.
    pub condition: Option<Term>,
}

/// Whether the kernel can run an instruction in the place of a uprobe, and the program cannot tell.
fn is_probeable(instruction: &Instruction, bytes: &[u8]) -> bool {
    const OPERAND_SIZE: u8 = 0x66;
    let has_plain_segment = matches!(instruction.segment_prefix(), Register::None | Register::FS | Register::GS);
    let has_odd_prefix = instruction.has_lock_prefix() || !has_plain_segment;
    let is_odd_branch = bytes.first() == Some(&OPERAND_SIZE)
        && (instruction.flow_control() != FlowControl::Next || instruction.mnemonic() == Mnemonic::Nop);
    // Some kernels mistake a VEX instruction for the branch that has its last byte.
    let is_plain = instruction.encoding() == EncodingKind::Legacy && !instruction.is_invalid();
    let enters_kernel = matches!(instruction.flow_control(), FlowControl::Interrupt | FlowControl::Exception)
        || matches!(instruction.mnemonic(), Mnemonic::Syscall | Mnemonic::Sysenter | Mnemonic::Hlt);
    let minds_stepping = instruction.is_string_instruction()
        || matches!(instruction.mnemonic(), Mnemonic::Pushfq | Mnemonic::Popfq | Mnemonic::Xbegin);
    is_plain && !(has_odd_prefix || is_odd_branch || enters_kernel || minds_stepping)
}

/// Whether the kernel does its work itself. Any other takes a second trap, which costs several times as much.
fn is_emulated(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Mnemonic::Push => instruction.op0_kind() == OpKind::Register && instruction.op0_register().is_gpr64(),
        Mnemonic::Nop => instruction.len() == 1,
        Mnemonic::Jmp | Mnemonic::Call => instruction.op0_kind() == OpKind::NearBranch64,
        _ => instruction.is_jcc_short_or_near(),
    }
}

fn decode(bytes: &[u8], address: u64) -> impl Iterator<Item = Instruction> {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter()
}

/// Whether the instruction that some bytes start with can have a uprobe.
pub fn takes_uprobe(bytes: &[u8]) -> bool {
    decode(bytes, 0).next().is_some_and(|instruction| is_probeable(&instruction, bytes))
}

/// Whether a uprobe there is emulated.
pub fn takes_one_trap(bytes: &[u8]) -> bool {
    decode(bytes, 0).next().is_some_and(|instruction| is_emulated(&instruction))
}

/// As [`ProcessState::errno`](super::ProcessState::errno), from the code of `__errno_location` at an address.
pub fn errno_place(bytes: &[u8], address: u64) -> [u64; 2] {
    const MOST_INSTRUCTIONS: usize = 12;
    let (mut offset, mut slot) = (0_u64, 0);
    for instruction in decode(bytes, address).take(MOST_INSTRUCTIONS).take_while(|it| it.mnemonic() != Mnemonic::Ret) {
        match instruction.op1_kind() {
            _ if instruction.op_count() != 2 || instruction.op0_register() == Register::RSP => {}
            OpKind::Memory if instruction.is_ip_rel_memory_operand() => slot = instruction.ip_rel_memory_address(),
            OpKind::Memory => offset = offset.wrapping_add(instruction.memory_displacement64()),
            _ => offset = offset.wrapping_add(instruction.try_immediate(1).unwrap_or(0)),
        }
    }
    [offset, slot]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errno_is_found_in_each_c_library() {
        let shared_glibc = b"\x48\x8b\x05\xf9\x0f\0\0\x64\x48\x03\x04\x25\0\0\0\0\xc3";
        let static_glibc = b"\x48\xc7\xc0\xc0\xff\xff\xff\x64\x48\x03\x04\x25\0\0\0\0\xc3";
        let musl = b"\x64\x48\x8b\x04\x25\0\0\0\0\x48\x83\xc0\x34\xc3";
        let places = [&shared_glibc[..], static_glibc, musl].map(|bytes| errno_place(bytes, 0x1000));
        assert_eq!(places, [[0, 0x2000], [-64_i64 as u64, 0], [0x34, 0]]);
    }

    #[test]
    fn what_the_kernel_refuses_or_gets_wrong_takes_no_uprobe() {
        let (locked, system_call, vector, wide_nop) = (b"\xf0\xff\x0f", b"\x0f\x05", b"\xc5\xf9\x6e\xfe", b"\x66\x90");
        assert_eq!([&locked[..], system_call, vector, wide_nop].map(takes_uprobe), [false; 4]);
        assert_eq!([&b"\xc3"[..], b"\x55", b"\x64\x8b\x00"].map(takes_uprobe), [true; 3]);
    }
}
