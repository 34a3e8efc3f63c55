//! Runs the Rust demangler within bounds, since a name may come from a damaged file.

use std::fmt::{self, Write};

/// Back references let a short name expand exponentially. Real ones have up to three pieces for each of their bytes.
const MOST_PIECES_PER_BYTE: usize = 64;
/// Between two pieces, the demangler may go through all of a name again, as it skips the path of an `impl`.
const MOST_BYTES_REREAD: usize = 1 << 27;

struct Bounded {
    text: String,
    pieces_left: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.pieces_left = self.pieces_left.checked_sub(1).ok_or(fmt::Error)?;
        self.text.write_str(piece)
    }
}

pub(crate) fn demangled(name: &[u8]) -> Option<String> {
    let pieces_left = match name {
        [b'_', b'R', ..] => (MOST_PIECES_PER_BYTE * name.len()).min(MOST_BYTES_REREAD / name.len()),
        // Only its hash tells Rust's older mangling, which has no back references, from C++'s.
        [b'_', b'Z', b'N', ..] if memchr::memmem::find(name, b"17h").is_some() => usize::MAX,
        _ => return None,
    };
    let parsed = rustc_demangle::try_demangle(str::from_utf8(name).ok()?).ok()?;
    let mut bounded = Bounded { text: String::with_capacity(name.len()), pieces_left };
    write!(bounded, "{parsed:#}").ok().map(|()| bounded.text)
}
