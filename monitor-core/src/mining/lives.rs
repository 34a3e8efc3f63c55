//! Follows each object from its beginning to its end, and then forgets it.

use foldhash::HashMap;
use language::spec::Spec;
use smallvec::SmallVec;

use super::draft::Subject;
use super::kind::{Kind, Kinds, Mention, Role};
use super::orders::{History, Orders};
use super::processes::Processes;
use super::support::Support;
use super::ties::{Tie, Ties};
use crate::BlindSpot;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::listener::{Listener, Process};

/// What the objects of a kind did.
#[derive(Clone, Default)]
pub struct Tally {
    pub support: Support,
    /// By symbol, how often it came with no such object, and how often with one.
    pub counts: Vec<[u64; 2]>,
    /// How many were there when their process ended, and how many an event ended in a process that was seen to end.
    pub left: u64,
    pub ended: u64,
    pub orders: Orders,
}

#[derive(Default)]
pub struct Object {
    /// Times are counts of events.
    pub born: u64,
    pub history: History,
    pub ties: Vec<Tie>,
    /// The ties that it has been the parent in.
    pub parent_in: SmallVec<[u32; 2]>,
}

/// By kind.
pub type Objects = Vec<HashMap<Atom, Object>>;

#[derive(Default)]
struct Memory {
    objects: Objects,
    /// By kind, how many have ended.
    ended: Vec<u64>,
    /// Of the process itself, whose symbols are events.
    history: History,
}

pub struct Lives {
    kinds: Kinds,
    tallies: Vec<Tally>,
    pub ties: Ties,
    pub of_processes: Orders,
    processes: Processes<Memory>,
    now: u64,
    trace: u64,
    site_mask: u64,
}

impl Lives {
    pub fn new(spec: &Spec, kinds: Vec<Kind>, site_mask: u64) -> Self {
        let (tallies, (ties, of_processes, processes)) = (vec![Tally::default(); kinds.len()], Default::default());
        Self { kinds: Kinds::new(spec, kinds), tallies, ties, of_processes, processes, now: 0, trace: 0, site_mask }
    }

    pub fn begin_trace(&mut self) {
        self.processes = Processes::default();
        self.trace += 1;
    }

    /// By kind, for those that had an object.
    pub fn subjects<'a>(&'a self, spec: &'a Spec) -> Vec<Option<Subject<'a>>> {
        let subject =
            |(kind, tally): (_, &'a Tally)| (tally.support.objects > 0).then(|| Subject::new(spec, kind, tally));
        self.kinds.all.iter().zip(&self.tallies).map(subject).collect()
    }

    fn end(&mut self, Memory { objects, ended, history }: Memory) {
        self.of_processes.end(&history);
        for ((own, tally), ended) in objects.iter().zip(&mut self.tallies).zip(ended) {
            tally.left += own.len() as u64;
            tally.ended += ended;
            for object in own.values() {
                tally.orders.end(&object.history);
                self.ties.end(object, &objects);
            }
        }
    }
}

impl Listener for Lives {
    fn event(&mut self, process: Process, moment: &Moment<'_>, atoms: &Atoms) {
        let Some((Memory { objects, ended, history }, is_whole)) = self.processes.get(process) else { return };
        self.now += 1;
        let (now, trace, site) = (self.now, self.trace, moment.origin & self.site_mask);
        if is_whole {
            self.of_processes.step(history, moment.event.0, now, (trace, 0));
        }
        objects.resize_with(self.tallies.len(), HashMap::default);
        ended.resize(self.tallies.len(), 0);
        let mentions = self.kinds.mentions(moment, atoms);
        let role = |mention: &Mention| self.kinds.all[mention.kind].symbols[mention.symbol].role;
        for mention @ &Mention { kind, symbol, value } in &mentions {
            let (tally, role, known) = (&mut self.tallies[kind], role(mention), objects[kind].get(&value));
            // One that is not known may be from the unknown past.
            if role == Role::Aside || known.is_none() && !is_whole && role != Role::Begins {
                continue;
            }
            let is_new = known.is_none() || role == Role::Begins;
            tally.counts.resize(tally.counts.len().max(symbol + 1), [0; 2]);
            tally.counts[symbol][usize::from(known.is_some())] += 1;
            tally.support.add(is_new, trace);
            if let Some(object) = known.filter(|object| !object.ties.is_empty()) {
                if role != Role::Begins {
                    self.ties.step(object, symbol, objects, trace);
                }
                if role != Role::Uses {
                    self.ties.end(object, objects);
                }
            }
            let object = objects[kind].entry(value).or_default();
            if is_new {
                *object = Object { born: now, ..Object::default() };
            }
            tally.orders.step(&mut object.history, symbol, now, (trace, site));
            if role == Role::Ends {
                tally.orders.end(&object.history);
                self.ties.end_parent(object);
                objects[kind].remove(&value);
                ended[kind] += 1;
            }
        }
        for child in mentions.iter().filter(|mention| role(mention) == Role::Begins) {
            for parent in mentions.iter().filter(|other| other.kind != child.kind && role(other) == Role::Uses) {
                self.ties.begin(child, parent, objects, trace);
            }
        }
    }

    fn shutdown(&mut self, process: Process, _: &Atoms) {
        self.processes.remove(process).into_iter().for_each(|memory| self.end(memory));
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        self.processes.allow_for(spot);
    }

    fn finish(&mut self, _: &Atoms) {
        self.processes.take_all().into_iter().for_each(|memory| self.end(memory));
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        for (&value, object) in self.processes.iter().flat_map(|memory| &memory.objects).flatten() {
            object.ties.iter().map(|tie| tie.parent).chain([value]).for_each(&mut *hold);
        }
    }
}
