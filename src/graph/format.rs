//! The records of a saved graph, one JSON object a line. docs/lock-classes.md describes them.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::{Merged, Nesting, Run, Site};
use crate::report::in_json;

/// Later versions may add fields. Anything else takes a new number.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<'a> {
    LockGraph { version: u32 },
    Class { name: Cow<'a, str> },
    Site(Cow<'a, Site>),
    Nesting(Cow<'a, Nesting>),
    Run(Cow<'a, Run>),
    End,
}

pub fn write(graph: &Merged, out: &mut dyn Write) -> io::Result<()> {
    let records = [Record::LockGraph { version: VERSION }]
        .into_iter()
        .chain(graph.classes.iter().map(|name| Record::Class { name: name.into() }))
        .chain(graph.sites.iter().map(|site| Record::Site(Cow::Borrowed(site))))
        .chain(graph.nestings.iter().map(|nesting| Record::Nesting(Cow::Borrowed(nesting))))
        .chain(graph.runs.iter().map(|run| Record::Run(Cow::Borrowed(run))));
    records.chain([Record::End]).try_for_each(|record| writeln!(out, "{}", in_json(serde_json::to_string(&record)?)))
}
