//! Places in text whose lines end with LF, CR or CRLF.

/// A byte-order mark. Files that were joined may each start with one.
pub const MARK: char = '\u{feff}';

/// The start of a line.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    /// Whole lines, each with its line break.
    pub text: &'t str,
    pub offset: usize,
    /// The line's number in the trace, from 1.
    pub line: u64,
}

impl<'t> Cursor<'t> {
    pub fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    pub fn is_at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    /// The line without its [`MARK`] and its break, and the start of the next.
    pub fn whole_line(self) -> Option<(&'t str, Self)> {
        let rest = self.rest();
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes())?;
        Some((rest[..length].trim_start_matches(MARK), self.after_break(self.offset + length)))
    }

    /// The start of the line that follows the break at this offset.
    #[inline]
    pub fn after_break(self, offset: usize) -> Self {
        let is_crlf = self.text.as_bytes()[offset..].starts_with(b"\r\n");
        Self { text: self.text, offset: offset + 1 + usize::from(is_crlf), line: self.line + 1 }
    }
}

/// How many line breaks there are.
pub fn count(text: &str) -> u64 {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}
