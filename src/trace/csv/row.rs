//! Splits a row of CSV into its fields.

use bumpalo::Bump;
use wide::u8x32;

use crate::trace::Fault;
use crate::trace::lines::{self, Cursor};

/// What may separate fields without a `sep=` line.
pub const SEPARATORS: [u8; 4] = *b",;\t|";

const WINDOW: usize = 32;

/// Puts the fields of a row, without their quotes and the blanks around them, in `fields`.
///
/// Returns the start of the next row, or `None` if the text ends inside quotes. The text must not be at its end.
#[inline(always)]
pub fn split<'t: 'f, 'f>(
    mut row: Cursor<'t>,
    separator: u8,
    fields: &mut Vec<&'f str>,
    arena: &'f Bump,
) -> Result<Option<Cursor<'t>>, Fault> {
    let (text, bytes) = (row.text, row.text.as_bytes());
    let mut start = row.offset;
    let mut ends = Ends::from(start, bytes, separator);
    fields.clear();
    loop {
        let mut end = ends.next();
        let mut field = &text[start..end];
        // Blanks and quotes come before nearly all else in ASCII. With a sign, so does a byte-order mark.
        if bytes[start].cast_signed() <= b'"'.cast_signed() || field.as_bytes().last().is_some_and(|&last| last <= b' ')
        {
            if fields.is_empty() {
                field = field.trim_start_matches(lines::MARK);
            }
            let unindented = field.trim_ascii_start();
            if unindented.starts_with('"') {
                let inside = end - unindented.len() + 1;
                let Some(quoted) = Quoted::read(&text[inside..], arena) else { return Ok(None) };
                ends = Ends::from(inside + quoted.length, bytes, separator);
                end = ends.next();
                if !bytes[inside + quoted.length..end].trim_ascii().is_empty() {
                    return Err(Fault::TextAfterQuote);
                }
                (field, row.line) = (quoted.value, row.line + quoted.line_breaks);
            } else {
                field = unindented.trim_ascii_end();
            }
        }
        fields.push(field);
        if bytes[end] != separator {
            return Ok(Some(row.after_break(end)));
        }
        start = end + 1;
    }
}

/// What follows the first field of a row, if that has none of the [`SEPARATORS`] in it.
pub fn first_separator(row: Cursor) -> Option<u8> {
    let (line, _) = row.whole_line()?;
    let line = line.trim_ascii_start();
    let after_quotes =
        line.strip_prefix('"').and_then(|inside| inside.split_once('"')).map_or(line, |(_, after)| after);
    let from_it = &after_quotes.as_bytes()[after_quotes.bytes().position(|byte| SEPARATORS.contains(&byte))?..];
    // A tab before another separator only aligns it.
    from_it.trim_ascii_start().first().filter(|next| SEPARATORS.contains(next)).or(from_it.first()).copied()
}

/// The offsets of separators and line breaks. Most rows are found with one comparison of a window, and no loop.
struct Ends<'t> {
    bytes: &'t [u8],
    separator: u8,
    window: usize,
    /// A bit for each that is left in the window.
    marks: u32,
}

impl<'t> Ends<'t> {
    #[inline(always)]
    fn from(window: usize, bytes: &'t [u8], separator: u8) -> Self {
        let rest = &bytes[window..];
        let marks = rest.first_chunk().map_or_else(|| last_marks(rest, separator), |window| marks(window, separator));
        Self { bytes, separator, window, marks }
    }

    /// There always is one, since the text ends with a line break.
    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.marks == 0 {
            *self = Self::from(self.window + WINDOW, self.bytes, self.separator);
        }
        let offset = self.window + self.marks.trailing_zeros() as usize;
        self.marks &= self.marks - 1;
        offset
    }
}

#[inline(always)]
fn marks(window: &[u8; WINDOW], separator: u8) -> u32 {
    let is = |byte| u8x32::from_array(*window).simd_eq(u8x32::splat(byte));
    (is(separator) | is(b'\n') | is(b'\r')).to_bitmask()
}

#[cold]
fn last_marks(rest: &[u8], separator: u8) -> u32 {
    marks(&std::array::from_fn(|index| rest.get(index).copied().unwrap_or_default()), separator)
}

struct Quoted<'t> {
    value: &'t str,
    /// In bytes, with the closing quote.
    length: usize,
    line_breaks: u64,
}

impl<'t> Quoted<'t> {
    /// From just after the opening quote.
    fn read(text: &'t str, arena: &'t Bump) -> Option<Self> {
        let (bytes, mut end, mut is_plain) = (text.as_bytes(), 0, true);
        loop {
            end += memchr::memchr3(b'"', b'\n', b'\r', &bytes[end..])?;
            end += match bytes[end..] {
                [b'"', b'"', ..] => 2,
                [b'"', ..] => break,
                _ => 1,
            };
            is_plain = false;
        }
        let written = &text[..end];
        if is_plain {
            return Some(Self { value: written, length: end + 1, line_breaks: 0 });
        }
        let value = arena.alloc_str(&written.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n"));
        Some(Self { value, length: end + 1, line_breaks: lines::count(written) })
    }
}
