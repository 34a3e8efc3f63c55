//! Judges `never concurrent` and the watched variables, on the events that come with their thread's locks.

mod occurrence;
mod process;
mod rules;
mod views;

use std::cell::LazyCell;
use std::sync::Arc;

use agent::{Batch, Happening, Held, Holding, ProcessKey, StackId, Stacks, ThreadId, Threading};
use foldhash::HashMap;
use language::spec::{EventId, Spec};
use lock_graph::{Access, Hold, Place, Race};
use monitor_core::{Time, Value};

use crate::properties::{Cast, arguments};
use crate::report::{Caveat, Reporter, fingerprint, is_runtime, list};
use occurrence::{Detail, Namer, Occurrence};
use process::Member;
use rules::Role;
use views::Use;

/// The name of the warning about the variables of `watch`.
pub const VIEW_CONSISTENCY: &str = "view_consistency";

type Engine = lock_graph::Races<Detail>;

pub struct Races {
    spec: Arc<Spec>,
    /// By event.
    roles: Vec<Vec<Role>>,
    watched: Option<EventId>,
    processes: HashMap<ProcessKey, Member>,
    /// The thread of the next event, if its locks have come, and those locks.
    holder: Option<ThreadId>,
    holding: Vec<Holding>,
    /// By stack.
    sites: Vec<Option<u64>>,
    found: Vec<(agent::Program, u64, Race<Detail>)>,
    /// By event, whether some went unseen, and whether some came without their locks.
    unseen: Vec<bool>,
    bare: Vec<bool>,
    has_gap: bool,
    has_given_up: bool,
    /// Scratch space for one access.
    slice: Vec<u8>,
    holds: Vec<Hold>,
}

impl Races {
    /// `None` for a spec with no `never concurrent`.
    pub fn new(spec: &Arc<Spec>) -> Option<Self> {
        let (processes, holder, holding, sites, found, has_gap, has_given_up, slice, holds) = Default::default();
        spec.properties.iter().any(|property| property.is_of_races()).then(|| Self {
            spec: Arc::clone(spec),
            roles: rules::roles(spec),
            watched: spec.events.iter().position(|event| event.is_of_watch()).map(EventId),
            processes,
            holder,
            holding,
            sites,
            found,
            unseen: vec![false; spec.events.len()],
            bare: vec![false; spec.events.len()],
            has_gap,
            has_given_up,
            slice,
            holds,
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
        self.has_gap |=
            matches!(what, Happening::Gap(_) | Happening::Lost(_) | Happening::Threading(_, _, Threading::Gap));
        match *what {
            Happening::Holding { thread, ref holds, .. } => {
                self.holder = Some(thread);
                batch.holds[holds.start as usize..holds.end as usize].clone_into(&mut self.holding);
                if let Some(views) = member.views.get_mut(&thread) {
                    views.keep(thread, &self.holding, &mut member.engine);
                }
            }
            Happening::Event { event, .. } if self.roles[event.0].is_empty() => return,
            Happening::Event { event, tid, stack, ref values, .. } => {
                let Some(thread) = holder else { return self.bare[event.0] = true };
                let (Member { engine, layout, views, .. }, holding) = (&mut *member, &self.holding);
                let occurrence = LazyCell::new(|| {
                    let arguments = arguments(batch, values).map(rules::literal).collect();
                    let (held, layout) = (holding.iter().map(|it| it.held).collect(), Arc::clone(layout));
                    Arc::new(Occurrence { event, arguments, thread: (thread, tid), time, stack, held, layout })
                });
                let argument = |place| arguments(batch, values).nth(place).unwrap_or(Value::Null);
                let mut site = site_of(&mut self.sites, stack, stacks);
                if Some(event) == self.watched
                    && let (Value::Unsigned(address), Value::Text(access)) = (argument(1), argument(2))
                {
                    // One instruction may use several variables, and each gets its report.
                    site = fingerprint((site, address));
                    if access != "wider" && !holding.is_empty() {
                        let used = Use { address, writes: access != "read", site, occurrence: Arc::clone(&occurrence) };
                        views.entry(thread).or_default().add(thread, holding, &used, engine);
                    }
                }
                self.holds.clear();
                self.holds.extend(holding.iter().map(|it| hold(&it.held)));
                for role in &self.roles[event.0] {
                    if role.matches(argument, &mut self.slice) {
                        let (slice, held, thread) = (&self.slice[..], &self.holds[..], lock_graph::ThreadId(thread.0));
                        let access =
                            Access { rule: role.property, slice, is_second: role.is_second, site, thread, held };
                        engine.add(access, || Detail::Event(role.pattern, Arc::clone(&occurrence)));
                    }
                }
            }
            Happening::Threading(_, thread, threading) => member.follow(thread, threading),
            Happening::Layout(_, ref layout) => member.layout = Arc::clone(&layout.0),
            Happening::Gap(_) => member.forget_past(),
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
        !self.has_gap && !self.has_given_up && !events.any(|event| self.unseen[event] || self.bare[event])
    }
}

/// The innermost frame that is outside the C library and its like.
fn site_of(sites: &mut Vec<Option<u64>>, stack: StackId, stacks: &Stacks) -> u64 {
    sites.resize(sites.len().max(stack.0 as usize + 1), None);
    *sites[stack.0 as usize].get_or_insert_with(|| {
        let frames = stacks.get(stack);
        let own = frames.iter().find(|frame| !frame.module.as_deref().is_some_and(is_runtime)).or(frames.first());
        fingerprint(own.map(|frame| (frame.module.as_ref().map(|module| module.path()), frame.address)))
    })
}

fn hold(&Held { lock, shared, site }: &Held) -> Hold {
    Hold { place: Place { address: lock.address, kind: lock.kind.0 }, stamp: lock.stamp, shared, site }
}
