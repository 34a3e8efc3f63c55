//! Reads the lock traces of the RAPID analyser: a line such as `T1|acq(L0)|7` for each event.

use std::io::Read;

use foldhash::HashMap;

use super::error::excerpt;
use super::lines::Cursor;
use super::{BadRecord, Fault, input};
use crate::memory;

/// A title or a header may take up this many lines.
const MOST_TITLES: u64 = 20;
/// What the tables of names need for each, to grow.
const GROWTH_BYTES: u64 = 64;
/// What may stand between the fields, or around them.
const PUNCTUATION: [char; 6] = ['|', ',', ';', '\t', ' ', '"'];

/// An event that bears on locks. Threads, locks and locations are numbers in their [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub line: u64,
    pub thread: u32,
    pub act: Act,
    pub location: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    Request(u32),
    Acquire(u32),
    Release(u32),
    Fork(u32),
    Join(u32),
}

/// Numbers texts in the order in which they come.
#[derive(Default)]
pub struct Names {
    numbers: HashMap<Box<str>, u32>,
    texts: Vec<Box<str>>,
}

impl Names {
    fn number(&mut self, text: &str) -> u32 {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            self.texts.push(text.into());
            *self.numbers.entry(text.into()).or_insert(self.texts.len() as u32 - 1)
        })
    }

    pub fn text(&self, number: u64) -> &str {
        &self.texts[number as usize]
    }

    pub fn count(&self) -> u64 {
        self.texts.len() as u64
    }
}

/// What has been read of a trace.
#[derive(Default)]
pub struct LockTrace {
    pub threads: Names,
    pub locks: Names,
    pub locations: Names,
    /// Of any kind. With none, the text is not such a trace.
    pub events: u64,
    /// Whether the rest is unread, since its names would pass the limit on memory.
    pub is_cut_short: bool,
}

impl LockTrace {
    /// Gives each operation to `judge`, and stops at a bad line.
    pub fn read(
        &mut self,
        source: impl Read + Send + 'static,
        mut judge: impl FnMut(Operation),
    ) -> Result<(), BadRecord> {
        let mut line = 1;
        for chunk in input::chunks(source) {
            let names = self.threads.count() + self.locks.count() + self.locations.count();
            self.is_cut_short = memory::spare() < (names * GROWTH_BYTES) as isize;
            if self.is_cut_short {
                break;
            }
            self.read_chunk(chunk, &mut line, &mut judge)?;
        }
        Ok(())
    }

    fn read_chunk(
        &mut self,
        chunk: Result<String, Fault>,
        line: &mut u64,
        mut judge: impl FnMut(Operation),
    ) -> Result<(), BadRecord> {
        let text = chunk.map_err(|fault| BadRecord { line: *line, fault })?;
        let mut cursor = Cursor { text: &text, offset: 0, line: *line };
        while let Some((row, next)) = cursor.whole_line() {
            match self.operation(row, cursor.line) {
                Ok(operation) => operation.into_iter().for_each(&mut judge),
                Err(_) if self.events == 0 && cursor.line <= MOST_TITLES && !begins_as_event(row) => {}
                Err(fault) => return Err(BadRecord { line: cursor.line, fault }),
            }
            (cursor, *line) = (next, next.line);
        }
        Ok(())
    }

    fn operation(&mut self, row: &str, line: u64) -> Result<Option<Operation>, Fault> {
        let row = row.trim_matches(PUNCTUATION);
        if row.is_empty() {
            return Ok(None);
        }
        let (thread, verb, operand, location) = fields(row).ok_or_else(|| {
            let cause = format!("`{}` is not an event of a RAPID trace", excerpt(row));
            Fault::new(cause, "each line is `thread|operation(operand)|location`, as in `T1|acq(L0)|7`")
        })?;
        let act = match verb {
            "r" | "w" | "begin" | "end" | "branch" => None,
            "req" | "acq" | "rel" | "fork" | "join" if operand.is_empty() => {
                return Err(Fault::new(format!("`{verb}` has no operand"), "name its lock or thread, as in `acq(L0)`"));
            }
            "req" => Some(Act::Request(self.locks.number(operand))),
            "acq" => Some(Act::Acquire(self.locks.number(operand))),
            "rel" => Some(Act::Release(self.locks.number(operand))),
            "fork" => Some(Act::Fork(self.thread(operand))),
            "join" => Some(Act::Join(self.thread(operand))),
            _ => {
                let help = "the operations are req, acq, rel, fork, join, r, w, begin, end and branch";
                return Err(Fault::new(format!("there is no operation `{}`", excerpt(verb)), help));
            }
        };
        self.events += 1;
        Ok(act.map(|act| Operation {
            line,
            thread: self.thread(thread),
            act,
            location: self.locations.number(location),
        }))
    }

    /// Some tools write `fork(3)` for the thread `T3`.
    fn thread(&mut self, name: &str) -> u32 {
        match name.bytes().all(|byte| byte.is_ascii_digit()) {
            true => self.threads.number(&format!("T{name}")),
            false => self.threads.number(name),
        }
    }
}

/// The thread, the operation, its operand and the location.
fn fields(row: &str) -> Option<(&str, &str, &str, &str)> {
    let (thread, rest) = row.split_once(PUNCTUATION)?;
    let rest = rest.trim_start_matches(PUNCTUATION);
    let (verb, rest) = rest.split_at(rest.bytes().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(rest.len()));
    let (operand, location) = rest.strip_prefix('(').map_or(Some(("", rest)), |rest| rest.split_once(')'))?;
    let is_whole = !verb.is_empty() && location.chars().next().is_none_or(|next| PUNCTUATION.contains(&next));
    is_whole.then(|| (thread, verb, operand.trim(), location.trim_start_matches(PUNCTUATION)))
}

fn begins_as_event(row: &str) -> bool {
    matches!(row.as_bytes(), [b'T', digit, ..] if digit.is_ascii_digit())
}
