//! Reads a saved graph into a merged one, and checks all that it says.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::format::{Record, VERSION};
use super::{Hold, Merged, Nesting, Run, Verdict};
use crate::failure::Failure;
use crate::inputs::{json_fault, open_text};

/// No record is this long, and a file of another kind may have no line breaks at all.
const LONGEST_LINE: u64 = 16 << 20;
const SAVE_AGAIN: &str = "copy the file again, or save it anew with --save-graph";

/// For each record of a file, by its number there, its index in the merged graph.
#[derive(Default)]
struct Indices {
    classes: Vec<usize>,
    sites: Vec<usize>,
    nestings: Vec<usize>,
}

/// Graphs may follow each other, as `cat` joins them.
pub fn file(path: &Path, merged: &mut Merged) -> Result<(), Failure> {
    let name = path.to_string_lossy();
    let unreadable = |cause: io::Error| Failure::Refused {
        message: format!("cannot read the graph `{name}`: {cause}"),
        help: "name a file that --save-graph wrote, and that you can read".into(),
    };
    let mut source = BufReader::new(open_text(path).map_err(unreadable)?);
    let (mut line, mut open, mut has_graph) = (Vec::new(), None::<Indices>, false);
    for number in 1_u64.. {
        let refuse = |cause: &str, help: &str| {
            Err(Failure::Refused { message: format!("{name}:{number}: {cause}"), help: help.into() })
        };
        line.clear();
        let is_at_end = source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(unreadable)? == 0;
        match (serde_json::from_slice(&line), &mut open) {
            (_, None) if is_at_end && has_graph => break,
            (_, Some(_)) if is_at_end => return refuse("the graph is cut short: it has no `end` record", SAVE_AGAIN),
            _ if !is_at_end && line.trim_ascii().is_empty() => {}
            (Ok(Record::LockGraph { version: VERSION }), None) => (open, has_graph) = (Some(Indices::default()), true),
            (Ok(Record::LockGraph { version }), None) => {
                let cause = format!("the graph has format {version}, and this rvtrace reads format {VERSION}");
                return refuse(&cause, "read it with the rvtrace that wrote it, or a later one");
            }
            (_, None) if has_graph => return refuse("something follows the end of the graph", SAVE_AGAIN),
            (_, None) if crate::recording::is_recording(&line) => {
                let help = "`rvtrace check --spec locks --save-graph GRAPH RECORDING` makes a graph of it";
                return refuse("this is a recording, not a lock graph", help);
            }
            (_, None) => return refuse("this is no lock graph", "`rvtrace --save-graph FILE -- PROGRAM` saves one"),
            (Ok(Record::End), _) => open = None,
            (Ok(record), Some(indices)) => indices.add(record, &name, merged).or_else(|it| refuse(&it, SAVE_AGAIN))?,
            (Err(error), _) => {
                return refuse(&format!("the record is damaged: {:.200}", json_fault(&error)), SAVE_AGAIN);
            }
        }
    }
    Ok(())
}

impl Indices {
    fn add(&mut self, record: Record<'_>, file: &str, merged: &mut Merged) -> Result<(), String> {
        match record {
            Record::Class { name } => self.classes.push(merged.classes.insert_full(name.into()).0),
            Record::Site(site) => self.sites.push(merged.sites.insert_full(site.into_owned()).0),
            Record::Nesting(nesting) => {
                let held = nesting.held.iter().map(|hold| self.hold(hold)).collect::<Result<_, _>>()?;
                nesting.wanted.class.ok_or("the lock that is wanted has no class")?;
                let nesting = Nesting { held, wanted: self.hold(&nesting.wanted)? };
                self.nestings.push(merged.nestings.insert_full(nesting).0);
            }
            Record::Run(run) => {
                let verdict = |cycle: &Verdict| {
                    Ok(Verdict { classes: all(&self.classes, &cycle.classes, "class")?, reason: cycle.reason.clone() })
                };
                let cycles = run.cycles.iter().map(verdict).collect::<Result<_, String>>()?;
                let nestings = all(&self.nestings, &run.nestings, "nesting")?;
                let file = run.file.clone().or(Some(file.into()));
                merged.runs.insert(Run { file, nestings, cycles, ..run.into_owned() }.tidy());
            }
            Record::LockGraph { .. } | Record::End => return Err("a graph starts inside another".into()),
        }
        Ok(())
    }

    fn hold(&self, &Hold { class, site, shared }: &Hold) -> Result<Hold, String> {
        let class = class.map(|class| index(&self.classes, class, "class")).transpose()?;
        Ok(Hold { class, site: index(&self.sites, site, "site")?, shared })
    }
}

fn index(indices: &[usize], number: usize, kind: &str) -> Result<usize, String> {
    indices.get(number).copied().ok_or_else(|| format!("it refers to {kind} {number}, which no earlier line has"))
}

fn all(indices: &[usize], numbers: &[usize], kind: &str) -> Result<Vec<usize>, String> {
    numbers.iter().map(|&number| index(indices, number, kind)).collect()
}
