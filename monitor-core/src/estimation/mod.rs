//! State estimation: the probability that a property held on a trace that lacks some events.
//!
//! `contexts` pairs a property's automaton with the last letter that it read. `learner` counts what slices do next in
//! each context, and how soon, which is the `model`. `dynamics` makes a hidden Markov model of that, whose step is one
//! event of the whole process. `belief` is its forward algorithm, which `estimator` runs on each slice of a `population`.

mod belief;
mod contexts;
mod dynamics;
mod estimator;
mod learner;
mod matrix;
mod model;
mod population;
#[cfg(test)]
mod tests;

pub(crate) use estimator::Estimator;
pub use learner::Learner;
pub use model::{Counts, Fate, Learned, Mismatch, Model};

use crate::Binding;

/// How likely it is that a property held.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// That no slice failed.
    pub probability: f64,
    /// That no slice failed of those that the trace has no event of.
    pub unseen: f64,
    /// The few slices that are least likely to have held, the worst first.
    pub least_likely: Vec<(Vec<Binding>, f64)>,
}

/// Why a property has no estimate, as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // Each has its message.
pub enum NoEstimate {
    #[error("it is no pattern, plain formula, or machine without guards and variables")]
    NoAutomaton,
    #[error("it has a quantifier other than `for each`")]
    Quantifier,
    #[error("it has a derived event")]
    Derived,
    #[error("a slice can begin with an event that lacks one of its variables")]
    PartialStart,
    #[error("its automaton is too large")]
    TooLarge,
    #[error("the model has no event of it")]
    NotLearned,
    #[error("events are missing, and nothing says how many or where")]
    Uncounted,
    #[error("its slices were shed to save memory")]
    Shed,
}
