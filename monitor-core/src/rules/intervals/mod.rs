//! Makes all the intervals of a spec, each after those that it is made from.
//!
//! They are kept together so that each knows how early the parts that are yet to come can begin, and frees the rest.

mod group;
mod maker;
mod span;

use foldhash::{HashMap, HashSet};
use group::{Group, Values};
use language::interval::{Link, Relation};
use language::spec::{EventId, Spec};
use maker::{Groups, Maker};
pub use span::Span;
use span::{LEFT, Point, RIGHT, point, time_of};

use crate::atom::{Atom, Atoms};
use crate::body::World;
use crate::log::Logged;
use crate::shedding::hashed;
use crate::{Refusal, Time};

/// No sweep is worth starting for fewer new parts. Debug builds sweep early, so that tests meet it.
const FEWEST_SWEPT: usize = if cfg!(debug_assertions) { 1 } else { 1024 };

pub struct Intervals {
    makers: Vec<Maker>,
    traits: Vec<Traits>,
    /// By event, each maker and side that has it.
    takers: Vec<Vec<(usize, usize)>>,
    /// By process, what each maker keeps. Those that are across processes use the entry of no process.
    stores: HashMap<Option<i64>, Vec<Store>>,
    /// The processes whose past is unknown, and those that lack records anywhere.
    late: HashSet<Option<i64>>,
    lost: HashSet<Option<i64>>,
    serial: u64,
    next_sweep: u64,
}

#[derive(Clone, Copy)]
struct Traits {
    /// By side, the maker of its interval; `None` for an event.
    sources: [Option<usize>; 2],
    /// Whether each of its intervals is made at the time of its end.
    is_prompt: bool,
    is_shared: bool,
    works_late: bool,
    has_stopped: bool,
}

struct Store {
    groups: Groups,
    /// The latest point that it has had. It stays in order even across processes.
    now: Point,
    /// No interval that it is yet to make begins earlier.
    horizon: Point,
}

impl Intervals {
    /// `works_late` says which can be made after an unknown past.
    pub fn new(spec: &Spec, works_late: impl Fn(EventId) -> bool, atoms: &mut Atoms) -> Result<Self, Refusal> {
        let (mut makers, mut traits) = (Vec::<Maker>::new(), Vec::<Traits>::new());
        let mut takers = vec![Vec::new(); spec.events.len()];
        for (number, definition) in spec.intervals.iter().enumerate() {
            let maker = Maker::new(definition, atoms).map_err(|refused| refused.of(0, &definition.frame.name))?;
            let (sides, is_shared) = (&maker.recipe.sides, definition.frame.across_processes);
            sides.iter().enumerate().for_each(|(side, it)| takers[it.matcher.event.0].push((number, side)));
            let source = |side: usize| {
                let event = sides.get(side)?.matcher.event;
                makers.iter().position(|other| other.recipe.event == event)
            };
            let sources = [LEFT, RIGHT].map(source);
            let is_prompt = maker.recipe.link != Some(Link::With(Relation::Slice))
                && sources.iter().flatten().all(|&it| traits[it].is_prompt && traits[it].is_shared == is_shared);
            let works_late = works_late(definition.event);
            traits.push(Traits { sources, is_prompt, is_shared, works_late, has_stopped: false });
            makers.push(maker);
        }
        let (stores, late, lost) = Default::default();
        Ok(Self { makers, traits, takers, stores, late, lost, serial: 0, next_sweep: 0 })
    }

    /// Takes an event, which is an instant unless it has a span.
    #[inline]
    pub fn offer(&mut self, event: EventId, arguments: &[Atom], span: Option<Span>, record: &Logged) {
        if event == EventId::SHUTDOWN {
            return self.end(record.process);
        }
        for &(number, side) in &self.takers[event.0] {
            let Traits { is_shared, works_late, has_stopped, .. } = self.traits[number];
            if has_stopped || self.lost.contains(&record.process) || !works_late && self.late.contains(&record.process)
            {
                continue;
            }
            let stores = stores_of(&mut self.stores, record.process.filter(|_| !is_shared), self.traits.len());
            let now = &mut stores[number].now;
            *now = point(record.time.max(time_of(*now)), record.index);
            self.makers[number].offer(side, arguments, span.unwrap_or(Span::at(*now)), self.serial);
        }
        self.serial += u64::from(!self.takers[event.0].is_empty());
    }

    /// Lets the first maker that has new parts emit what they make. Returns whether there was one.
    #[inline]
    pub fn settle(&mut self, process: Option<i64>, world: &mut World) -> bool {
        let Some(number) = self.makers.iter().position(|maker| !maker.arrivals.is_empty()) else { return false };
        let stores = stores_of(&mut self.stores, process.filter(|_| !self.traits[number].is_shared), self.traits.len());
        let coming = coming(&self.traits, stores, number);
        self.makers[number].settle(&mut stores[number].groups, coming, world);
        true
    }

    /// Frees all that has become useless, once enough has been added to pay for that. No maker may have new parts.
    #[inline]
    pub fn sweep_if_due(&mut self, process: Option<i64>, time: Time) {
        if self.serial < self.next_sweep {
            return;
        }
        for (&own, stores) in &mut self.stores {
            for (number, Maker { recipe, .. }) in self.makers.iter().enumerate() {
                if own == process && !self.traits[number].is_shared {
                    stores[number].now = point(time, 0).max(stores[number].now);
                }
                let (coming, store) = (coming(&self.traits, stores, number), &mut stores[number]);
                let prospect = recipe.prospect(coming);
                store.groups.retain(|_, group| prospect.is_some_and(|prospect| group.tidy(&prospect, true)));
                store.groups.shrink_to(2 * store.groups.len());
                store.horizon = match recipe.link {
                    Some(Link::With(_)) => store
                        .groups
                        .values()
                        .map(|it| it.earliest())
                        .chain(coming.map(|it| it.begin))
                        .fold(Point::MAX, Point::min),
                    _ => coming[LEFT].begin,
                };
            }
        }
        let work = self.len() + self.stores.len() * self.makers.len();
        self.next_sweep = self.serial + FEWEST_SWEPT.max(if cfg!(debug_assertions) { work / 8 } else { work }) as u64;
    }

    fn end(&mut self, process: Option<i64>) {
        self.forget(process);
        self.late.remove(&process);
        self.lost.remove(&process);
    }

    fn forget(&mut self, process: Option<i64>) {
        let Some(stores) = self.stores.get_mut(&process).filter(|_| process.is_none()) else {
            return drop(self.stores.remove(&process));
        };
        stores.iter_mut().zip(&self.traits).filter(|(_, it)| !it.is_shared).for_each(|(it, _)| *it = Store::new());
    }

    /// Records of a process are missing before this point, and if `is_lost` perhaps after it too.
    pub fn miss_records(&mut self, process: Option<i64>, is_lost: bool) {
        self.forget(process);
        if is_lost { &mut self.lost } else { &mut self.late }.insert(process);
    }

    /// Makes no more of these.
    pub fn stop(&mut self, events: &[EventId]) {
        let all = self.makers.iter().zip(&mut self.traits);
        all.for_each(|(maker, traits)| traits.has_stopped |= events.contains(&maker.recipe.event));
    }

    /// Frees the parts of one. It goes on as after an unknown past, if it can and is made of events alone.
    pub fn shed(&mut self, event: EventId) {
        let Some(number) = self.number(event) else { return };
        let traits = &mut self.traits[number];
        traits.has_stopped |= !traits.works_late || traits.sources != [None; 2];
        self.free(number);
    }

    /// Makes no more of those that have one of these as a part, and frees what they have.
    pub fn stop_takers_of(&mut self, events: &[EventId]) {
        for (number, _) in Vec::from_iter(events.iter().flat_map(|event| &self.takers[event.0]).copied()) {
            self.traits[number].has_stopped = true;
            self.free(number);
        }
    }

    fn free(&mut self, number: usize) {
        self.stores.values_mut().for_each(|stores| stores[number].groups = Groups::default());
    }

    fn number(&self, event: EventId) -> Option<usize> {
        self.makers.iter().position(|maker| maker.recipe.event == event)
    }

    /// About how much memory one has, with its long values.
    pub fn bytes(&self, event: EventId, atoms: &Atoms) -> usize {
        let Some(number) = self.number(event) else { return 0 };
        let stores = || self.stores.values().map(|stores| &stores[number]);
        let of_store = |Store { groups, .. }: &Store| {
            hashed::<(Values, Group)>(groups.capacity()) + groups.values().map(Group::bytes).sum::<usize>()
        };
        stores().map(of_store).sum::<usize>() + atoms.bytes_of(|hold| stores().for_each(|store| store.trace(hold)))
    }

    /// How many parts and spans it keeps.
    pub fn len(&self) -> usize {
        self.stores.values().flatten().flat_map(|store| store.groups.values()).map(|group| group.len()).sum()
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.stores.values().flatten().for_each(|store| store.trace(hold));
    }
}

impl Store {
    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        for (key, group) in &self.groups {
            let parts = group.sides.iter().flat_map(|shelf| &shelf.parts);
            parts.flat_map(|part| &part.values).chain(key).copied().for_each(&mut *hold);
        }
    }

    fn new() -> Self {
        Self { groups: Groups::default(), now: Point::MIN, horizon: Point::MIN }
    }
}

#[inline]
fn stores_of(stores: &mut HashMap<Option<i64>, Vec<Store>>, process: Option<i64>, makers: usize) -> &mut [Store] {
    stores.entry(process).or_insert_with(|| (0..makers).map(|_| Store::new()).collect())
}

/// By side, the earliest beginning and end of the parts that a maker is yet to get.
#[inline]
fn coming(traits: &[Traits], stores: &[Store], number: usize) -> [Span; 2] {
    let now = stores[number].now;
    traits[number].sources.map(|source| match source {
        None => Span::at(now),
        Some(source) if traits[source].is_shared != traits[number].is_shared => Span::at(Point::MIN),
        Some(source) => {
            let begin = stores[source].horizon;
            Span { begin, end: if traits[source].is_prompt && !traits[source].is_shared { now } else { begin } }
        }
    })
}
