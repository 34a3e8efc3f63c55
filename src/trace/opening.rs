//! Finds where the records of a trace start, past any title, and which format they have.

use bumpalo::Bump;

use super::csv::{self, Table};
use super::lines::Cursor;
use super::names::Names;
use super::{Fault, Format};

/// A header or a declared event is looked for in this many rows. Without either, the trace is CSV with no header.
const MOST_ROWS: usize = 1000;

/// Moves the cursor to the first record. Returns `None` if that depends on lines yet to come.
pub fn find_format(cursor: &mut Cursor, names: &mut Names, may_wait: bool) -> Result<Option<Format>, Fault> {
    let (arena, mut fields) = (Bump::new(), Vec::new());
    let mut announced = None;
    // The first row that is a record of an undeclared event, unless a header follows.
    let mut first_record = None;
    while let Some((_, next_line)) = cursor.whole_line().filter(|(line, _)| line.is_empty()) {
        *cursor = next_line;
    }
    let mut here = *cursor;
    for _ in 0..MOST_ROWS {
        let Some((line, next_line)) = here.whole_line() else {
            if may_wait {
                return Ok(None);
            }
            break;
        };
        let line = line.trim_ascii();
        if line.starts_with('{') && line != "{" {
            *cursor = here;
            if names.spec.counts_ticks {
                let help = "JSON Lines have seconds under `time`; give the file a name without `.timed.`";
                return Err(Fault::new("a `.timed.` log must be CSV".into(), help));
            }
            return Ok(Some(Format::JsonLines));
        } else if matches!(line, "{" | "[") || line.strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('{'))
        {
            *cursor = here;
            return Err(Fault::NotOneObjectALine);
        } else if let Some(separator) = announcement(line) {
            (announced, here) = (Some(separator), next_line);
            continue;
        } else if names.spec.is_qtl() {
            *cursor = here;
            return Ok(Some(Format::Csv(Table::of_dejavu(announced.unwrap_or(b','), names)?)));
        }

        let separator = announced.or_else(|| csv::first_separator(here)).unwrap_or(b',');
        let after = match csv::split(here, separator, &mut fields, &arena) {
            Ok(Some(after)) if csv::is_header(&fields, names) => {
                *cursor = here;
                let table = Table::with_header(separator, &fields, names.spec)?;
                *cursor = after;
                return Ok(Some(Format::Csv(table)));
            }
            Ok(None) if may_wait => return Ok(None),
            other => other.ok().flatten(),
        };
        let name = fields.first().copied().unwrap_or_default();
        if names.is_declared(name) || is_word(name) || names.resembled(name).is_some() {
            first_record.get_or_insert(here);
        }
        if names.is_declared(name) {
            break;
        }
        here = after.unwrap_or(next_line);
    }
    // With no name at all, the rows are still counted, so that the report can show what they start with.
    *cursor = first_record.unwrap_or(*cursor);
    Ok(Some(Format::Csv(Table::without_header(announced.unwrap_or(b',')))))
}

/// The separator of Excel's `sep=;` line.
fn announcement(line: &str) -> Option<u8> {
    match line.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', rest @ ..] => match rest {
            // It has been trimmed.
            [] => Some(b'\t'),
            [separator, ..] => Some(*separator).filter(|&it| it.is_ascii_punctuation() && it != b'"'),
        },
        _ => None,
    }
}

/// Whether it could name an event, as a title of several words or a `# comment` could not.
fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.ends_with(|last: char| last.is_alphanumeric() || last == '_')
        && !text.contains(char::is_whitespace)
}
