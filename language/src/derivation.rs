//! Which events a spec derives, and from which.

use std::collections::{BTreeMap, BTreeSet};

use crate::property::{Body, Property};
use crate::spec::{EventId, Spec};

/// Where an event comes from that is in no program or trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// From `emit`.
    Emitted,
    /// From an `interval`. Its last two parameters are its beginning and its end.
    Interval,
}

/// For each derived event, those that bear on it directly.
pub struct Dependencies(BTreeMap<EventId, BTreeSet<EventId>>);

impl Property {
    /// The events that it can emit.
    pub fn emitted(&self) -> BTreeSet<EventId> {
        let emits: Vec<_> = match &self.body {
            Body::Machine(machine) => {
                machine.states.iter().flat_map(|state| &state.transitions).flat_map(|it| &it.emits).collect()
            }
            Body::Rules(rules) => rules.rules.iter().flat_map(|rule| &rule.emits).collect(),
            _ => Vec::new(),
        };
        emits.into_iter().map(|emit| emit.event).collect()
    }

    /// Whether one of its rules reads `time`.
    pub fn reads_time(&self) -> bool {
        matches!(&self.body, Body::Rules(rules) if rules.rules.iter().any(|rule| rule.time.is_some()))
    }

    /// The events of its patterns.
    pub fn events(&self) -> impl Iterator<Item = EventId> + Clone {
        self.named_patterns().iter().map(|pattern| pattern.event)
    }
}

impl Spec {
    /// Whether an event comes from `emit` or an `interval`.
    pub fn is_derived(&self, event: EventId) -> bool {
        self.events[event.0].derivation.is_some()
    }

    /// The properties, and then the frames of the intervals: all that has patterns.
    pub fn consumers(&self) -> impl Iterator<Item = &Property> {
        self.properties.iter().chain(self.intervals.iter().map(|interval| &interval.frame))
    }

    /// Each derived event, with each property or frame of an interval that derives it.
    pub fn derivers(&self) -> impl Iterator<Item = (EventId, &Property)> {
        let emitted = self.properties.iter().flat_map(|it| it.emitted().into_iter().map(move |event| (event, it)));
        emitted.chain(self.intervals.iter().map(|interval| (interval.event, &interval.frame)))
    }

    /// What its derived events come from.
    pub fn dependencies(&self) -> Dependencies {
        let mut direct = BTreeMap::<_, BTreeSet<_>>::new();
        self.derivers().for_each(|(event, deriver)| direct.entry(event).or_default().extend(deriver.events()));
        Dependencies(direct)
    }

    /// Whether the times of events bear on a property: by its time bounds, its rules, or how its events are derived.
    pub fn needs_times(&self, property: &Property) -> bool {
        if property.is_timed() || property.reads_time() {
            return true;
        }
        let mut derived = Vec::from_iter(property.events().filter(|&event| self.is_derived(event)));
        if derived.is_empty() {
            return false;
        }
        derived.extend(self.dependencies().upstream(derived.clone()));
        self.derivers().any(|(it, by)| (self.events[it.0].is_interval() || by.reads_time()) && derived.contains(&it))
    }

    /// The events that a program or trace must supply for a property: its own, or those that they are derived from.
    pub fn sources(&self, property: &Property) -> Vec<EventId> {
        let (derived, mut sources): (Vec<_>, Vec<_>) = property.events().partition(|&event| self.is_derived(event));
        if !derived.is_empty() {
            sources.extend(self.dependencies().upstream(derived).into_iter().filter(|&event| !self.is_derived(event)));
        }
        sources
    }
}

impl Dependencies {
    /// All that bears on some events, directly or not. One of them is in it only by way of another, or of a cycle.
    pub fn upstream(&self, mut events: Vec<EventId>) -> BTreeSet<EventId> {
        let mut reached = BTreeSet::new();
        while let Some(event) = events.pop() {
            events.extend(self.0.get(&event).into_iter().flatten().filter(|&&source| reached.insert(source)));
        }
        reached
    }
}
