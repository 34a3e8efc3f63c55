//! Runs each `.rv` and `.qtl` file under `tests/cases`. Its comments say what must happen:
//!
//! | Line | What follows `=>` |
//! |---|---|
//! | `// trace: T => R` | `ok`, the index of the first error, `end` or `violated` |
//! | `// prefix: T => V` | The verdict if the trace is unfinished |
//! | `// verdicts: T => V V … V` | The verdict after each record, and then after the end |
//! | `// violations: T => 3{x=a} end{x=b}` | Every violation in any order, or `none` |
//! | `// message: T => text` | That of the first violation |
//! | `// derived: T => 2:name(a) …` | Every derived event in order, after the index of its record |
//! | `// refused: text` | The spec does not load, and the error has this text |
//!
//! A line is about every property, or about those that it names, as in `// trace first second: …`.
//! The record `missing()` stands for an unknown past. Each trace of a `.rv` file without one is also put to the reference evaluators, so the cases check those too.

use std::fs;
use std::path::{Path, PathBuf};

use language::property::{Body, Severity};
use libtest_mimic::{Failed, Trial};

use crate::observation::{Observation, UNKNOWN_PAST, summary};
use crate::{agreement, trace};

const KINDS: [&str; 7] = ["derived", "trace", "prefix", "verdicts", "violations", "message", "refused"];

struct Expectation<'a> {
    kind: &'a str,
    properties: Vec<&'a str>,
    text: &'a str,
}

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        Trial::test(name.to_string_lossy(), move || run(&path))
    };
    files_under(&root.join("cases")).into_iter().map(trial).collect()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn run(path: &Path) -> Result<(), Failed> {
    let source = fs::read_to_string(path)?;
    let expectations: Vec<_> = source.lines().filter_map(expectation).collect();
    assert!(!expectations.is_empty(), "the case expects nothing");
    let mut faults = Vec::new();
    let loaded = language::load_text(&path.file_name().unwrap().to_string_lossy(), &source, &[]);
    for Expectation { kind, properties, text } in expectations {
        let spec = match (&loaded, kind) {
            (Err(error), "refused") if error.to_string().contains(text) => continue,
            (Err(error), _) => return Err(format!("expected `{kind}: {text}`, but:\n{error}").into()),
            (Ok(_), "refused") => return Err("the spec is accepted".into()),
            (Ok(spec), _) => spec,
        };
        let (records, expected) = text.split_once("=>").ok_or("a line has no `=>`")?;
        let (records, expected) = (trace::parse(records), expected.trim());
        let observation = Observation::of(spec, &records)?;
        let named = |name: &&str| spec.properties.iter().position(|property| property.name == *name).expect(name);
        let chosen: Vec<_> = if properties.is_empty() {
            (0..spec.properties.len()).collect()
        } else {
            properties.iter().map(named).collect()
        };
        assert!(!chosen.is_empty(), "the case has no property");
        for property in chosen {
            let found = result(kind, &observation, property);
            let is_met = match (kind, expected) {
                ("trace", "violated") => found != "ok",
                ("violations", _) => sorted_words(&found) == sorted_words(expected),
                _ => found == expected,
            };
            if !is_met {
                faults.push(format!("{kind} {}: {text}, but found {found}", spec.properties[property].name));
            }
        }
        // Rules and intervals have evaluators of their own.
        let is_plain =
            spec.derivers().next().is_none() && !spec.properties.iter().any(|it| matches!(it.body, Body::Rules(_)));
        if is_plain && !spec.is_qtl() && records.iter().all(|record| record.name != UNKNOWN_PAST) {
            faults.extend(agreement::check(spec, &records, &observation).err().map(|fault| format!("{text}: {fault}")));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn expectation(line: &str) -> Option<Expectation<'_>> {
    let (head, text) = line.strip_prefix("// ")?.split_once(": ")?;
    let mut words = head.split(' ');
    let kind = words.next().filter(|kind| KINDS.contains(kind));
    assert!(kind.is_some() || !text.contains(" => "), "`{head}` is no kind of line");
    Some(Expectation { kind: kind?, properties: words.collect(), text })
}

fn result(kind: &str, observation: &Observation, property: usize) -> String {
    let mut violations = observation.violations_of(property);
    let verdicts: Vec<_> = observation.verdicts.iter().map(|all| all[property].to_string()).collect();
    match kind {
        "trace" => match violations.find(|violation| violation.severity == Severity::Error) {
            Some(first) => first.event_index.map_or("end".to_owned(), |index| index.to_string()),
            None => "ok".to_owned(),
        },
        "derived" => observation.derived.join(" "),
        "prefix" => verdicts[verdicts.len() - 2].clone(),
        "verdicts" => verdicts[1..].join(" "),
        "violations" => violations.map(summary).reduce(|all, one| format!("{all} {one}")).unwrap_or("none".to_owned()),
        _ => violations.next().map_or("no violation".to_owned(), |first| first.message.clone()),
    }
}

fn sorted_words(text: &str) -> Vec<&str> {
    let mut words: Vec<_> = text.split(' ').collect();
    words.sort_unstable();
    words
}
