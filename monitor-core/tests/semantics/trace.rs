//! Traces as cases write them: `name(argument,…)@seconds#thread/process`, with spaces between the records.

use std::fmt;

use language::value::Literal;

pub const SECOND: i64 = 1_000_000_000;

/// One record, which need not be of a declared event.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub arguments: Vec<Literal>,
    pub time: Option<i64>,
    pub thread: Option<i64>,
    pub process: Option<i64>,
}

pub fn parse(text: &str) -> Vec<Entry> {
    text.split_whitespace().map(|word| entry(word).unwrap_or_else(|| panic!("`{word}` is no record"))).collect()
}

fn entry(word: &str) -> Option<Entry> {
    let (name, rest) = word.split_once('(')?;
    let (arguments, mut rest) = rest.split_once(')')?;
    let [process, thread, seconds] = ['/', '#', '@'].map(|mark| {
        let (before, number) = rest.split_once(mark)?;
        rest = before;
        Some(number)
    });
    Some(Entry {
        name: name.to_owned(),
        arguments: arguments.split_terminator(',').map(value).collect(),
        time: seconds.map(str::parse::<f64>).transpose().ok()?.map(|seconds| (seconds * SECOND as f64).round() as i64),
        thread: thread.map(str::parse).transpose().ok()?,
        process: process.map(str::parse).transpose().ok()?,
    })
    .filter(|_| rest.is_empty())
}

/// Text needs quotes only where it would be something else without them.
pub fn value(word: &str) -> Literal {
    let number = word.parse().map(Literal::Integer).or_else(|_| word.parse().map(Literal::Float)).ok();
    let truth = word.parse().map(Literal::Bool).ok();
    let null = (word == "null").then_some(Literal::Null);
    number.or(truth).or(null).unwrap_or_else(|| Literal::Text(word.trim_matches('"').to_owned()))
}

/// As both a spec and a trace can have it.
pub fn spelled(value: &Literal) -> String {
    match value {
        Literal::Float(number) => format!("{number:?}"),
        _ => value.to_string(),
    }
}

pub fn written(trace: &[Entry]) -> String {
    trace.iter().map(Entry::to_string).collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.name, self.arguments.iter().map(spelled).collect::<Vec<_>>().join(","))?;
        self.time.iter().try_for_each(|&time| write!(f, "@{}", time as f64 / SECOND as f64))?;
        self.thread.iter().try_for_each(|thread| write!(f, "#{thread}"))?;
        self.process.iter().try_for_each(|process| write!(f, "/{process}"))
    }
}
