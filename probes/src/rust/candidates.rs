//! Picks the functions that are worth decoding, by the bytes of a module's code.

use std::collections::BTreeSet;
use std::rc::Rc;

use iced_x86::{Decoder, DecoderOptions};

use super::names::{self, RustNames};
use crate::Obstacle;
use crate::x86_64::Disassembly;
use crate::x86_64::branches::mentions;
use crate::x86_64::listing::Listing;

const LOCK: u8 = 0xf0;
const XCHG: u8 = 0x87;
/// How far after an `xchg` its result may be compared.
const LOOK_AHEAD: usize = 32;
/// Decoded code and its probes take some forty times as much memory.
const MOST_CODE_BYTES: u64 = 16 << 20;

/// Those that seem to have an atomic instruction or to mention one of `called`, and the methods of locks.
pub fn functions(code: &Disassembly, names: &RustNames, called: &BTreeSet<u64>) -> Result<Vec<Rc<Listing>>, Obstacle> {
    let is_method = |path: &str| names::method_of(path).is_some() || path.contains("Guard as ");
    let mut hints: Vec<_> = names.addresses(is_method).collect();
    for segment in &code.segments {
        let (start, bytes) = (segment.start, code.text.bytes_from(segment.start));
        let atomic = memchr::memchr2_iter(LOCK, XCHG, bytes).filter(|&offset| is_atomic(&bytes[offset..]));
        hints.extend(atomic.map(|offset| start + offset as u64));
    }
    hints.extend(mentions(code, called));
    let regions = code.regions_around(hints);
    if regions.iter().map(|region| region.end.saturating_sub(region.start)).fold(0, u64::saturating_add)
        > MOST_CODE_BYTES
    {
        return Err(Obstacle::TooMuchCode);
    }
    Ok(regions.into_iter().filter_map(|region| code.around(region.start)).collect())
}

/// A `lock cmpxchg`, a `lock xadd`, a `lock dec` of four bytes, or an `xchg` whose result seems to be compared with 2.
fn is_atomic(bytes: &[u8]) -> bool {
    match bytes {
        [LOCK, 0x0f, 0xb0 | 0xb1 | 0xc1, ..] | [LOCK, 0x40..=0x4f, 0x0f, 0xb0 | 0xb1 | 0xc1, ..] => true,
        [LOCK, 0xff, modrm, ..] | [LOCK, 0x40..=0x47, 0xff, modrm, ..] => modrm & 0x38 == 8,
        [XCHG, ..0xc0, ..] => {
            let rest = &bytes[Decoder::new(64, bytes, DecoderOptions::NONE).decode().len()..];
            let mut near = rest.windows(3).take(LOOK_AHEAD);
            matches!(rest, [0xe9 | 0xeb, ..]) || near.any(|bytes| matches!(bytes, [0x83, 0xf8..=0xff, 2]))
        }
        _ => false,
    }
}
