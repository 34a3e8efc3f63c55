//! Aggregates of a slice's events, for [`Property::define`](super::Property::define).

use std::ops::RangeBounds;
use std::time::Duration;

use super::code::Code;
use super::formula::{Formula, timed};
use super::term::{Operand, Term};
use super::types::Number;

/// The events of a slice that have some ages.
#[derive(Clone, Debug)]
pub struct Window(String);

/// `[ages]` after the name of an aggregate. `window(..)` is the whole slice.
pub fn window(ages: impl RangeBounds<Duration>) -> Window {
    Window(timed("", ages))
}

impl Window {
    /// `count(events)`
    pub fn count(&self, events: impl Into<Formula>) -> Term<u64> {
        Term::new(Code::atom(format!("count{}({})", self.0, events.into().0)))
    }

    /// `sum(sample . events)`
    pub fn sum<T: Number>(&self, sample: impl Operand<T>, events: impl Into<Formula>) -> Term<T> {
        self.of("sum", &sample.code(), &events.into())
    }

    /// `min(sample . events)`
    pub fn min<T: Number>(&self, sample: impl Operand<T>, events: impl Into<Formula>) -> Term<T> {
        self.of("min", &sample.code(), &events.into())
    }

    /// `max(sample . events)`
    pub fn max<T: Number>(&self, sample: impl Operand<T>, events: impl Into<Formula>) -> Term<T> {
        self.of("max", &sample.code(), &events.into())
    }

    /// `mean(sample . events)`
    pub fn mean<T: Number>(&self, sample: impl Operand<T>, events: impl Into<Formula>) -> Term<f64> {
        self.of("mean", &sample.code(), &events.into())
    }

    fn of<T>(&self, statistic: &str, sample: &Code, events: &Formula) -> Term<T> {
        Term::new(Code::atom(format!("{statistic}{}({sample} . {})", self.0, events.0)))
    }
}
