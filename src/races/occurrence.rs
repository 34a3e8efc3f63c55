//! What is kept of an event in case it turns out to race, and what a report gets of it.

use std::sync::Arc;

use agent::{Held, Layout, Lock, Program, StackId, Stacks, ThreadId, Tid};
use language::property::{PatternId, Piece, Property};
use language::spec::{EventId, Spec};
use language::value::Literal;
use lock_graph::Race;
use monitor_core::{Binding, Time, Violation, Witnessed};

use super::intake::frames;
use super::rules::place_of;
use crate::properties::Cast;
use crate::report::{LockRef, RaceFinding, RaceProblem, Racer, Taken, ThreadRef};

pub struct Occurrence {
    pub event: EventId,
    pub arguments: Box<[Literal]>,
    pub thread: (ThreadId, Tid),
    pub time: Option<Time>,
    pub stack: StackId,
    /// Oldest first.
    pub held: Box<[Held]>,
    pub layout: Arc<Layout>,
}

#[derive(Clone)]
pub enum Detail {
    /// With the pattern that it matches.
    Event(PatternId, Arc<Occurrence>),
    /// Uses of two variables, in one hold of the lock or in two.
    View { lock: Lock, is_apart: bool, uses: [Arc<Occurrence>; 2] },
}

/// What names the parts of a race.
pub struct Namer<'a> {
    pub spec: &'a Arc<Spec>,
    pub program: &'a Program,
    pub cast: &'a Cast,
    pub stacks: &'a Stacks,
    pub event_index: u64,
}

impl Namer<'_> {
    pub fn finding(&self, Race { rule, details }: Race<Detail>) -> RaceFinding {
        let problem = match &details {
            [Detail::Event(first, earlier), Detail::Event(second, later)] => RaceProblem::Concurrent {
                violation: self.violation(rule, [(*first, earlier), (*second, later)]),
                racers: [earlier, later].map(|it| self.racer(it)).into(),
            },
            [Detail::View { lock, is_apart, uses: first }, Detail::View { uses: second, .. }] => {
                let [together, apart] = if *is_apart { [second, first] } else { [first, second] };
                let racers = |uses: &[Arc<Occurrence>; 2]| uses.each_ref().map(|it| self.racer(it)).into();
                RaceProblem::Views { lock: self.lock(*lock), together: racers(together), apart: racers(apart) }
            }
            _ => unreachable!("views have slices of their own"),
        };
        RaceFinding {
            spec: Arc::clone(self.spec),
            pid: self.program.pid,
            invocation: self.program.invocation.clone(),
            event_index: self.event_index,
            problem,
        }
    }

    fn violation(&self, index: usize, sides: [(PatternId, &Occurrence); 2]) -> Violation {
        let property = &self.spec.properties[index];
        let binding = |variable: usize| {
            let value = |(id, it): (PatternId, &Occurrence)| {
                Some(it.arguments[place_of(&property.alphabet[id.0], variable)?].clone())
            };
            let declared = &property.variables[variable];
            Some(Binding { name: declared.name.clone(), ty: declared.ty, value: sides.into_iter().find_map(value)? })
        };
        let bindings: Vec<_> = (0..property.variables.len()).map(binding).collect();
        Violation {
            property: index,
            kind: monitor_core::Kind::Violated,
            reactions: Vec::new(),
            values: Vec::new(),
            severity: property.severity,
            message: self.message(property, &bindings, sides.map(|(_, it)| it.event)),
            event_index: Some(self.event_index),
            origin: None,
            process: Some(self.program.pid.0.into()),
            bindings: bindings.into_iter().flatten().collect(),
            stands_for_more: false,
            witness: Vec::new(),
            trail: None,
            sites: None,
        }
    }

    fn message(&self, property: &Property, bindings: &[Option<Binding>], events: [EventId; 2]) -> String {
        let piece = |piece: &Piece| piece.shown(property, |id| bindings[id.0].as_ref().map(|it| it.value.clone()));
        match (&property.report, events.map(|event| &self.spec.events[event.0].name)) {
            (Some(report), _) => report.0.iter().map(piece).collect(),
            (None, [first, second]) if first == second => format!("two threads can raise `{first}` at the same time"),
            (None, [first, second]) => format!("`{first}` and `{second}` can happen at the same time"),
        }
    }

    fn racer(&self, occurrence: &Occurrence) -> Racer {
        let Occurrence { event, ref arguments, thread: (id, tid), time, stack, ref held, ref layout } = *occurrence;
        let number = id.0.saturating_sub(self.program.first_thread.0).saturating_add(1);
        // A later thread may have its id.
        let known = self.cast.thread(tid).filter(|(pid, known)| (*pid, known.number) == (self.program.pid, number));
        let arguments = arguments.iter().cloned().map(Some).collect();
        Racer {
            thread: known.map_or(ThreadRef { number, tid: Some(tid), name: None }, |(_, known)| known),
            witnessed: Witnessed { event, origin: 0, arguments, time, thread: Some(tid.0.into()) },
            stack: frames(stack, self.stacks, self.spec.events[event.0].is_of_watch()),
            held: held.iter().map(|it| Taken { lock: self.lock(it.lock), shared: it.shared, site: it.site }).collect(),
            layout: Arc::clone(layout),
        }
    }

    fn lock(&self, Lock { address, kind, .. }: Lock) -> LockRef {
        let kind = self.spec.locks.get(usize::from(kind.0)).map_or("lock", |block| &block.name);
        LockRef { address, kind: kind.into(), created_at: None, whereabouts: None }
    }
}
