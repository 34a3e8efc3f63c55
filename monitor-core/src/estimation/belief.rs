//! The forward algorithm for one slice: the weight of each state, given the events that were seen and those that were not.

use super::Fate;
use super::dynamics::{Dynamics, NEVER, PACES};

/// A share of the weight that is too small to change an estimate.
const NEGLIGIBLE: f64 = 1e-12;

/// The time of a process.
#[derive(Default)]
pub struct Clock {
    /// How many of its events have been seen.
    pub now: u64,
    /// When events were missing, and how many.
    pub gaps: Vec<(u64, u64)>,
}

/// It is brought up to date only when it is needed, so an event or a gap costs nothing to the slices that it is not in.
#[derive(Clone)]
pub struct Belief {
    pub time: u64,
    /// How many of the gaps it has been through.
    gaps: usize,
    state: State,
    /// Whether it stands for slices that have never been seen.
    is_unseen: bool,
}

#[derive(Clone)]
enum State {
    /// It has just entered this context.
    Known(usize),
    Weights(Vec<f64>),
}

impl Belief {
    /// What it has on the heap.
    pub fn bytes(&self) -> usize {
        if let State::Weights(weights) = &self.state { size_of_val(&weights[..]) } else { 0 }
    }

    /// That of all the slices of a process, before it has begun.
    pub fn at_start(dynamics: &Dynamics) -> Self {
        let mut weights = vec![0.0; dynamics.source() + 1];
        match dynamics.contexts.variables {
            0 => dynamics.enter(0, 1.0, &mut weights),
            _ => weights[dynamics.source()] = 1.0,
        }
        Self { time: 0, gaps: 0, state: State::Weights(weights), is_unseen: true }
    }

    /// The same halfway through an average process in which nothing has failed.
    pub fn after_unknown_past(dynamics: &Dynamics) -> Self {
        let mut belief = Self::at_start(dynamics);
        let weights = belief.weights(dynamics);
        dynamics.missing.advance(weights, dynamics.length / 2);
        let contexts = weights.chunks_exact_mut(PACES).zip(&dynamics.contexts.all);
        contexts.filter(|(_, context)| context.fate == Fate::Failed).for_each(|(paces, _)| paces.fill(0.0));
        belief
    }

    fn weights(&mut self, dynamics: &Dynamics) -> &mut Vec<f64> {
        if let State::Known(context) = self.state {
            let mut weights = vec![0.0; dynamics.source() + 1];
            dynamics.enter(context, 1.0, &mut weights);
            self.state = State::Weights(weights);
        }
        let State::Weights(weights) = &mut self.state else { unreachable!("it has just been given weights") };
        weights
    }

    /// Its context, if no event can have been missed since it was known.
    fn known(&self, dynamics: &Dynamics, clock: &Clock) -> Option<usize> {
        let State::Known(context) = self.state else { return None };
        (self.gaps == clock.gaps.len() && dynamics.dropped.is_none()).then_some(context)
    }

    /// Takes in the gaps so far, and that none of the events between them was its own.
    pub fn catch_up(&mut self, dynamics: &Dynamics, clock: &Clock) -> &mut Vec<f64> {
        let (mut time, gaps, quiet) =
            (self.time, &clock.gaps[self.gaps..], &dynamics.quiet[usize::from(self.is_unseen)]);
        (self.time, self.gaps) = (clock.now, clock.gaps.len());
        let weights = self.weights(dynamics);
        for &(until, missing) in gaps.iter().chain([&(clock.now, 0)]) {
            if is_still(weights) {
                break;
            }
            quiet.advance(weights, until - std::mem::replace(&mut time, until));
            dynamics.missing.advance(weights, missing);
        }
        weights
    }

    /// The next event that is seen is its own.
    #[inline]
    pub fn step(&mut self, symbol: usize, dynamics: &Dynamics, clock: &Clock) {
        self.state = match self.known(dynamics, clock) {
            Some(context) => State::Known(dynamics.contexts.all[context].next[symbol]),
            None => self.emitted(symbol, dynamics, clock),
        };
        (self.time, self.is_unseen) = (clock.now + 1, false);
    }

    fn emitted(&mut self, symbol: usize, dynamics: &Dynamics, clock: &Clock) -> State {
        let before = self.before_next(dynamics, clock);
        let mut after = vec![0.0; before.len()];
        for (state, &weight) in before.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
            dynamics.emit(state, symbol, weight, &mut after);
        }
        let total = after.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        after.iter_mut().for_each(|weight| *weight /= total);
        let sure = after.chunks_exact(PACES).position(|paces| paces.iter().sum::<f64>() > 1.0 - NEGLIGIBLE);
        sure.map_or(State::Weights(after), State::Known)
    }

    fn before_next(&mut self, dynamics: &Dynamics, clock: &Clock) -> Vec<f64> {
        let weights = self.catch_up(dynamics, clock);
        dynamics.dropped.as_ref().map_or_else(|| weights.clone(), |dropped| dropped.advance(weights))
    }

    /// That of one of the slices that this stands for, which is about to be seen.
    pub fn of_newcomer(&mut self, dynamics: &Dynamics, clock: &Clock) -> Self {
        let weights = self.catch_up(dynamics, clock);
        let is_birth = weights[..dynamics.source()].iter().all(|&weight| weight == 0.0) && dynamics.dropped.is_none();
        if is_birth { Self { state: State::Known(0), ..*self } } else { self.clone() }
    }

    /// Whether nothing is lost by judging it now.
    pub fn is_over(&mut self, dynamics: &Dynamics, clock: &Clock) -> bool {
        match self.known(dynamics, clock) {
            Some(context) => dynamics.contexts.all[context].is_at_rest,
            None => {
                let (failing, holding) = self.outcome(dynamics, clock, true);
                // One that is surely pending may just be slow.
                failing < holding && is_still(self.weights(dynamics))
            }
        }
    }

    /// The weights of failing and of holding. A slice of a process that has ended has no more events.
    pub fn outcome(&mut self, dynamics: &Dynamics, clock: &Clock, has_ended: bool) -> (f64, f64) {
        let mut sums = (0.0, 0.0);
        let mut add = |context: usize, weight: f64| match dynamics.contexts.all[context].fate {
            Fate::Failed => sums.0 += weight,
            Fate::Pending if has_ended => sums.0 += weight,
            _ => sums.1 += weight,
        };
        if let Some(context) = self.known(dynamics, clock) {
            add(context, 1.0);
        } else {
            for (context, paces) in self.before_next(dynamics, clock).chunks_exact(PACES).enumerate() {
                add(context, if has_ended { paces[NEVER] } else { paces.iter().sum() });
            }
        }
        sums
    }
}

/// Whether no more events are to be expected.
fn is_still(weights: &[f64]) -> bool {
    let moving: f64 = weights.chunks(PACES).flat_map(|paces| paces.iter().take(NEVER)).sum();
    moving <= NEGLIGIBLE * weights.iter().sum::<f64>() && weights.last() == Some(&0.0)
}
