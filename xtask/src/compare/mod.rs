//! Runs rvtrace and its peers on the lock cases, and writes what each got right into the manual.

#[path = "../../../tests/runner/header.rs"]
mod header;
mod tables;
mod tool;
mod trial;
mod verdict;

use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::build;
use header::Case;
use tool::Tool;
use verdict::Verdict;

/// Folders of `tests/cases`.
const SUITES: [&str; 4] = ["locks", "precision", "beyond_pthread", RACES];
const RACES: &str = "races";
const PAGE: &str = "docs/comparison.md";
const MARKERS: [&str; 2] = ["<!-- cargo xtask compare writes from here -->\n", "<!-- to here -->\n"];

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose SUITE/NAME contains this, and leave the manual as it is
    filter: Option<String>,
    /// Run this binary instead of building one
    #[arg(long, value_name = "PATH")]
    rvtrace: Option<PathBuf>,
}

/// How each of [`Tool::ALL`] did on one case.
struct Row {
    suite: &'static str,
    name: String,
    verdicts: [Verdict; 3],
}

pub fn run(options: Options) -> Result<()> {
    let cases = cases(options.filter.as_deref().unwrap_or_default())?;
    ensure!(!cases.is_empty(), "no case matches; they are in {SUITES:?} of tests/cases");
    let rvtrace = options.rvtrace.map_or_else(build::rvtrace, |path| Ok(path::absolute(path)?))?;
    let versions = tool::versions(&rvtrace)?;

    let pending = Mutex::new(cases.iter());
    let next = || pending.lock().expect("taking a case cannot panic").next();
    let work = || std::iter::from_fn(next).map(|(suite, path)| judge(suite, path, &rvtrace)).collect::<Vec<_>>();
    let cores = thread::available_parallelism()?.get();
    let rows: Result<Vec<_>> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker has panicked")).collect()
    });
    let mut rows: Vec<_> = rows?.into_iter().flatten().collect();
    rows.sort_by(|first, second| first.name.cmp(&second.name));

    let text = format!("{versions}{}\n\n{}", crate::bench::machine()?, tables::of(&rows));
    print!("{text}");
    if options.filter.is_none() {
        let page = build::root().join(PAGE);
        fs::write(&page, between_markers(&fs::read_to_string(&page)?, &text)?)?;
    }
    Ok(())
}

fn cases(filter: &str) -> Result<Vec<(&'static str, PathBuf)>> {
    let mut cases = Vec::new();
    for suite in SUITES {
        let folder = build::root().join("tests/cases").join(suite);
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            let is_program = path.extension().is_some_and(|it| ["c", "cc", "rs"].iter().any(|known| it == *known));
            cases.extend((is_program && name(suite, &path).contains(filter)).then_some((suite, path)));
        }
    }
    Ok(cases)
}

fn name(suite: &str, path: &Path) -> String {
    format!("{suite}/{}", path.file_stem().unwrap_or_default().display())
}

/// `None` for a case that is attached to, or that expects events and no verdict.
fn judge(suite: &'static str, path: &Path, rvtrace: &Path) -> Result<Option<Row>> {
    let (name, source) = (name(suite, path), fs::read_to_string(path)?);
    let case = Case::new(path.to_str().context("the path of a case is not UTF-8")?, &source);
    if case.lines("expect").is_empty() || !case.lines("attach").is_empty() {
        return Ok(None);
    }
    let verdicts = trial::verdicts(&case, suite == RACES, rvtrace).with_context(|| format!("in the case {name}"))?;
    let told = Tool::ALL.iter().zip(&verdicts).map(|(tool, verdict)| format!("{} {verdict}", tool.name()));
    eprintln!("{name}: {}", Vec::from_iter(told).join(", "));
    Ok(Some(Row { suite, name, verdicts }))
}

fn between_markers(page: &str, text: &str) -> Result<String> {
    let [start, end] = MARKERS;
    let parts = page.split_once(start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = parts.with_context(|| format!("{PAGE} lacks the lines {MARKERS:?}"))?;
    Ok(format!("{before}{start}\n{text}\n{end}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tables_of_the_page_are_replaced() {
        let page = fs::read_to_string(build::root().join(PAGE)).unwrap();
        let written = between_markers(&between_markers(&page, "stale table").unwrap(), "fresh table").unwrap();
        assert!(written.contains("fresh table") && !written.contains("stale table"));
        assert!(written.starts_with("# ") && written.contains("model-labelled") && written.contains("## Method"));
    }
}
