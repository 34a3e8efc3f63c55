//! Which code each process has loaded. The stream of events does not tell, so this comes from beside it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use agent::{Layout, Pid, Process, Program, ThreadId};
use foldhash::HashMap;
use language::spec::EventId;

use crate::coverage::Coverage;
use crate::mutex::lock;

/// The processes whose end has yet to be judged.
pub struct Roster {
    /// Oldest first, since a process may run one program twice.
    profiles: Mutex<HashMap<Role, Vec<SharedProfile>>>,
    coverage: Arc<Mutex<Coverage>>,
}

/// A process, its program, and whether it began as a copy of its parent.
type Role = (Pid, PathBuf, bool);

pub type SharedProfile = Arc<Mutex<Profile>>;

/// What is known of one process.
pub struct Profile {
    coverage: Arc<Mutex<Coverage>>,
    layout: Arc<Layout>,
    /// The events that have had a site in it.
    pub events: BTreeSet<EventId>,
    pub first_thread: Option<ThreadId>,
}

impl Roster {
    pub fn new(coverage: Arc<Mutex<Coverage>>) -> Self {
        Self { profiles: Mutex::default(), coverage }
    }

    pub fn enter(&self, process: &Process) -> SharedProfile {
        let (coverage, layout) = (Arc::clone(&self.coverage), Arc::clone(&process.layout));
        let profile = Arc::new(Mutex::new(Profile { coverage, layout, events: BTreeSet::new(), first_thread: None }));
        // A new program has yet to tell of its modules.
        let is_copy = !process.layout.modules.is_empty();
        lock(&self.profiles)
            .entry((process.pid, process.program.clone(), is_copy))
            .or_default()
            .push(Arc::clone(&profile));
        profile
    }

    /// `None` for a child of `vfork`, which has no modules of its own.
    pub fn find(&self, program: &Program, is_copy: bool) -> Option<SharedProfile> {
        lock(&self.profiles).get(&(program.pid, program.path.clone(), is_copy))?.first().cloned()
    }

    pub fn leave(&self, program: Program, is_copy: bool) {
        let (mut profiles, key) = (lock(&self.profiles), (program.pid, program.path, is_copy));
        if let Some(mut known) = profiles.remove(&key).filter(|known| known.len() > 1) {
            known.remove(0);
            profiles.insert(key, known);
        }
    }
}

impl Profile {
    pub fn follow(&mut self, process: &Process, thread: Option<ThreadId>) {
        self.first_thread = self.first_thread.or(thread);
        if !Arc::ptr_eq(&self.layout, &process.layout) {
            self.note_sites();
            self.layout = Arc::clone(&process.layout);
        }
    }

    /// A module may be probed after it has appeared, so this is asked as late as can be.
    pub fn note_sites(&mut self) {
        let coverage = lock(&self.coverage);
        self.events.extend(self.layout.modules.iter().flat_map(|loaded| coverage.events_in(loaded.module.path())));
    }
}
