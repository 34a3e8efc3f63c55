//! Finds the event that a record names, and keeps count of the names that the spec lacks.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use language::spec::{Event, EventId, Spec};

use super::Fault;
use super::error::excerpt;
use super::recent::{Key, Recent};

/// Undeclared names are forgotten at this number, which costs only the time to examine them again.
const MOST_REMEMBERED: usize = 4096;
/// No longer name is remembered, or taken for a typing error.
const LONGEST_NAME: usize = 200;
const MOST_EXAMPLES: usize = 4;

/// What a trace had.
#[derive(Clone, Debug, Default)]
pub struct Census {
    pub records: u64,
    /// Records of events that the spec does not declare.
    pub undeclared: u64,
    /// Records of `startup` and `shutdown`, which every spec has.
    pub built_in: u64,
    /// The first few undeclared names.
    pub examples: Vec<String>,
    /// For a declared event, the first undeclared name that looks like it, and its line.
    pub near_misses: BTreeMap<EventId, (String, u64)>,
    /// Whether any record had a time.
    pub has_times: bool,
    /// The first line of a `.timed.` log whose time is before an earlier one.
    pub first_step_back: Option<u64>,
    /// Whether any record said which thread it is of.
    pub has_threads: bool,
    /// Events that rvtrace's own summaries in the trace admit to have lost.
    pub lost: u64,
    /// Those that its gaps are said to lack, which such a summary counts too.
    pub missing: u64,
    /// Whether the last summary has every property of the spec, so the run was watched for its events.
    pub was_judged: bool,
    /// The properties of the spec that those summaries have no verdict on.
    pub unknown: BTreeSet<String>,
}

pub struct Names<'s> {
    pub spec: &'s Spec,
    pub census: Census,
    /// Declared names, and undeclared ones that have been examined.
    known: HashMap<Box<str>, Option<EventId>>,
    recent: Recent,
    /// The name of each event, as [`fold`] leaves it.
    folded: Vec<String>,
}

impl<'s> Names<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let known = spec.events.iter().zip(0..).map(|(event, id)| (event.name.as_str().into(), Some(EventId(id))));
        let known = known.filter(|&(_, id)| id != spec.other_event());
        let folded = spec.events.iter().map(|event| fold(&event.name)).collect();
        Self { spec, census: Census::default(), known: known.collect(), recent: Recent::new(), folded }
    }

    /// In DejaVu's logs, `startup` and `shutdown` are names like any other. Its specs have them with a prime.
    pub fn drop_built_in(&mut self) {
        for event in &self.spec.events[..=EventId::SHUTDOWN.0] {
            self.known.insert(event.name.as_str().into(), self.spec.event_id(&format!("{}'", event.name)));
        }
        self.folded[..=EventId::SHUTDOWN.0].fill(String::new());
    }

    /// `None` for a name that has to be [examined](Self::examine), and `Some(None)` for one that has been.
    #[inline(always)]
    pub fn get(&mut self, name: &str) -> Option<Option<EventId>> {
        match Key::of(name).and_then(|key| self.recent.get(key)) {
            None => self.recall(name),
            found => found,
        }
    }

    #[inline(never)]
    fn recall(&mut self, name: &str) -> Option<Option<EventId>> {
        let event = *self.known.get(name)?;
        if let Some(key) = Key::of(name) {
            self.recent.insert(key, event);
        }
        Some(event)
    }

    pub fn is_declared(&self, name: &str) -> bool {
        matches!(self.known.get(name), Some(Some(_)))
    }

    #[inline]
    pub fn event(&self, id: EventId) -> &'s Event {
        &self.spec.events[id.0]
    }

    /// Notes a name that the spec does not declare.
    #[cold]
    pub fn examine(&mut self, name: &str, line: u64) -> Result<(), Fault> {
        if name.is_empty() {
            return Err(Fault::NoEvent);
        }
        if let Some(meant) = self.resembled(name) {
            self.census.near_misses.entry(meant).or_insert_with(|| (excerpt(name), line));
        }
        if self.census.examples.len() < MOST_EXAMPLES && !self.census.examples.contains(&excerpt(name)) {
            self.census.examples.push(excerpt(name));
        }
        if self.known.len() >= self.spec.events.len() + MOST_REMEMBERED {
            self.known.retain(|_, event| event.is_some());
        }
        if name.len() <= LONGEST_NAME {
            self.known.insert(name.into(), None);
        }
        Ok(())
    }

    /// The event that may be meant: it differs in case, spacing or a slip of the hand, or its values are stuck to it.
    pub fn resembled(&self, name: &str) -> Option<EventId> {
        let stem = name.split([' ', '(']).next().and_then(|stem| *self.known.get(stem)?);
        let folded = Some(name).filter(|name| name.len() <= LONGEST_NAME).map(fold).filter(|name| !name.is_empty());
        let distance = |declared: &String| {
            let folded = folded.as_ref()?;
            let tolerance = match declared.len().max(folded.len()) {
                ..4 => 0,
                4..10 => 1,
                _ => 2,
            };
            // `p1` and `p2` are members of a family.
            let is_sibling = || folded != declared && without_number(folded) == without_number(declared);
            let is_possible = declared.len().abs_diff(folded.len()) <= tolerance && !is_sibling();
            is_possible.then(|| strsim::osa_distance(folded, declared)).filter(|&distance| distance <= tolerance)
        };
        let near = self.folded.iter().zip(0..).filter_map(|(declared, id)| Some((distance(declared)?, EventId(id))));
        near.min().map(|(_, id)| id).or(stem)
    }
}

/// The count of `missing:25`, which stands in place of an event's name.
pub fn missing(name: &str) -> Result<Option<u64>, Fault> {
    let bad = |_| {
        Fault::new(format!("`{}` has no count", excerpt(name)), "write how many events are missing, as in `missing:25`")
    };
    name.strip_prefix("missing:").map(|count| count.trim_start().parse().map_err(bad)).transpose()
}

/// A name without its case, spacing and punctuation.
pub fn fold(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn without_number(name: &str) -> &str {
    name.trim_end_matches(|character: char| character.is_ascii_digit())
}
