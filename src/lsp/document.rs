//! The texts that the editor has open, and its way to name files and places.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use language::editing::{Buffers, Place, identity};
use lsp_types::{Location, Position, TextDocumentContentChangeEvent, TextDocumentItem, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    /// Where its imports are looked for, and what tells its language.
    pub path: PathBuf,
    /// Its lines end in `\n`, and a byte order mark is a space, so the parser keeps its offsets and the editor its positions.
    pub text: Arc<str>,
}

/// By URI.
#[derive(Clone)]
pub struct Documents(pub HashMap<String, Document>);

impl Document {
    pub fn open(TextDocumentItem { uri, language_id, version, text }: &TextDocumentItem) -> Self {
        let path = if uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file")) {
            OsString::from_vec(percent_decode_str(uri.path().as_str()).collect()).into()
        } else {
            // Such as `untitled:` or an old version of a file, which must not stand in for that file.
            let ending = if language_id == "qtl" { "qtl" } else { "rv" };
            format!("{}.{ending}", utf8_percent_encode(uri.as_str(), NON_ALPHANUMERIC)).into()
        };
        Self { uri: uri.clone(), version: *version, path, text: plain(text).into() }
    }

    pub fn edit(&mut self, change: &TextDocumentContentChangeEvent, version: i32) {
        let replaced = change.range.map(|range| [range.start, range.end].map(|position| offset(&self.text, position)));
        let [start, end] = replaced.unwrap_or([0, self.text.len()]);
        self.text = [&self.text[..start], &plain(&change.text), &self.text[end.max(start)..]].concat().into();
        self.version = version;
    }
}

fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.strip_prefix('\u{feff}').map(|rest| format!(" {rest}")).unwrap_or(text)
}

impl Documents {
    pub fn buffers(&self) -> Buffers {
        self.0.values().map(|document| (identity(&document.path), Arc::clone(&document.text))).collect()
    }

    /// `None` in a bundled spec. An open document has the URI that the editor gave it.
    pub fn location(&self, place: &Place) -> Option<Location> {
        let file = (!place.is_bundled()).then(|| identity(Path::new(place.file())))?;
        let open = self.0.values().find(|document| identity(&document.path) == file);
        let made = || format!("file://{}", utf8_percent_encode(file.to_str()?, ESCAPED)).parse().ok();
        Some(Location::new(open.map(|document| document.uri.clone()).or_else(made)?, range(place.text(), &place.range)))
    }
}

/// A position past the end of its line or of the text is at that end.
pub fn offset(text: &str, Position { line, character }: Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let mut units = 0;
    let is_reached = |next: char| {
        units += next.len_utf16();
        next == '\n' || units > character as usize
    };
    text[start..].find(is_reached).map_or(text.len(), |length| start + length)
}

/// Columns are in units of UTF-16.
pub fn range(text: &str, bytes: &Range<usize>) -> lsp_types::Range {
    let position = |offset: usize| {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Position::new(memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32, line.encode_utf16().count() as u32)
    };
    lsp_types::Range::new(position(bytes.start), position(bytes.end))
}
