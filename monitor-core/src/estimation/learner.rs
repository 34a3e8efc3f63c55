//! Counts what the slices of complete traces do.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use language::spec::Spec;

use super::contexts::Contexts;
use super::population::Population;
use super::{Learned, Model, NoEstimate};
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::listener::{Listener, Process, Shared, lock};
use crate::{BlindSpot, Monitor};

/// Learns a [`Model`] from traces, each of which is fed to a monitor of its own and finished.
pub struct Learner {
    spec: Spec,
    lessons: Shared<Lessons>,
    left_out: Vec<(usize, NoEstimate)>,
}

#[derive(Default)]
struct Lessons {
    all: Vec<Lesson>,
    has_blind_spot: bool,
}

struct Lesson {
    property: usize,
    contexts: Contexts,
    learned: Learned,
    /// Each has a clock, which counts its events. A slice is its context, and the time of its last event.
    processes: HashMap<Process, (u64, Population<(usize, u64)>)>,
}

impl Learner {
    /// For the properties of a spec.
    pub fn new(spec: &Spec) -> Self {
        let (mut lessons, mut left_out) = (Lessons::default(), Vec::new());
        for (index, property) in spec.properties.iter().enumerate() {
            match Contexts::new(spec, property, &mut Atoms::default()) {
                Ok(contexts) => {
                    let learned = Learned::empty(&property.name, &contexts);
                    lessons.all.push(Lesson { property: index, contexts, learned, processes: HashMap::default() });
                }
                Err(reason) => left_out.push((index, reason)),
            }
        }
        Self { spec: spec.clone(), lessons: Arc::new(Mutex::new(lessons)), left_out }
    }

    /// The indexes of the properties that can have no estimate.
    pub fn left_out(&self) -> &[(usize, NoEstimate)] {
        &self.left_out
    }

    /// Hears the trace of a monitor that has the same events, and has had no record yet.
    pub fn listen_to(&self, monitor: &mut Monitor) {
        for lesson in &mut lock(&self.lessons).all {
            // Its constants must be this monitor's.
            let contexts = Contexts::new(&self.spec, &self.spec.properties[lesson.property], monitor.atoms());
            contexts.into_iter().for_each(|contexts| lesson.contexts = contexts);
            lesson.processes.clear();
        }
        monitor.listen(self.lessons.clone());
    }

    /// Whether some trace has lacked events, so that the model would be wrong.
    pub fn has_blind_spot(&self) -> bool {
        lock(&self.lessons).has_blind_spot
    }

    /// What it has learned so far.
    pub fn model(&self) -> Model {
        Model { properties: lock(&self.lessons).all.iter().map(|lesson| lesson.learned.clone()).collect() }
    }
}

fn count_end(learned: &mut Learned, context: usize) {
    learned.contexts[context].next[learned.letters.len()] += 1;
}

impl Lesson {
    fn end(&mut self, process: Process) {
        let Some((clock, population)) = self.processes.remove(&process) else { return };
        self.learned.processes += 1;
        self.learned.events += clock;
        population.slices.values().for_each(|&(context, _)| count_end(&mut self.learned, context));
        if population.slices.is_empty() && self.contexts.variables == 0 {
            count_end(&mut self.learned, 0);
        }
    }
}

impl Listener for Lessons {
    fn event(&mut self, process: Process, moment: &Moment<'_>, _: &Atoms) {
        for Lesson { contexts, learned, processes, .. } in &mut self.all {
            let (clock, population) = processes.entry(process.filter(|_| !contexts.is_shared)).or_default();
            *clock += 1;
            let step = |slice: &mut (usize, u64), symbol: usize| {
                let (counts, wait) = (&mut learned.contexts[slice.0], *clock - slice.1);
                counts.next[symbol] += 1;
                // A binding waits for nothing before it has appeared.
                if slice.0 != 0 || contexts.variables == 0 {
                    let bucket = wait.ilog2() as usize;
                    counts.waits.resize(counts.waits.len().max(bucket + 1), (0, 0));
                    counts.waits[bucket] = (counts.waits[bucket].0 + 1, counts.waits[bucket].1 + wait);
                }
                *slice = (contexts.all[slice.0].next[symbol], *clock);
            };
            population.step(contexts, moment, || (0, 0), step);
            population.sweep(contexts, |_, &mut (context, time), long| {
                let is_over = contexts.all[context].is_at_rest && *clock - time > long;
                is_over.then(|| count_end(learned, context)).is_some()
            });
        }
    }

    fn shutdown(&mut self, process: Process, _: &Atoms) {
        self.all.iter_mut().filter(|lesson| !lesson.contexts.is_shared).for_each(|lesson| lesson.end(process));
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        let is_needed = |&event| self.all.iter().any(|lesson| !lesson.contexts.alphabet.of_event(event).is_empty());
        self.has_blind_spot |= match spot {
            BlindSpot::Absent { .. } => false,
            BlindSpot::Unseen(events) => events.iter().any(is_needed),
            BlindSpot::Gap { .. } | BlindSpot::UnknownPast { .. } => true,
        };
    }

    fn finish(&mut self, _: &Atoms) {
        for lesson in &mut self.all {
            Vec::from_iter(lesson.processes.keys().copied()).into_iter().for_each(|process| lesson.end(process));
        }
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.all.iter().flat_map(|lesson| lesson.processes.values()).for_each(|(_, slices)| slices.trace(hold));
    }
}
