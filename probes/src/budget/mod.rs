//! What a run that limits its overhead can do without, and the gates by which its probes are counted and shed.

pub mod cost;
mod gate;
mod steps;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use abi::budget::GATES;
use abi::event::Tag;
use foldhash::HashMap;
pub use gate::Gate;
use language::expression::{BuiltIn, Expression};
use language::spec::Spec;

use crate::plan::{Effect, Probe};
use crate::{EventId, Plan, TargetId};

/// Probes that are shed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// Those of one event.
    Event(EventId),
    /// Those of all blocks. Any lock may be the gate of a cycle among others, so no kind can go alone.
    Locks,
}

/// Some parts.
pub type Parts = BTreeSet<Part>;

/// The limit on a run's overhead.
#[derive(Debug)]
pub struct Budget {
    /// The time that probes may add, as a fraction of the program's own.
    pub share: f64,
    /// The parts that are never shed, since the user relies on them to act.
    pub guards: Parts,
    /// What each property needs.
    needs: Vec<Parts>,
    /// The events that would be wrong without the probes of locks.
    on_locks: Parts,
    /// For each target of a `depth`, those that ask for it.
    counted: HashMap<TargetId, Parts>,
    /// Those that a probe at a return address may serve.
    returning: Parts,
    table: Mutex<Table>,
}

#[derive(Debug, Default)]
struct Table {
    gates: Vec<&'static Gate>,
    by_purpose: HashMap<(Parts, u64), &'static Gate>,
    shed: Parts,
}

impl Plan {
    /// Gives the probes gates. `acts_on_deadlocks` makes those of locks a guard, as `enforce` does for its events.
    pub fn limit_overhead(&mut self, spec: &Spec, share: f64, acts_on_deadlocks: bool) {
        let (mut on_locks, mut counted, mut returning) = (Parts::new(), HashMap::<_, Parts>::default(), Parts::new());
        for probe in self.probes.iter().chain(self.timed.iter().map(|(_, probe)| probe)) {
            probe.walk(|expression| match expression {
                Expression::BuiltIn(BuiltIn::Holding(_), _) => on_locks.extend(parts_of(probe)),
                Expression::BuiltIn(BuiltIn::Depth { of, .. }, _) => {
                    counted.entry(self.id_of(of)).or_default().extend(parts_of(probe));
                }
                _ => {}
            });
            if probe.moment == crate::Moment::Return && !probe.effect.is_of_block() {
                returning.extend(parts_of(probe));
            }
        }
        on_locks.extend(self.timed.iter().flat_map(|(_, probe)| parts_of(probe)));
        let of_races = (0..).zip(&self.events).filter(|(_, event)| event.flags & Tag::WITH_HOLDS != 0);
        on_locks.extend(of_races.map(|(event, _)| Part::Event(EventId(event))));

        let probed = |property| spec.sources(property).into_iter().filter(|&event| event > EventId::SHUTDOWN);
        let needs: Vec<Parts> = spec.properties.iter().map(|it| probed(it).map(Part::Event).collect()).collect();
        let enforced = spec.properties.iter().zip(&needs).filter(|(it, _)| it.reactions.enforcement.is_some());
        let mut guards: Parts = enforced.flat_map(|(_, needs)| needs).copied().collect();
        guards.extend((acts_on_deadlocks || !guards.is_disjoint(&on_locks)).then_some(Part::Locks));
        let table = Mutex::default();
        self.budget = Some(Arc::new(Budget { share, guards, needs, on_locks, counted, returning, table }));
    }

    /// `None` unless the overhead is limited.
    pub fn budget(&self) -> Option<&Arc<Budget>> {
        self.budget.as_ref()
    }
}

fn parts_of(probe: &Probe) -> Parts {
    match probe.effect {
        Effect::Raise(_) | Effect::Count => probe.serves.iter().copied().map(Part::Event).collect(),
        _ => [Part::Locks].into(),
    }
}

impl Budget {
    /// Adds all that must go with some parts, and all that then serves no property.
    pub fn widen(&self, shed: &mut Parts) {
        if shed.contains(&Part::Locks) {
            shed.extend(&self.on_locks);
        }
        let (judged, unjudged): (Vec<_>, Vec<_>) = self.needs.iter().partition(|needs| needs.is_disjoint(shed));
        shed.extend(unjudged.into_iter().flatten().filter(|part| !judged.iter().any(|needs| needs.contains(part))));
    }

    /// Closes each gate, present or future, that is only for these parts.
    pub fn close_gates(&self, shed: &Parts) {
        let mut table = self.table();
        table.gates.iter().for_each(|gate| gate.close_if_among(shed));
        table.shed.clone_from(shed);
    }

    /// All so far, by their numbers.
    pub fn gates(&self) -> Vec<&'static Gate> {
        self.table().gates.clone()
    }

    /// Probes with the same purpose and cost share one.
    fn gate(&self, parts: Parts, nanoseconds: u64) -> Option<&'static Gate> {
        let (mut table, purpose) = (self.table(), (parts, nanoseconds));
        let known = table.by_purpose.get(&purpose).copied();
        if known.is_some() || purpose.0.is_empty() || table.gates.len() == GATES {
            return known;
        }
        // There are few, and each thread and breakpoint that names one may last as long as the run.
        let gate = &*Box::leak(Box::new(Gate::new(table.gates.len(), purpose.0.clone(), nanoseconds)));
        gate.close_if_among(&table.shed);
        table.gates.push(gate);
        table.by_purpose.insert(purpose, gate);
        Some(gate)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
