//! Passes what a trace cannot show on to the events that are derived from it.

use std::collections::BTreeSet;

use language::formula::{Formula, Interval, Regex};
use language::interval::{Link, Relation};
use language::property::{Body, Property, Quantifier};
use language::spec::{EventId, Spec};

use crate::BlindSpot;

/// Which events of a kind are still derived after an unknown past. All that are derived are real.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Yield {
    None,
    Some,
    /// The intervals that begin after it.
    Recent,
    All,
}

pub struct Blindness {
    /// By event.
    yields: Vec<Yield>,
    /// Each derived event, with all that it depends on.
    upstream: Vec<(EventId, BTreeSet<EventId>)>,
    /// The events that are derived across processes.
    shared: Vec<EventId>,
}

impl Blindness {
    pub fn new(spec: &Spec) -> Self {
        let (dependencies, events) = (spec.dependencies(), (0..spec.events.len()).map(EventId));
        let derived = events.filter(|&event| spec.is_derived(event));
        let mut blindness = Self {
            yields: vec![Yield::All; spec.events.len()],
            upstream: derived.map(|event| (event, dependencies.upstream(vec![event]))).collect(),
            shared: spec.derivers().filter(|(_, it)| it.across_processes).map(|(event, _)| event).collect(),
        };
        while blindness.lower_yields(spec) {}
        blindness
    }

    /// Returns whether any has changed.
    fn lower_yields(&mut self, spec: &Spec) -> bool {
        let before = self.yields.clone();
        for property in &spec.properties {
            if !(is_memoryless(property) && self.least(property) == Yield::All) {
                property.emitted().into_iter().for_each(|event| self.yields[event.0] = Yield::Some);
            }
        }
        for interval in &spec.intervals {
            // These depend on parts that begin before they do.
            let looks_back = matches!(
                interval.right,
                Some((Link::With(Relation::Slice) | Link::Unless(Relation::Before | Relation::Meet), _))
            );
            let is_off = looks_back || self.least(&interval.frame) < Yield::Recent;
            self.yields[interval.event.0] = if is_off { Yield::None } else { Yield::Recent };
        }
        self.yields != before
    }

    fn least(&self, property: &Property) -> Yield {
        property.events().map(|event| self.yields[event.0]).min().unwrap_or(Yield::All)
    }

    pub fn is_derived_late(&self, event: EventId) -> bool {
        self.yields[event.0] != Yield::None
    }

    /// Whether no event that goes missing after an unknown past can mislead a property.
    pub fn spares(&self, property: &Property) -> bool {
        self.least(property) == Yield::All || is_memoryless(property)
    }

    /// The spot in terms of all events, and the derived ones that go unseen in every process because of it.
    pub fn widen(&self, spot: &BlindSpot) -> (BlindSpot, Vec<EventId>) {
        match spot {
            BlindSpot::Absent { process, events } => {
                let is_derived = |event: &EventId| self.upstream.binary_search_by_key(event, |it| it.0).is_ok();
                let is_absent =
                    |event: &EventId| *event <= EventId::SHUTDOWN || is_derived(event) || events.contains(event);
                let derived =
                    self.upstream.iter().filter(|(_, upstream)| upstream.iter().all(is_absent)).map(|it| it.0);
                let events = events.iter().copied().filter(|event| !is_derived(event)).chain(derived).collect();
                (BlindSpot::Absent { process: *process, events }, Vec::new())
            }
            BlindSpot::Unseen(events) => (spot.clone(), self.downstream(events)),
            BlindSpot::Gap { .. } => (spot.clone(), self.downstream(&self.shared)),
            BlindSpot::UnknownPast { .. } => {
                let spoilt = self.shared.iter().copied().filter(|event| self.yields[event.0] != Yield::All);
                (spot.clone(), self.downstream(&Vec::from_iter(spoilt)))
            }
        }
    }

    /// The derived events that are among these or depend on them.
    pub fn downstream(&self, events: &[EventId]) -> Vec<EventId> {
        let depends = |(own, upstream): &&(_, BTreeSet<_>)| events.iter().any(|it| it == own || upstream.contains(it));
        self.upstream.iter().filter(depends).map(|it| it.0).collect()
    }
}

/// Whether it judges each event by that event alone.
pub fn is_memoryless(property: &Property) -> bool {
    let is_one_event = |regex: &Regex| matches!(regex, Regex::Event(_));
    let has_no_memory = match &property.body {
        Body::Rules(rules) => rules.facts.is_empty(),
        Body::Never(Regex::Either(choices)) => choices.iter().all(is_one_event),
        Body::Never(regex) => is_one_event(regex),
        Body::Assert(formula) => is_invariant(formula),
        _ => false,
    };
    has_no_memory
        && property.lets.is_empty()
        && property.assumption.is_none()
        && property.quantifiers.iter().all(|&it| it == Quantifier::Each)
}

fn is_invariant(formula: &Formula) -> bool {
    use Formula::{Always, And, Compare, Constant, Event, Exists, Forall, Not, Or};
    let is_timeless = |part: &Formula| {
        matches!(part, Constant(_) | Event(_) | Compare(..) | Not(_) | And(_) | Or(_) | Forall(..) | Exists(..))
    };
    match formula {
        Forall(_, inner) => is_invariant(inner),
        Always(Interval::ANY, inner) => !inner.any(&|part| !is_timeless(part)),
        _ => false,
    }
}
