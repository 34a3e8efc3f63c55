//! A saved model: a line of JSON with the version and a checksum, and a line with the counts. docs/estimation.md has both.
//! Stored models depend on every field here, so a change needs a new version.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use monitor_core::estimation::{Counts, Fate, Learned, Model};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 256 << 20;
const FATES: [(char, Fate); 3] = [('h', Fate::Holds), ('p', Fate::Pending), ('f', Fate::Failed)];

#[derive(Serialize, Deserialize)]
struct Header {
    rvtrace_model: u32,
    #[serde(default)]
    crc32: u32,
}

#[derive(Serialize, Deserialize)]
struct Property {
    name: String,
    processes: u64,
    events: u64,
    letters: Vec<String>,
    contexts: Vec<Context>,
}

#[derive(Serialize, Deserialize)]
struct Context {
    after: Vec<usize>,
    fates: String,
    next: Vec<u64>,
    waits: Vec<(u64, u64)>,
}

/// Why a model cannot be read, as a clause.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is no model")]
    Foreign,
    #[error("it has format {0}, and this rvtrace reads up to format {VERSION}")]
    Newer(u32),
    #[error("it is damaged")]
    Damaged,
}

impl Unreadable {
    pub fn help(&self) -> &'static str {
        match self {
            Self::Io(_) | Self::Foreign => "name a file that `rvtrace learn` wrote",
            Self::Newer(_) => "use the rvtrace that wrote it, or a later one",
            Self::Damaged => "make it again with `rvtrace learn`",
        }
    }
}

fn checksum(body: &[u8]) -> u32 {
    crc32fast::hash(body.trim_ascii())
}

pub fn write(model: Model, out: &mut dyn Write) -> io::Result<()> {
    let context = |Counts { after, fates, next, waits }| {
        let fates = fates.iter().filter_map(|fate| FATES.iter().find(|(_, own)| own == fate)).map(|it| it.0).collect();
        Context { after, fates, next, waits }
    };
    let property = |Learned { name, processes, events, letters, contexts }| Property {
        name,
        processes,
        events,
        letters,
        contexts: contexts.into_iter().map(context).collect(),
    };
    let body = serde_json::to_string(&Vec::from_iter(model.properties.into_iter().map(property)))?;
    let header = serde_json::to_string(&Header { rvtrace_model: VERSION, crc32: checksum(body.as_bytes()) })?;
    writeln!(out, "{header}\n{body}")
}

/// An editor may have put a byte order mark first.
fn split(bytes: &[u8]) -> Option<(Header, &[u8])> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (header, body) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
    Some((serde_json::from_slice(header).ok()?, body))
}

/// It may be damaged, or of any version.
pub fn is_model(bytes: &[u8]) -> bool {
    split(bytes).is_some()
}

pub fn read(path: &Path) -> Result<Model, Unreadable> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
    let (Header { rvtrace_model: version, crc32 }, body) = split(&bytes).ok_or(Unreadable::Foreign)?;
    if version > VERSION {
        return Err(Unreadable::Newer(version));
    } else if crc32 != checksum(body) {
        return Err(Unreadable::Damaged);
    }
    let counts = |Context { after, fates, next, waits }| {
        let fates = fates.chars().filter_map(|mark| FATES.iter().find(|it| it.0 == mark)).map(|it| it.1).collect();
        Counts { after, fates, next, waits }
    };
    let learned = |Property { name, processes, events, letters, contexts }| Learned {
        name,
        processes,
        events,
        letters,
        contexts: contexts.into_iter().map(counts).collect(),
    };
    let properties: Vec<Property> = serde_json::from_slice(body).or(Err(Unreadable::Damaged))?;
    Ok(Model { properties: properties.into_iter().map(learned).collect() })
}
