//! Finds the parameters that name the same things, from a sample of the values of each.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use language::spec::{EventId, Spec};
use language::value::Type;
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use super::kind::{Kind, Symbol};
use crate::BlindSpot;
use crate::atom::{Atom, Atoms, Number};
use crate::body::Moment;
use crate::listener::{Listener, Process};

/// How many values each parameter adds to the sample of a trace.
const QUOTA: u32 = 1024;
/// A whole number below this is as likely a status or a size as a name.
const SMALL: u128 = 1 << 16;
/// Small numbers under different names must share this many values, and nearly all that they have.
const FEWEST_SHARED: u64 = 8;
const RECENT_BITS: u32 = 14;

/// A parameter of an event.
struct Place {
    event: EventId,
    position: usize,
    is_small: bool,
    /// Whether it has had a fraction or a truth.
    is_measure: bool,
    quota: u32,
    /// How many of the sampled values it has had.
    values: u64,
}

pub struct Survey {
    places: Vec<Place>,
    /// Where the places of each event start, and where the last end.
    starts: Vec<usize>,
    sample: HashMap<Atom, SmallVec<[u32; 4]>>,
    /// Where values outside the sample last were, so that a rare event late in a trace still meets its kind.
    recent: Vec<(Atom, u32)>,
    shared: BTreeMap<(usize, usize), u64>,
    /// Events that some trace has only a part of. Nothing is learned about them.
    pub unseen: BTreeSet<EventId>,
}

impl Survey {
    pub fn new(spec: &Spec) -> Self {
        let (mut places, mut starts) = (Vec::new(), vec![0]);
        for (event, declared) in (0..).map(EventId).zip(&spec.events) {
            places.extend(declared.parameters.iter().enumerate().map(|(position, parameter)| Place {
                event,
                position,
                is_small: !matches!(parameter.ty, Some(Type::Pointer | Type::Text)),
                is_measure: parameter.ty.is_some_and(Type::is_float),
                quota: 0,
                values: 0,
            }));
            starts.push(places.len());
        }
        let (sample, recent, shared, unseen) = Default::default();
        Self { places, starts, sample, recent, shared, unseen }
    }

    pub fn begin_trace(&mut self) {
        self.sample.clear();
        self.recent = vec![(Atom::NULL, 0); 1 << RECENT_BITS];
        self.places.iter_mut().for_each(|place| place.quota = QUOTA);
    }

    fn note(&mut self, place: usize, value: Atom) {
        let mut earlier = None;
        let known = match self.sample.get_mut(&value) {
            Some(known) => known,
            None => {
                let slot = value.bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - RECENT_BITS);
                let (last, at) = std::mem::replace(&mut self.recent[slot as usize], (value, place as u32));
                let Some(quota) = self.places[place].quota.checked_sub(1) else { return };
                (self.places[place].quota, earlier) = (quota, (last == value).then_some(at as usize));
                self.sample.entry(value).or_default()
            }
        };
        for place in earlier.into_iter().chain([place]) {
            if !known.contains(&(place as u32)) {
                self.places[place].values += 1;
                known.iter().for_each(|&other| *self.shared.entry((other as usize, place)).or_default() += 1);
                known.push(place as u32);
            }
        }
    }

    /// The sets of two or more parameters that share their values.
    pub fn kinds(&self, spec: &Spec) -> Vec<Kind> {
        let name = |place: &Place| &spec.events[place.event.0].parameters[place.position].name;
        let mut sets = UnionFind::new(self.places.len());
        for (&(one, other), shared) in &self.shared {
            let shared = shared + self.shared.get(&(other, one)).unwrap_or(&0);
            let pair @ [first, second] = [&self.places[one], &self.places[other]];
            let are_alike = match first.is_small || second.is_small {
                true if first.event == second.event => false,
                true if name(first) != name(second) => {
                    shared >= FEWEST_SHARED && 10 * shared >= 9 * first.values.max(second.values)
                }
                _ => 2 * shared >= first.values.min(second.values),
            };
            if are_alike && !pair.iter().any(|place| place.is_measure || self.unseen.contains(&place.event)) {
                sets.union(one, other);
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.places
            .iter()
            .zip(sets.into_labeling())
            .for_each(|(place, set)| groups.entry(set).or_default().push(place));
        let kind = |places: Vec<&Place>| Kind {
            is_small: places.iter().all(|place| place.is_small),
            symbols: places.iter().map(|place| Symbol::new(place.event, 1 << place.position)).collect(),
        };
        groups.into_values().filter(|places| places.len() > 1).map(kind).collect()
    }
}

impl Listener for Survey {
    fn event(&mut self, _: Process, moment: &Moment<'_>, atoms: &Atoms) {
        for (index, &value) in (self.starts[moment.event.0]..self.starts[moment.event.0 + 1]).zip(moment.arguments) {
            let place = &mut self.places[index];
            match atoms.number(value) {
                _ if place.is_measure || value == Atom::NULL => continue,
                Some(Number::Integer(-1 | 0)) => continue,
                Some(Number::Integer(number)) => place.is_small &= number.unsigned_abs() < SMALL,
                None if value != Atom::TRUE && value != Atom::FALSE => place.is_small = false,
                _ => place.is_measure = true,
            }
            self.note(index, value);
        }
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        if let BlindSpot::Unseen(events) = spot {
            self.unseen.extend(events);
        }
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.sample.keys().copied().chain(self.recent.iter().map(|&(value, _)| value)).for_each(hold);
    }
}
