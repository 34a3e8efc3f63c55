//! Judges `never concurrent` and the watched variables, on the events that come with their thread's locks.

mod intake;
mod occurrence;
mod process;
mod rules;
mod shedding;
mod views;

use std::collections::BTreeSet;
use std::sync::Arc;

use agent::{Batch, Happening, ProcessKey, Program, Stacks, ThreadId, Threading};
use foldhash::HashMap;
use language::spec::{EventId, Spec};
use lock_graph::Race;
use monitor_core::Time;

use crate::memory::Meter;
use crate::properties::Cast;
use crate::report::{Caveat, Reporter, list};
use intake::{Intake, Raised};
use occurrence::{Detail, Namer};
use process::Member;

/// The name of the warning about the variables of `watch`.
pub const VIEW_CONSISTENCY: &str = "view_consistency";

type Engine = lock_graph::Races<Detail>;

pub struct Races {
    spec: Arc<Spec>,
    intake: Intake,
    processes: HashMap<ProcessKey, Member>,
    /// The thread of the next event, if its locks have come.
    holder: Option<ThreadId>,
    /// Each with its process and the index of its later event.
    found: Vec<(Program, u64, Race<Detail>)>,
    /// By event, whether some went unseen, and whether some came without their locks.
    unseen: Vec<bool>,
    bare: Vec<bool>,
    has_gap: bool,
    has_given_up: bool,
    meter: Meter,
    /// The rules that have lost accesses to the limit on memory.
    shed: BTreeSet<usize>,
}

impl Races {
    /// `None` for a spec with no `never concurrent`.
    pub fn new(spec: &Arc<Spec>) -> Option<Self> {
        spec.properties.iter().any(|property| property.is_of_races()).then(|| Self {
            spec: Arc::clone(spec),
            intake: Intake::new(spec),
            processes: HashMap::default(),
            holder: None,
            found: Vec::new(),
            unseen: vec![false; spec.events.len()],
            bare: vec![false; spec.events.len()],
            has_gap: false,
            has_given_up: false,
            meter: Meter::default(),
            shed: BTreeSet::new(),
        })
    }

    /// Takes each entry of the stream. `index` is the count of events so far.
    pub fn follow(&mut self, what: &Happening, (time, index): (Option<Time>, u64), batch: &Batch, stacks: &Stacks) {
        let Some(key) = what.process() else { return };
        if let Happening::Started(_, program) = what {
            self.has_gap |= program.was_running;
            self.processes.insert(key, Member::new(program));
        }
        let holder = self.holder.take();
        let Some(member) = self.processes.get_mut(&key) else { return };
        self.has_gap |= matches!(
            what,
            Happening::Gap(_)
                | Happening::Dropped(..)
                | Happening::Lost(_)
                | Happening::Threading(_, _, Threading::Gap)
        );
        match *what {
            Happening::Holding { thread, ref holds, .. } => {
                self.holder = Some(thread);
                batch.holds[holds.start as usize..holds.end as usize].clone_into(&mut self.intake.holding);
                member.holds(thread, &self.intake.holding);
            }
            Happening::Event { event, tid, stack, ref values, .. } if self.intake.wants(event) => match holder {
                Some(id) => {
                    self.intake.add(member, Raised { event, thread: (id, tid), time, stack, batch, values }, stacks)
                }
                None => self.bare[event.0] = true,
            },
            Happening::Threading(_, thread, threading) => member.follow(thread, threading),
            Happening::Layout(_, ref layout) => member.layout = Arc::clone(&layout.0),
            Happening::Gap(_) | Happening::Dropped(..) => member.forget_past(),
            Happening::Ended(_) => member.end(),
            _ => {}
        }
        self.has_given_up |= member.engine.has_given_up();
        self.found.extend(member.engine.take_races().into_iter().map(|race| (member.program.clone(), index, race)));
        if matches!(what, Happening::Ended(_) | Happening::Lost(_)) {
            self.processes.remove(&key);
        }
    }

    /// An event that goes unseen can hide a race, but cannot make one.
    pub fn lose_sight_of(&mut self, events: &[EventId]) {
        events.iter().for_each(|event| self.unseen[event.0] = true);
    }

    pub fn has_news(&self) -> bool {
        !self.found.is_empty()
    }

    pub fn report(&mut self, reporter: &Reporter, cast: &Cast, stacks: &Stacks) {
        for (program, event_index, race) in self.found.drain(..) {
            reporter.race(Namer { spec: &self.spec, program: &program, cast, stacks, event_index }.finding(race));
        }
    }

    /// Says what has kept it from judging.
    pub fn finish(&mut self, reporter: &Reporter, is_prefix: bool) {
        self.has_gap |= !is_prefix && !self.processes.is_empty();
        let bare = Vec::from_iter(self.spec.events.iter().zip(&self.bare).filter(|it| *it.1).map(|it| &it.0.name));
        if !bare.is_empty() {
            reporter.caveat(Caveat {
                message: format!("no race of {} can be found, since the locks of those events are missing", list(bare)),
                help: Some(
                    "a recording has them only for the events of a `never concurrent`; record with this spec".into(),
                ),
            });
        }
        if self.has_given_up {
            let message = "events held too many different sets of locks to compare them all, so a race may be missed";
            reporter.caveat(Caveat { message: message.into(), help: None });
        }
    }

    /// Whether a property, given by its index, would have been found violated if it was.
    pub fn has_seen_all(&self, property: usize) -> bool {
        let mut events = self.spec.properties[property].alphabet.iter().map(|pattern| pattern.event.0);
        !self.has_gap
            && !self.has_given_up
            && !self.has_shed(property)
            && !events.any(|event| self.unseen[event] || self.bare[event])
    }
}
