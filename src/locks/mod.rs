//! Judges the locking of a run: events from the agent in, findings for the reporter out.

pub mod barriers;
pub mod classes;
mod code;
mod endings;
mod globals;
mod granules;
mod offline;
mod outside;
mod process;
mod property;
mod rust;
mod samples;
mod sharing;
#[cfg(test)]
mod tests;
mod threads;
mod traits;
mod turnstile;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use agent::{Invocation, Pid};
use foldhash::HashMap;
use language::spec::{Layout, Spec};
use lock_graph::Place;

use crate::report::{Caveat, LockRef, LockSummary, Reporter};
use classes::Task;
pub use offline::{Inversion, TraceFindings, TraceLocks};
pub use outside::{Asides, Outside};
pub use process::{ProcessLocks, hold};
pub use property::LockProperty;
pub use rust::Scopes;
use sharing::Society;

/// Past this, a graph forgets the locks that have lain unused for longest. Its tables and sweeps take half more.
const GRAPH_BYTES: usize = 40 << 20;

/// What the lock analyses of a run's processes share.
pub struct Locks {
    reporter: Arc<Reporter>,
    /// The name of each `lock` block.
    kinds: Vec<Arc<str>>,
    layouts: Vec<Option<Layout>>,
    society: Society,
    traits: traits::Traits,
    destructors: endings::Destructors,
    /// How many events have been seen. A process adds its own in batches.
    events: AtomicU64,
    evicted: AtomicU64,
    /// Those of the processes that are running.
    invocations: Mutex<HashMap<Pid, Invocation>>,
    has_hierarchy: bool,
}

impl Locks {
    /// `None` for a spec with no `lock` block.
    pub fn new(spec: &Spec, reporter: &Arc<Reporter>) -> Option<Arc<Self>> {
        let kinds: Vec<_> = spec.locks.iter().map(|lock| lock.name.as_str().into()).collect();
        let (reporter, [events, evicted]) = (Arc::clone(reporter), Default::default());
        let (layouts, society) = (spec.locks.iter().map(|lock| lock.layout).collect(), Society::default());
        let has_hierarchy = !spec.hierarchy.levels.is_empty();
        reporter.class_settings().hierarchy = spec.hierarchy.clone();
        let (traits, destructors) = (traits::Traits::of(spec), endings::Destructors::of(spec));
        (!kinds.is_empty()).then(|| {
            Arc::new(Self {
                reporter,
                kinds,
                layouts,
                society,
                traits,
                destructors,
                events,
                evicted,
                invocations: Mutex::default(),
                has_hierarchy,
            })
        })
    }

    fn layout(&self, place: Place) -> Option<Layout> {
        *self.layouts.get(usize::from(place.kind))?
    }

    fn is_on_file(&self, place: Place) -> bool {
        self.layout(place).is_some_and(Layout::is_of_file)
    }

    /// What can be said of any lock at a place.
    fn lock_ref(&self, place: Place) -> LockRef {
        let kind = self.kinds.get(usize::from(place.kind)).map_or_else(|| "lock".into(), Arc::clone);
        LockRef { address: place.address, kind, created_at: None, whereabouts: None }
    }

    /// Of a cycle through a lock whose [end goes unseen](endings).
    fn cannot_judge(&self, place: Place, process: &agent::Process) {
        let (kind, program) = (self.lock_ref(place).kind, process.program.display());
        self.reporter.caveat(Caveat {
            message: format!("`{program}` has a cycle of `{kind}` locks that cannot be judged, since nothing shows when one ends and another takes its address"),
            help: Some("build the library and the program without `NDEBUG`, which keeps the destructor".into()),
        });
    }

    /// Says what a graph has given up, once it is complete.
    fn admit(&self, losses: lock_graph::Losses, locks: std::fmt::Arguments) {
        if losses.unfinished_searches > 0 {
            self.reporter.caveat(Caveat {
                message: format!("{locks} are too entangled to try every cycle"),
                help: Some("fix the cycles that were reported, latent ones too, and run it again".into()),
            });
        }
        self.evicted.fetch_add(losses.evicted, Relaxed);
    }

    pub fn properties(&self) -> Vec<String> {
        LockProperty::checked(self.has_hierarchy).map(|property| property.name().into()).collect()
    }

    pub fn summary(&self, totals: &agent::Totals, unwatched_waits: Vec<String>) -> LockSummary {
        self.admit(self.society.losses(), format_args!("the locks that processes share"));
        if self.has_hierarchy {
            self.reporter.classes(Task::Conclude);
        }
        let counts = self.kinds.iter().map(|kind| kind.to_string()).zip(totals.by_kind.iter().copied());
        let mut by_kind = Vec::from_iter(counts.filter(|&(_, count)| count > 0));
        by_kind.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        LockSummary {
            properties: self.properties(),
            acquisitions: totals.acquisitions,
            by_kind,
            unwatched_waits,
            evicted: self.evicted.load(Relaxed),
        }
    }
}
