//! The commands that showed each finding of a run.

use std::sync::Arc;

use agent::Invocation;
use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::finding::Finding;
use super::outcome::count;
use super::repeats::fingerprint;
use super::{Format, for_terminal, json};

/// A finding keeps this many commands, and counts the rest.
const MOST_KEPT: usize = 32;
/// Those that were only counted are forgotten at this many in the run, and so may be counted again.
const MOST_COUNTED: usize = 1 << 16;

/// What has come of something that a process did wrong.
pub struct Showing {
    /// The same for all showings of one finding.
    pub key: u64,
    /// Whether none before it had this key.
    pub is_first: bool,
    pub finding: Finding,
}

#[derive(Default)]
pub struct ShownBy {
    findings: Vec<Entry>,
    /// Indexes into those.
    by_key: HashMap<u64, usize>,
    counted: HashSet<u64>,
}

struct Entry {
    /// Among the findings of the report, from 1.
    number: usize,
    /// Its first line; `None` if the text leaves it out.
    title: Option<String>,
    /// The first is that of its report.
    commands: Vec<Arc<str>>,
    more: u64,
}

impl Showing {
    pub fn map(self, change: impl FnOnce(Finding) -> Finding) -> Self {
        Self { finding: change(self.finding), ..self }
    }
}

impl ShownBy {
    /// A finding has been written.
    pub fn begin(&mut self, key: u64, number: usize, shown: Option<&Finding>) {
        let title = shown.map(|finding| format!("[{}] {}", finding.property, finding.message));
        self.by_key.insert(key, self.findings.len());
        self.findings.push(Entry { number, title, commands: Vec::new(), more: 0 });
    }

    pub fn add(&mut self, key: u64, Invocation { command, .. }: &Invocation) {
        let Some(&index) = self.by_key.get(&key) else { return };
        let entry = &mut self.findings[index];
        if command.is_empty() || entry.commands.contains(command) {
            return;
        } else if entry.commands.len() < MOST_KEPT {
            return entry.commands.push(Arc::clone(command));
        } else if self.counted.len() == MOST_COUNTED {
            self.counted.clear();
        }
        entry.more += u64::from(self.counted.insert(fingerprint((index, command))));
    }

    pub fn add_counted(&mut self, key: u64, more: u64) {
        if let Some(entry) = self.by_key.get(&key).map(|&index| &mut self.findings[index]) {
            entry.more = entry.more.saturating_add(more).min(u32::MAX.into());
        }
    }

    /// The first line of a finding that the text shows.
    pub fn title(&self, key: u64) -> Option<&str> {
        self.findings[*self.by_key.get(&key)?].title.as_deref()
    }

    /// One for each finding that several commands showed.
    pub fn into_records(self, format: Format) -> impl Iterator<Item = String> {
        let shared = self.findings.into_iter().filter(|entry| entry.commands.len() > 1);
        shared.filter_map(move |Entry { number, title, mut commands, more }| {
            commands[1..].sort_unstable();
            let commands = Vec::from_iter(commands.iter().map(|command| &**command));
            match format {
                Format::Text => title.map(|title| text(&title, &commands, more)),
                Format::Json => {
                    Some(json::line("shown_by", &json!({ "finding": number, "commands": commands, "more": more })))
                }
            }
        })
    }
}

fn text(title: &str, commands: &[&str], more: u64) -> String {
    let heading = format!("rvtrace: {} showed {title}", count(commands.len() as u64 + more, "command"));
    let rest = (more > 0).then(|| format!("and {more} more"));
    let listed = commands.iter().copied().chain(rest.as_deref()).map(|line| format!("    {line}"));
    [heading].into_iter().chain(listed).map(|line| for_terminal(&line) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_past_the_limit_are_only_counted_and_each_once() {
        let (mut shown, run) =
            (ShownBy::default(), |n: usize| Invocation { command: format!("app {n}").into(), ..Invocation::default() });
        shown.begin(7, 3, None);
        (0..100).chain(0..100).for_each(|n| shown.add(7, &run(n)));
        assert_eq!((shown.findings[0].commands.len(), shown.findings[0].more), (MOST_KEPT, 100 - MOST_KEPT as u64));
        (0..3 * MOST_COUNTED).for_each(|n| shown.add(7, &run(n)));
        assert!(shown.counted.len() <= MOST_COUNTED);
        assert_eq!(shown.into_records(Format::Text).count(), 0);
    }
}
