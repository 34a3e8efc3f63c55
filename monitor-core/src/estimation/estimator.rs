//! Follows a belief for each slice of a trace, and one for all the slices that lie wholly in its gaps.

use indexmap::IndexMap;
use language::property::Variable;
use language::spec::Spec;
use language::value::Literal;

use super::belief::{Belief, Clock};
use super::contexts::Contexts;
use super::dynamics::Dynamics;
use super::population::{Key, Population};
use super::{Estimate, Mismatch, Model, NoEstimate};
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::listener::{Listener, Process};
use crate::{Binding, BlindSpot};

const MOST_LISTED: usize = 3;
/// A slice that is likelier than this to have held is not listed.
const LIKELY: f64 = 0.9995;

pub struct Estimator {
    properties: Vec<Result<Follower, NoEstimate>>,
    /// How many events the unknown past that comes next has.
    missing: Option<u64>,
}

struct Follower {
    dynamics: Dynamics,
    processes: IndexMap<Process, Run, foldhash::fast::RandomState>,
    tally: Tally,
}

/// Of the slices that have been judged, which are taken to be independent.
#[derive(Clone)]
struct Tally {
    variables: Vec<Variable>,
    estimate: Estimate,
}

struct Run {
    clock: Clock,
    slices: Population<Belief>,
    unseen: Belief,
    /// Whether it has gone on unwatched, so that its end is not known.
    is_cut: bool,
}

impl Estimator {
    pub fn new(spec: &Spec, model: &Model, kept: f64, atoms: &mut Atoms) -> Result<Self, Mismatch> {
        let mut properties = Vec::new();
        for property in &spec.properties {
            properties.push(match Contexts::new(spec, property, atoms) {
                Err(reason) => Err(reason),
                Ok(contexts) => {
                    let learned = model.properties.iter().find(|learned| learned.name == property.name);
                    let learned = learned.ok_or_else(|| Mismatch::Lacks(property.name.clone()))?.fitted(&contexts);
                    let learned = learned.ok_or_else(|| Mismatch::Differs(property.name.clone()))?;
                    let has_events = learned.contexts[0].next.iter().rev().skip(1).any(|&count| count > 0);
                    let estimate = Estimate { probability: 1.0, unseen: 1.0, least_likely: Vec::new() };
                    let follower = || Follower {
                        dynamics: Dynamics::new(contexts, &learned, kept),
                        processes: IndexMap::default(),
                        tally: Tally { variables: property.variables.clone(), estimate },
                    };
                    (has_events && learned.events > 0).then(follower).ok_or(NoEstimate::NotLearned)
                }
            });
        }
        Ok(Self { properties, missing: None })
    }

    /// By property. What is pending in a process that has not ended does not fail.
    pub fn estimates(&mut self, atoms: &Atoms) -> Vec<Result<Estimate, NoEstimate>> {
        let estimate = |property: &mut Result<Follower, NoEstimate>| {
            let Follower { dynamics, processes, tally } = property.as_mut().map_err(|reason| *reason)?;
            let mut tally = tally.clone();
            processes.values_mut().for_each(|run| tally.add_run(run, dynamics, false, atoms));
            Ok(tally.estimate)
        };
        self.properties.iter_mut().map(estimate).collect()
    }

    /// About how much memory it has for a property.
    pub fn bytes(&self, property: usize) -> usize {
        let runs = self.properties[property].iter().flat_map(|follower| follower.processes.values());
        runs.map(|run| run.slices.bytes(Belief::bytes)).sum()
    }

    pub fn shed(&mut self, property: usize) {
        if self.properties[property].is_ok() {
            self.properties[property] = Err(NoEstimate::Shed);
        }
    }

    /// A property is given up if `work` returns false.
    fn each(&mut self, mut work: impl FnMut(&mut Follower) -> bool) {
        for property in &mut self.properties {
            if property.as_mut().is_ok_and(|follower| !work(follower)) {
                *property = Err(NoEstimate::Uncounted);
            }
        }
    }
}

impl Follower {
    fn run(&mut self, process: Process) -> (&mut Run, &Dynamics, &mut Tally) {
        let Self { dynamics, processes, tally } = self;
        let run = processes.entry(process.filter(|_| !dynamics.contexts.is_shared)).or_insert_with(|| Run {
            clock: Clock::default(),
            slices: Population::default(),
            unseen: Belief::at_start(dynamics),
            is_cut: false,
        });
        (run, dynamics, tally)
    }
}

impl Tally {
    fn add(&mut self, key: &Key, (failing, holding): (f64, f64), atoms: &Atoms) {
        if failing == 0.0 {
            return;
        }
        let (chance, listed) = (holding / (failing + holding), &mut self.estimate.least_likely);
        self.estimate.probability *= chance;
        let place = listed.partition_point(|&(_, other)| other <= chance);
        if chance < LIKELY && place < MOST_LISTED && !key.is_empty() {
            let binding = |(variable, &value): (&Variable, _)| Binding {
                name: variable.name.clone(),
                ty: variable.ty,
                value: atoms.literal(value).unwrap_or(Literal::Null),
            };
            listed.insert(place, (self.variables.iter().zip(key).map(binding).collect(), chance));
            listed.truncate(MOST_LISTED);
        }
    }

    fn add_run(&mut self, run: &mut Run, dynamics: &Dynamics, has_ended: bool, atoms: &Atoms) {
        let (Run { clock, slices, unseen, .. }, has_ended) = (&*run, has_ended && !run.is_cut);
        let outcome = |belief: &Belief| belief.clone().outcome(dynamics, clock, has_ended);
        slices.slices.iter().for_each(|(key, belief)| self.add(key, outcome(belief), atoms));
        if dynamics.contexts.variables > 0 {
            // The number of them that failed has a Poisson distribution.
            let none_failed = (-outcome(unseen).0).exp();
            self.estimate.probability *= none_failed;
            self.estimate.unseen *= none_failed;
        } else if slices.slices.is_empty() {
            self.add(&Key::new(), outcome(unseen), atoms);
        }
    }
}

impl Listener for Estimator {
    fn event(&mut self, process: Process, moment: &Moment<'_>, atoms: &Atoms) {
        self.each(|follower| {
            let (Run { clock, slices, unseen, is_cut }, dynamics, tally) = follower.run(process);
            let step = |belief: &mut Belief, symbol| belief.step(symbol, dynamics, clock);
            slices.step(&dynamics.contexts, moment, || unseen.of_newcomer(dynamics, clock), step);
            clock.now += 1;
            slices.sweep(&dynamics.contexts, |key, belief, long| {
                let is_over = clock.now - belief.time > long && belief.clone().is_over(dynamics, clock);
                is_over.then(|| tally.add(key, belief.outcome(dynamics, clock, true), atoms)).is_some()
            });
            !*is_cut
        });
    }

    fn shutdown(&mut self, process: Process, atoms: &Atoms) {
        for Follower { dynamics, processes, tally } in self.properties.iter_mut().flatten() {
            let run = (!dynamics.contexts.is_shared).then(|| processes.swap_remove(&process)).flatten();
            run.into_iter().for_each(|mut run| tally.add_run(&mut run, dynamics, true, atoms));
        }
    }

    fn count_missing(&mut self, events: u64) {
        self.missing = Some(events);
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        let missing = self.missing.take();
        self.each(|follower| match spot {
            BlindSpot::Absent { .. } => true,
            BlindSpot::Unseen(events) => {
                events.iter().all(|&it| follower.dynamics.contexts.alphabet.of_event(it).is_empty())
            }
            BlindSpot::Gap { .. } => false,
            &BlindSpot::UnknownPast { process } => {
                let (run, dynamics, _) = follower.run(process);
                match (missing, run.clock.gaps.last_mut()) {
                    (Some(more), Some((time, events))) if *time == run.clock.now => {
                        *events = events.saturating_add(more)
                    }
                    (Some(events), _) => run.clock.gaps.push((run.clock.now, events)),
                    (None, None) if run.clock.now == 0 => run.unseen = Belief::after_unknown_past(dynamics),
                    (None, _) => run.is_cut = true,
                }
                true
            }
        });
    }

    fn finish(&mut self, atoms: &Atoms) {
        for Follower { dynamics, processes, tally } in self.properties.iter_mut().flatten() {
            processes.drain(..).for_each(|(_, mut run)| tally.add_run(&mut run, dynamics, true, atoms));
        }
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        let runs = self.properties.iter().flatten().flat_map(|follower| follower.processes.values());
        runs.for_each(|run| run.slices.trace(hold));
    }
}
