//! Tells, in linear time, whether `cpp_demangle` can parse a name without going back.
//!
//! Where a part fails, that crate tries to read it in other ways, at each level around it, which takes exponential
//! time. So this makes the choices that the crate makes first, quirks included, and refuses a name at the first
//! failure. It builds nothing. It must be compared with each new version of the crate.

mod expressions;
mod names;
mod types;

/// The crate gives up at this depth, and counts more levels than these.
const DEEPEST: u8 = 96;

/// Whether the crate can parse what follows `_Z`, but for a suffix such as `.cold`.
pub(crate) fn accepts(encoding: &[u8]) -> bool {
    let substitutions = Vec::with_capacity(64);
    let mut scan = Scan { rest: encoding, depth: 0, substitutions, in_conversion: false, looks_ahead: 0 };
    scan.encoding().is_some() && matches!(scan.rest, [] | [b'.', ..])
}

/// Through how many others a name is linked to its first component. The crate follows these without a limit.
type Links = u8;

struct Scan<'a> {
    rest: &'a [u8],
    depth: u8,
    /// What a back reference can name so far.
    substitutions: Vec<Links>,
    /// Whether this is in the type of an `operator T`.
    in_conversion: bool,
    looks_ahead: u8,
}

impl Scan<'_> {
    /// 0 at the end.
    fn peek(&self) -> u8 {
        self.rest.first().copied().unwrap_or(0)
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*taken)
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        self.rest = &self.rest[count..];
        self
    }

    fn eat(&mut self, text: &[u8]) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &[u8]) -> Option<&mut Self> {
        self.eat(text).then_some(self)
    }

    fn end(&mut self, text: &[u8]) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Any number of parts, and then `end`.
    fn until(&mut self, end: &[u8], part: fn(&mut Self) -> Option<()>) -> Option<()> {
        while !self.eat(end) {
            part(self)?;
        }
        Some(())
    }

    fn deeper<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth < DEEPEST)?;
        let found = part(self);
        self.depth -= 1;
        found
    }

    /// In capitals, and without a leading zero.
    fn number(&mut self, base: u32) -> Option<u64> {
        let digit = |byte: u8| char::from(byte).to_digit(base).filter(|_| !byte.is_ascii_lowercase());
        let mut number = i64::from(digit(self.peek())?);
        while let Some(next) = digit(self.skip(1).peek()) {
            number = Some(number).filter(|&it| it > 0)?.checked_mul(base.into())?.checked_add(next.into())?;
        }
        // The crate adds to some.
        (number < i64::MAX - 1).then_some(number as u64)
    }

    fn signed_number(&mut self) -> Option<&mut Self> {
        self.eat(b"n");
        self.number(10).map(|_| self)
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn ordinal(&mut self, base: u32) -> Option<u64> {
        let ordinal = if self.peek() == b'_' { 0 } else { self.number(base)? + 1 };
        self.eat(b"_").then_some(ordinal)
    }
}
