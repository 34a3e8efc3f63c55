//! Finds the `syscall` instructions of a module.

use abi::call::syscall::{BRACKETED, EXIT};
use iced_x86::Code;

use super::landings::Landings;
use super::listing::{Disassembly, ends_flow};

/// How far before a system call its number may be loaded.
const LOOK_BACK: usize = 160;
const MUNMAP: u32 = 11;
const NUMBERS: u32 = 1024;

pub fn is_lifecycle(number: u64) -> bool {
    BRACKETED.into_iter().chain([EXIT]).any(|wanted| u64::from(wanted) == number)
}

impl Disassembly<'_> {
    /// Those that follow a mention of a number that the runtime follows, and those of the function `any`.
    /// A C library has hundreds of others, whose functions are not worth decoding.
    pub fn lifecycle_system_calls(&self, any: Option<u64>) -> Vec<u64> {
        let any = any.and_then(|entry| self.text.region(entry)).unwrap_or_default();
        let mut all =
            self.system_calls_after(|address, before| any.contains(&address) || loads_number(before, is_lifecycle));
        all.retain(|&at| self.around(at).is_some_and(|listing| listing.is_sound() || self.text.is_described(at)));
        all
    }

    /// Those that may have a number.
    pub fn system_calls_of(&self, wanted: u32) -> Vec<u64> {
        let mut all = self.system_calls_after(|_, before| loads_number(before, |number| number == wanted.into()));
        all.retain(|&at| [None, Some(wanted)].iter().any(|&number| self.system_calls().contains(&(at, number))));
        all
    }

    /// All that have a stack, each with its number if that is always the same.
    pub fn system_calls(&self) -> &[(u64, Option<u32>)] {
        self.system_calls.get_or_init(|| self.find_system_calls())
    }

    fn find_system_calls(&self) -> Vec<(u64, Option<u32>)> {
        let all: Vec<_> = self.system_calls_after(|_, _| true).into_iter().filter_map(|at| self.find(at)).collect();
        let landings = Landings::of_all(self, all.iter().map(|(listing, _)| listing.clone()));
        let numbered = all.iter().filter_map(|(listing, index)| {
            let at = listing.instructions[*index].ip();
            let number = landings[&listing.region.start].constant_rax(*index).map(|number| number as u32);
            // A patch would ruin a table that has these bytes, so it takes two signs that this is code.
            let (is_sound, is_numbered) = (listing.is_sound(), number.is_some_and(|number| number < NUMBERS));
            let is_straight = || !listing.instructions[..*index].iter().any(ends_flow);
            let is_described =
                || self.text.is_described(at) || is_straight() && self.text.is_described(listing.region.start);
            let is_code = is_sound && is_numbered || (is_sound || is_numbered) && is_described();
            is_code.then_some((at, number))
        });
        let mut numbered: Vec<_> = numbered.collect();
        // A thread of musl's unmaps its own stack and exits.
        let is_last_act = |pair: &[(u64, Option<u32>)]| matches!(*pair, [(unmaps, Some(MUNMAP)), (exits, Some(EXIT))] if exits - unmaps < 16);
        if let Some(first) = numbered.windows(2).position(is_last_act) {
            numbered.drain(first..first + 2);
        }
        numbered
    }

    /// The instruction to which a system call returns, if its function has one.
    pub fn after_system_call(&self, address: u64) -> Option<u64> {
        let (listing, index) = self.find(address)?;
        listing.instructions.get(index + 1).map(|next| next.ip())
    }

    /// Those that `is_likely` accepts, given the address and the bytes before it.
    fn system_calls_after(&self, is_likely: impl Fn(u64, &[u8]) -> bool) -> Vec<u64> {
        let mut found = Vec::new();
        for segment in &self.segments {
            let bytes = self.text.bytes_from(segment.start);
            for offset in memchr::memmem::find_iter(bytes, b"\x0f\x05") {
                let (address, before) =
                    (segment.start + offset as u64, &bytes[offset.saturating_sub(LOOK_BACK)..offset]);
                let decoded = is_likely(address, before).then(|| self.find(address)).flatten();
                if decoded.is_some_and(|(listing, index)| listing.instructions[index].code() == Code::Syscall) {
                    found.push(address);
                }
            }
        }
        found
    }
}

/// Whether the bytes look like a move of a wanted number to `al` or to any wider register.
fn loads_number(bytes: &[u8], is_wanted: impl Fn(u64) -> bool) -> bool {
    (0..bytes.len()).any(|start| match bytes[start..] {
        [0xb0, number, ..] => is_wanted(number.into()),
        [0xb8..=0xc7, low, high, 0, 0, ..] => is_wanted(u16::from_le_bytes([low, high]).into()),
        _ => false,
    })
}
