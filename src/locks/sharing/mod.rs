//! Locks that processes share. A dependency with one goes to the run's common graph, as well as to its process's own.

mod commons;
mod kin;
mod places;

use std::sync::{Arc, Mutex};

use agent::{Event, ThreadId};
use foldhash::{HashMap, HashSet};
use language::spec::Layout;
use lock_graph::{Dependency, Hold, Losses, Place};
use probes::BARRIER_COMPLETION;

use super::{Locks, barriers, turnstile};
use crate::mutex::lock;
use crate::report::{LockRef, Whereabouts};
use commons::Commons;
pub use commons::Participant;
use kin::{Kin, Relative};
use places::{Places, Shared};

/// What the processes of a run have in common.
#[derive(Default)]
pub struct Society {
    commons: Mutex<Commons>,
    kin: Kin,
}

/// One program's part in that.
pub struct Sharing {
    run: Arc<Locks>,
    places: Places,
    relative: Relative,
    /// Its threads that the common graph has.
    threads: HashMap<ThreadId, lock_graph::ThreadId>,
    /// Its own locks that the common graph has, and a number that sets them apart from those of others.
    private: HashSet<Place>,
    number: Option<u32>,
}

impl Society {
    pub fn losses(&self) -> Losses {
        lock(&self.commons).graph.losses()
    }
}

impl Sharing {
    pub fn new(run: Arc<Locks>, pid: agent::Pid) -> Self {
        let (relative, (places, threads, private)) = (Relative::new(&run.society.kin, pid), Default::default());
        Self { run, places, relative, threads, private, number: None }
    }

    /// Follows the events that are not dependencies.
    pub fn hear(&mut self, thread: ThreadId, event: Event<'_>) {
        let kin = &self.run.society.kin;
        match event {
            Event::Remapped => self.places.forget_mappings(),
            Event::Shares(mapping) => self.places.add_mapping(mapping),
            Event::FileNamed { file, path } => self.places.name_file(file, path),
            Event::Forking { ticket } => self.relative.forking(kin, thread, ticket),
            Event::Forked { ticket, child, known_as } => self.relative.forked(kin, ticket, child, known_as),
            Event::Awaited { child } => self.relative.awaited(kin, thread, child),
            Event::Spawned { child } => self.relative.spawned(thread, child),
            Event::ThreadStarted { .. } => _ = self.relative.thread(thread),
            Event::ThreadEnded { .. } => self.relative.ended(thread),
            _ => {}
        }
        if self.is_sharing() {
            self.tell_commons(thread, event);
        }
    }

    pub fn is_sharing(&self) -> bool {
        self.number.is_some() || !self.places.is_empty()
    }

    fn tell_commons(&mut self, thread: ThreadId, event: Event<'_>) {
        match event {
            Event::LockCreated { address, kind, .. } | Event::LockDestroyed { address, kind } => {
                let own = Place { address, kind: kind.0 };
                if let Some(shared) = self.shared(own) {
                    turnstile::end(
                        &mut lock(&self.run.society.commons).graph,
                        Place { address: shared.identity, ..own },
                    );
                } else if self.private.remove(&own) {
                    turnstile::end(&mut lock(&self.run.society.commons).graph, self.set_apart(own));
                }
            }
            Event::Arrived { barrier } | Event::Departed { barrier } => self.in_commons(|this, commons| {
                let (thread, own) = (this.thread(thread, commons), Place { address: barrier, kind: 0 });
                let barrier = match barrier {
                    BARRIER_COMPLETION => barrier,
                    _ => this.places.in_memory(barrier).map_or(this.set_apart(own).address, |it| it.identity),
                };
                match event {
                    Event::Arrived { .. } => barriers::arrived(commons.graph.order(), thread, barrier),
                    _ => barriers::departed(commons.graph.order(), thread, barrier),
                }
            }),
            Event::ThreadEnded { .. } if let Some(thread) = self.threads.remove(&thread) => {
                lock(&self.run.society.commons).graph.order().ended(thread, 0);
            }
            Event::HeldFromBefore if let Some(&thread) = self.threads.get(&thread) => {
                lock(&self.run.society.commons).graph.forget_dependencies(thread);
            }
            Event::Gap if self.number.is_some() => self.in_commons(|_, commons| commons.graph.forget_past()),
            _ => {}
        }
    }

    /// Adds a dependency to the common graph, if it has a lock that may be shared.
    pub fn depend(&mut self, thread: ThreadId, own: Dependency, participant: impl FnOnce() -> Participant) {
        let holds = || own.held.iter().chain([&own.wanted]);
        if !holds().any(|hold| self.shared(turnstile::lock_of(hold.place)).is_some()) {
            return;
        }
        self.in_commons(|this, commons| {
            let (id, moment) = (this.thread(thread, commons), this.relative.present(thread));
            commons.threads.insert(id, participant());
            commons.graph.order().reached(id, moment);
            let Some(wanted) = this.in_common(&own.wanted, commons) else { return };
            let held: Vec<_> = own.held.iter().filter_map(|hold| this.in_common(hold, commons)).collect();
            commons.graph.add(Dependency { thread: id, wanted, held: &held, stack: own.stack });
        });
    }

    /// The lock as the process's own graph has it, if it does. Threads never wait for their process's lock on a file.
    pub fn in_own_graph(&self, hold: Hold) -> Option<Hold> {
        match self.run.layout(hold.place) {
            Some(Layout::ProcessRange) => None,
            Some(layout) if layout.is_of_file() => {
                Some(Hold { stamp: self.shared(hold.place)?.identity as u32, ..hold })
            }
            _ => Some(hold),
        }
    }

    pub fn whereabouts(&self, place: Place) -> Option<Whereabouts> {
        self.shared(place).map(|shared| shared.whereabouts)
    }

    /// Looks for long cycles.
    pub fn settle(&mut self) {
        if self.number.is_some() {
            self.in_commons(|_, commons| commons.graph.settle());
        }
    }

    pub fn ended(&mut self) {
        if self.number.is_some() {
            self.in_commons(|this, commons| {
                commons.graph.settle();
                this.private.iter().for_each(|&own| turnstile::end(&mut commons.graph, this.set_apart(own)));
                this.threads.values().for_each(|&thread| commons.graph.order().ended(thread, 0));
            });
        }
    }

    fn in_commons(&mut self, work: impl FnOnce(&mut Self, &mut Commons)) {
        let run = Arc::clone(&self.run);
        let mut commons = lock(&run.society.commons);
        self.number.get_or_insert_with(|| commons.new_thread().0);
        work(self, &mut commons);
        commons.take_findings().into_iter().for_each(|finding| run.reporter.lock_finding(finding));
    }

    fn thread(&mut self, thread: ThreadId, commons: &mut Commons) -> lock_graph::ThreadId {
        *self.threads.entry(thread).or_insert_with(|| commons.new_thread())
    }

    /// `None` for a lock on a file that is not known.
    fn in_common(&mut self, hold: &Hold, commons: &mut Commons) -> Option<Hold> {
        let own = turnstile::lock_of(hold.place);
        let shared = self.shared(own);
        let place = match &shared {
            Some(shared) => Place { address: shared.identity, ..own },
            None if self.run.is_on_file(own) => return None,
            None => {
                self.private.insert(own);
                self.set_apart(own)
            }
        };
        let whereabouts = shared.map(|shared| shared.whereabouts);
        commons.locks.entry(place).or_insert_with(|| LockRef { whereabouts, ..self.run.lock_ref(own) });
        Some(Hold { place: Place { address: place.address, ..hold.place }, ..*hold })
    }

    fn shared(&self, place: Place) -> Option<Shared> {
        if self.run.is_on_file(place) {
            self.places.on_file(place.address)
        } else {
            self.places.in_memory(place.address)
        }
    }

    fn set_apart(&self, own: Place) -> Place {
        Place { address: places::identity((self.number, own.address)), ..own }
    }
}
