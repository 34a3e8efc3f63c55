//! The profile of locks: the long waits and holds of all processes, summed by class and call site.

mod read;
mod write;

use std::ops::AddAssign;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use agent::Layout;
use foldhash::HashMap;
use probes::Period;

use super::call_site::{self, CallSite};
use super::finding::Frame;
use super::repeats::fingerprint;
use super::resolver::Resolver;
use super::{Format, Taken, Whereabouts};
use crate::locks::classes::{Sighting, Source, classify};
pub use write::rounded;

/// Past this many, new classes are summed by their site alone. A program may lock files without end.
const MOST_ROWS: usize = 1 << 12;

/// Some waits for one lock, or holds of it, that began and ended at the same places.
pub struct Sample {
    pub period: Period,
    pub taken: Taken,
    /// Where they ended, innermost first.
    pub stack: Vec<u64>,
    pub times: Times,
}

/// Some waits or holds, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub count: u64,
    pub total: u64,
    pub longest: u64,
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.total = self.total.saturating_add(other.total);
        self.longest = self.longest.max(other.longest);
    }
}

#[derive(Default)]
pub struct Profile {
    /// What is no longer than this was not sent. `None` if the run has no profile.
    pub least: Option<Duration>,
    rows: HashMap<u64, Row>,
}

/// The locks of one class at one call site.
pub struct Row {
    pub class: Option<String>,
    pub kind: Arc<str>,
    pub site: Rc<Frame>,
    /// Whether the site is where holds ended, since they began in a wrapper.
    pub is_release: bool,
    pub waits: Times,
    pub holds: Times,
}

impl Profile {
    pub fn add(&mut self, layout: &Layout, samples: Vec<Sample>, resolver: &mut Resolver) {
        for Sample { period, taken, stack, times } in samples {
            let has_room = self.rows.len() < MOST_ROWS;
            let class = class_of(&taken, &stack, layout, resolver);
            // Only the end of a hold has a whole stack.
            let start = (period == Period::Hold).then(|| call_site::focus(resolver.frames(layout, &[taken.site])));
            let start = start.filter(|start| !call_site::is_vague(start));
            let is_release = period == Period::Hold && start.is_none();
            let stack = start.unwrap_or_else(|| call_site::focus(resolver.frames(layout, &stack)));
            let Some(site) = stack.frames.get(stack.focus).cloned() else { continue };
            let kind = taken.lock.kind;
            let class =
                class.filter(|class| has_room || self.rows.contains_key(&key(Some(class), &kind, &site, is_release)));
            let row = self.row(class, kind, site, is_release);
            *if period == Period::Wait { &mut row.waits } else { &mut row.holds } += times;
        }
    }

    fn row(&mut self, class: Option<String>, kind: Arc<str>, site: Rc<Frame>, is_release: bool) -> &mut Row {
        let (key, (waits, holds)) = (key(class.as_deref(), &kind, &site, is_release), Default::default());
        self.rows.entry(key).or_insert(Row { class, kind, site, is_release, waits, holds })
    }

    /// It is empty if the run has no profile.
    pub fn record(self, format: Format) -> String {
        let Some(least) = self.least else { return String::new() };
        match format {
            Format::Text => write::text(least, &self.worst_first()),
            Format::Json => write::json(least, &self.worst_first()),
        }
    }

    pub fn worst_first(self) -> Vec<Row> {
        let mut rows = Vec::from_iter(self.rows.into_values());
        rows.sort_by_cached_key(|row| {
            let total = row.waits.total.saturating_add(row.holds.total);
            (std::cmp::Reverse(total), row.class.clone(), row.site.position())
        });
        rows
    }
}

fn key(class: Option<&str>, kind: &str, site: &Frame, is_release: bool) -> u64 {
    fingerprint((class, kind, CallSite::of_frame(site), is_release))
}

/// `end` is the stack at which the wait or hold ended. A file is a class of its own.
fn class_of(Taken { lock, site, .. }: &Taken, end: &[u64], layout: &Layout, resolver: &mut Resolver) -> Option<String> {
    if let Some(file @ Whereabouts::File { .. }) = &lock.whereabouts {
        return Some(file.to_string());
    }
    let sighting = |stack| Sighting { address: lock.address, created_at: lock.created_at, stack };
    let classes = [std::slice::from_ref(site), end].map(|stack| classify(resolver, layout, sighting(stack)));
    classes.into_iter().flatten().min_by_key(|class| class.source != Source::Name).map(|class| class.name.clone())
}
