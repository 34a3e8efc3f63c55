//! Walks the stack of a thread that is asleep. `/proc` gives its stack pointer, but not its frame pointer.

use abi::record::MAX_FRAMES;
use abi::unwind::{Cursor, Rule};

use crate::Layout;
use crate::collect::unwind::rule_at;
use crate::procfs::{Memory, SystemCall};

/// No frame pointer has this value.
pub const UNKNOWN: u64 = u64::MAX;
/// How far above what its prologue allots the base of a frame is looked for.
const MOST_SEARCHED: usize = 16 << 10;
/// `push rbp; mov rbp, rsp`
const ENTER: &[u8] = b"\x55\x48\x89\xe5";

pub fn start(call: &SystemCall) -> Cursor {
    Cursor { pc: call.return_address.wrapping_sub(1), sp: call.stack_pointer, bp: UNKNOWN }
}

/// Innermost first.
pub fn frames(first: Cursor, layout: &Layout, memory: &Memory) -> Vec<Cursor> {
    let step = |&frame: &Cursor| {
        let rule = rule_at(layout, frame.pc);
        let is_lacking = frame.bp == UNKNOWN && matches!(rule, Rule::FromBp(..) | Rule::Realigned(_));
        let bp = if is_lacking { frame_base(frame, layout, memory)? } else { frame.bp };
        rule.step(Cursor { bp, ..frame }, |address| memory.read_number(address, 8).ok())
    };
    std::iter::successors(Some(first), step).take(MAX_FRAMES).collect()
}

/// The base lies just below a return address. Local variables may hold old ones, so the search starts beyond those.
fn frame_base(frame: Cursor, layout: &Layout, memory: &Memory) -> Option<u64> {
    let (loaded, address) = layout.locate(frame.pc)?;
    let start = frame.sp.checked_add(allotted(loaded.module.bytes_from(loaded.module.code_region(address)?.start)))?;
    let words = memory.read_up_to(start.checked_add(8)?, MOST_SEARCHED);
    let place = words.as_chunks().0.iter().position(|&word| follows_call(u64::from_le_bytes(word), layout))?;
    Some(start + 8 * place as u64)
}

/// At least how many bytes a function that starts with this code puts below its base.
fn allotted(code: &[u8]) -> u64 {
    let Some(entry) = code.windows(ENTER.len()).take(16).position(|bytes| bytes == ENTER) else { return 0 };
    let (mut code, mut bytes) = (&code[entry + ENTER.len()..], 0);
    loop {
        match *code {
            // `push`, and then `sub rsp` in its two sizes.
            [0x50..=0x57, ref rest @ ..] | [0x41, 0x50..=0x57, ref rest @ ..] => (code, bytes) = (rest, bytes + 8),
            [0x48, 0x83, 0xec, size @ ..0x80, ..] => return bytes + u64::from(size),
            [0x48, 0x81, 0xec, a, b, c, d, ..] => return bytes + u64::from(u32::from_le_bytes([a, b, c, d])),
            _ => return bytes,
        }
    }
}

/// Whether an address is in a function, after what looks like a direct or an indirect call.
fn follows_call(address: u64, layout: &Layout) -> bool {
    const LONGEST: usize = 7;
    let Some((loaded, start)) = layout.locate(address.wrapping_sub(LONGEST as u64)) else { return false };
    let Some(code) = loaded.module.bytes_from(start).first_chunk::<LONGEST>() else { return false };
    let is_indirect = code.windows(2).any(|bytes| bytes[0] == 0xff && bytes[1] >> 3 & 7 == 2);
    (code[LONGEST - 5] == 0xe8 || is_indirect)
        && loaded.module.has_function_at(symbols::Address(start.0 + LONGEST as u64 - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prologue_says_how_large_its_frame_is_at_least() {
        assert_eq!(allotted(b"\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x41\x54\x53\x48\x83\xec\x18"), 40);
        assert_eq!(allotted(b"\x55\x48\x89\xe5\x48\x81\xec\x00\x10\x00\x00"), 4096);
        assert_eq!(allotted(b"\x55\x48\x89"), 0);
    }
}
