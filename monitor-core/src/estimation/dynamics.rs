//! The hidden Markov model of a slice. One step is one event of its process, which is seldom the slice's own.
//!
//! A state is a context and a pace: the slice's next event comes soon, late or never. A last state is the source of new
//! bindings. It keeps its weight, so with it the weights are the expected numbers of slices in each state.

use super::contexts::Contexts;
use super::matrix::{Matrix, Powers};
use super::{Counts, Learned};

pub const PACES: usize = 3;
pub const NEVER: usize = PACES - 1;
/// How many events the next coarser counts weigh as.
const SMOOTHING: f64 = 0.5;
/// Nothing is quite sure to come at once, and an event that comes after "never" must still have an explanation.
const FASTEST: f64 = 0.999;
const SLOWEST: f64 = 1e-9;
const FITTING_ROUNDS: usize = 40;

/// What a slice does in a context.
struct Habit {
    /// The chance of each pace, and that an event of the process is then the slice's.
    paces: [f64; PACES],
    rates: [f64; PACES],
    /// The chance of each symbol, if there is one.
    symbols: Vec<f64>,
}

pub struct Dynamics {
    pub contexts: Contexts,
    habits: Vec<Habit>,
    /// The chance that an event is the first of a binding.
    births: f64,
    /// The events of an average process.
    pub length: u64,
    /// Over an event that is missing.
    pub missing: Powers,
    /// Over one that is seen and is not the slice's, and the same for a slice that has never been seen.
    pub quiet: [Powers; 2],
    /// In a sample, over those that were dropped before the next that is kept.
    pub dropped: Option<Matrix>,
}

impl Dynamics {
    /// `learned` has been fitted to the contexts. `kept` is the chance that an event is in the trace.
    pub fn new(contexts: Contexts, learned: &Learned, kept: f64) -> Self {
        let mut habits = habits(&contexts, learned);
        let mut births = 0.0;
        if contexts.variables > 0 {
            let first = habits[0].symbols.iter_mut().zip(&contexts.symbols);
            first.filter(|(_, symbol)| !symbol.is_whole).for_each(|(chance, _)| *chance = 0.0);
            births = total(&learned.contexts[0].next) / learned.events as f64;
        }
        let none = || Powers::new(Matrix(Vec::new()));
        let length = learned.events / learned.processes.max(1);
        let mut own =
            Self { contexts, habits, births, length, missing: none(), quiet: [none(), none()], dropped: None };

        let missing = own.step(|_| true);
        own.dropped = (kept < 1.0).then(|| missing.until(kept));
        let after_drops = |seen: Matrix| Powers::new(own.dropped.as_ref().map_or(seen.clone(), |it| it.then(&seen)));
        // An event that lacks a variable cannot be traced to a binding that is not known.
        own.quiet = [own.step(|_| false), own.step(|symbol| !own.contexts.symbols[symbol].is_whole)].map(after_drops);
        own.missing = Powers::new(missing);
        own
    }

    /// The index of the source.
    pub fn source(&self) -> usize {
        PACES * self.habits.len()
    }

    /// The context of a state, and the chance that the next event is its own.
    fn rate(&self, state: usize) -> (usize, f64) {
        self.habits.get(state / PACES).map_or((0, self.births), |it| (state / PACES, it.rates[state % PACES]))
    }

    pub fn enter(&self, context: usize, weight: f64, weights: &mut [f64]) {
        let paces = weights[PACES * context..].iter_mut().zip(self.habits[context].paces);
        paces.for_each(|(own, chance)| *own += weight * chance);
    }

    /// Adds the weights that one state has after a symbol.
    pub fn emit(&self, state: usize, symbol: usize, weight: f64, weights: &mut [f64]) {
        let (context, rate) = self.rate(state);
        let chance = rate * self.habits[context].symbols[symbol];
        self.enter(self.contexts.all[context].next[symbol], weight * chance, weights);
    }

    /// One event, which is not the slice's unless its symbol goes unnoticed.
    fn step(&self, is_unnoticed: impl Fn(usize) -> bool) -> Matrix {
        let is_still = |state: usize| state % PACES == NEVER;
        let stays = |state| if is_still(state) || state == self.source() { 1.0 } else { 1.0 - self.rate(state).1 };
        let mut matrix = Matrix::diagonal((0..self.source() + 1).map(stays));
        for (state, row) in matrix.0.iter_mut().enumerate().filter(|&(state, _)| !is_still(state)) {
            let symbols = (0..self.contexts.symbols.len()).filter(|&symbol| is_unnoticed(symbol));
            symbols.for_each(|symbol| self.emit(state, symbol, 1.0, row));
        }
        matrix
    }
}

fn total(counts: &[u64]) -> f64 {
    counts.iter().map(|&count| count as f64).sum()
}

/// What is rare in a context is taken from all that have its last symbol, and then from chance.
fn habits(contexts: &Contexts, learned: &Learned) -> Vec<Habit> {
    let choices = contexts.symbols.len() + 1;
    let (mut by_last, mut overall) = (vec![Counts::default(); choices], Counts::default());
    let last = |counts: &Counts| counts.after.last().copied().unwrap_or(choices - 1);
    for counts in &learned.contexts {
        by_last[last(counts)].add(counts);
        overall.add(counts);
    }
    let smoothed = |counts: &Counts, prior: Vec<f64>| {
        let chance = |(&count, prior)| (count as f64 + SMOOTHING * prior) / (total(&counts.next) + SMOOTHING);
        Vec::from_iter(counts.next.iter().zip(prior).map(chance))
    };
    let habit = |counts: &Counts| {
        let pooled = &by_last[last(counts)];
        let mut symbols = smoothed(counts, smoothed(pooled, vec![1.0 / choices as f64; choices]));
        let never = symbols.pop().unwrap_or_default();
        let some: f64 = symbols.iter().sum();
        symbols.iter_mut().for_each(|chance| *chance /= some);
        let has_waits = |counts: &&Counts| counts.waits.iter().any(|&(count, _)| count > 0);
        let [soon, late] = paces(&[counts, pooled].into_iter().find(has_waits).unwrap_or(&overall).waits);
        Habit { paces: [some * soon.0, some * late.0, never], rates: [soon.1, late.1, SLOWEST], symbols }
    };
    learned.contexts.iter().map(habit).collect()
}

/// The shares and rates of two geometric distributions that together fit some waits, by expectation maximisation.
fn paces(waits: &[(u64, u64)]) -> [(f64, f64); 2] {
    let waits = waits.iter().filter(|&&(count, _)| count > 0);
    let waits = Vec::from_iter(waits.map(|&(count, sum)| (count as f64, (sum as f64 / count as f64).max(1.0))));
    let rate = |count: f64, sum: f64| ((count + SLOWEST) / (sum + SLOWEST)).clamp(SLOWEST, FASTEST);
    let (count, sum) = waits.iter().fold((0.0, 0.0), |(count, sum), (more, wait)| (count + more, sum + more * wait));
    let mut paces = [(0.5, rate(2.0 * count, sum)), (0.5, rate(count, 2.0 * sum))];
    for _ in 0..FITTING_ROUNDS {
        let mut sums = [(0.0, 0.0); 2];
        for &(count, wait) in &waits {
            let [soon, late] = paces.map(|(share, rate)| (share * rate).ln() + (wait - 1.0) * (-rate).ln_1p());
            let is_soon = 1.0 / (1.0 + (late - soon).exp());
            for (sum, share) in sums.iter_mut().zip([is_soon, 1.0 - is_soon]) {
                *sum = (sum.0 + share * count, sum.1 + share * count * wait);
            }
        }
        paces = sums.map(|(own, sum)| ((own + SLOWEST) / (count + 2.0 * SLOWEST), rate(own, sum)));
    }
    paces
}
