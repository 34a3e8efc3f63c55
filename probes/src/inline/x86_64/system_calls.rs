//! Finds the system calls that may start or end a thread or a program.

use abi::call::syscall::{BRACKETED, EXIT};
use iced_x86::Code;

use super::listing::Disassembly;

/// How far before a system call its number may be loaded.
const LOOK_BACK: usize = 160;

pub fn is_lifecycle(number: u64) -> bool {
    BRACKETED.into_iter().chain([EXIT]).any(|wanted| u64::from(wanted) == number)
}

impl Disassembly<'_> {
    /// The `syscall` instructions that follow a mention of such a number, and those of the function `any`.
    /// A C library has hundreds of others, whose functions are not worth decoding.
    pub fn lifecycle_system_calls(&self, any: Option<u64>) -> Vec<u64> {
        let any = any.and_then(|entry| self.text.region(entry)).unwrap_or_default();
        let mut found = Vec::new();
        for segment in &self.segments {
            let bytes = self.text.bytes_from(segment.start);
            for offset in memchr::memmem::find_iter(bytes, b"\x0f\x05") {
                let address = segment.start + offset as u64;
                let is_likely =
                    any.contains(&address) || loads_number(&bytes[offset.saturating_sub(LOOK_BACK)..offset]);
                let decoded = is_likely.then(|| self.find(address)).flatten();
                if decoded.is_some_and(|(listing, index)| listing.instructions[index].code() == Code::Syscall) {
                    found.push(address);
                }
            }
        }
        found
    }
}

/// Whether the bytes look like a move of such a number to `al` or to any wider register.
fn loads_number(bytes: &[u8]) -> bool {
    (0..bytes.len()).any(|start| match bytes[start..] {
        [0xb0, number, ..] => is_lifecycle(number.into()),
        [0xb8..=0xc7, low, high, 0, 0, ..] => is_lifecycle(u16::from_le_bytes([low, high]).into()),
        _ => false,
    })
}
