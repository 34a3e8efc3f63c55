//! What one slice keeps for one aggregate.
//!
//! A window never takes a sample out of a total, which would let floats drift and cannot be done for `min` and `max`.
//! It is a queue made of two stacks: when the older runs out, all samples move to it, and each is replaced by the total
//! of itself and those after it. So a sample is combined three times at most.

use std::collections::VecDeque;

use language::aggregate::Statistic;
use language::formula::{Arithmetic, Interval};

use crate::Time;
use crate::atom::Number;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// How many samples count, and the total of those that are not on the older stack.
    count: u64,
    newer: Option<Number>,
    /// Oldest first: the older stack, the rest of those that count, and those that are too young. Where the window has
    /// no end, there are only the last.
    samples: VecDeque<(Time, Number)>,
    older: usize,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.samples.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.samples.capacity() * size_of::<(Time, Number)>()
    }

    /// The last time at which a window that has an end still has a sample.
    pub fn lasts_until(&self, window: Interval) -> Option<Time> {
        self.samples.back().filter(|_| window.to != i64::MAX).map(|(time, _)| Time(time.0.saturating_add(window.to)))
    }

    /// It counts from the next [`Self::slide`] that finds it old enough.
    #[inline]
    pub fn add(&mut self, sample: Number, now: Time, statistic: Statistic, window: Interval) {
        if window == Interval::ANY { self.admit(sample, statistic) } else { self.samples.push_back((now, sample)) }
    }

    #[inline(always)]
    fn admit(&mut self, sample: Number, statistic: Statistic) {
        self.count += 1;
        self.newer = Some(match self.newer {
            Some(total) => combine(statistic, total, sample),
            None => sample,
        });
    }

    #[inline]
    pub fn slide(&mut self, now: Time, statistic: Statistic, window: Interval) {
        let age = |time: Time| now.0.saturating_sub(time.0);
        if window.to == i64::MAX {
            while let Some((_, sample)) = self.samples.pop_front_if(|(time, _)| age(*time) >= window.from) {
                self.admit(sample, statistic);
            }
            return;
        }
        while let Some(&(_, sample)) = self.samples.get(self.count as usize).filter(|it| age(it.0) >= window.from) {
            self.admit(sample, statistic);
        }
        while self.samples.front().is_some_and(|&(time, _)| age(time) > window.to) {
            if self.older == 0 {
                self.turn_over(statistic);
            }
            self.samples.pop_front();
            (self.count, self.older) = (self.count - 1, self.older - 1);
        }
    }

    fn turn_over(&mut self, statistic: Statistic) {
        (self.older, self.newer) = (self.count as usize, None);
        for index in (1..self.older).rev() {
            self.samples[index - 1].1 = combine(statistic, self.samples[index - 1].1, self.samples[index].1);
        }
        // A burst leaves no more room behind than the window then needs.
        self.samples.shrink_to(4 * self.samples.len());
    }

    #[inline(always)]
    pub fn value(&self, statistic: Statistic) -> Option<Number> {
        let count = Number::Integer(self.count.into());
        let value = match statistic {
            Statistic::Count => count,
            Statistic::Sum => self.total(statistic).unwrap_or(Number::Integer(0)),
            Statistic::Min | Statistic::Max => self.total(statistic)?,
            Statistic::Mean => self.total(statistic)?.apply(Arithmetic::Divide, count)?,
        };
        Some(value).filter(|value| !value.is_nan())
    }

    #[inline(always)]
    fn total(&self, statistic: Statistic) -> Option<Number> {
        match (self.samples.front().filter(|_| self.older > 0), self.newer) {
            (Some(&(_, older)), Some(newer)) => Some(combine(statistic, older, newer)),
            (Some(&(_, older)), None) => Some(older),
            (None, newer) => newer,
        }
    }
}

#[inline(always)]
fn combine(statistic: Statistic, older: Number, newer: Number) -> Number {
    match statistic {
        Statistic::Count => older,
        Statistic::Sum | Statistic::Mean => older.apply(Arithmetic::Add, newer).unwrap_or(Number::Float(f64::NAN)),
        Statistic::Min if older.compare(newer).is_some_and(|order| order.is_le()) => older,
        Statistic::Max if older.compare(newer).is_some_and(|order| order.is_ge()) => older,
        Statistic::Min | Statistic::Max => newer,
    }
}

impl Number {
    pub(super) fn is_nan(self) -> bool {
        matches!(self, Self::Float(number) if number.is_nan())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Interval = Interval { from: 0, to: 2 };

    fn add(tally: &mut Tally, sample: Number, now: i64) {
        tally.add(sample, Time(now), Statistic::Sum, WINDOW);
        tally.slide(Time(now), Statistic::Sum, WINDOW);
    }

    #[test]
    fn a_sample_that_has_left_leaves_no_error_behind() {
        let mut tally = Tally::default();
        for (sample, now) in [1e300, f64::INFINITY, 0.25, 0.5, 0.125].into_iter().zip(0..) {
            add(&mut tally, Number::Float(sample), now);
        }
        assert_eq!(tally.value(Statistic::Sum), Some(Number::Float(0.875)));
    }

    #[test]
    fn the_room_of_a_burst_is_given_back() {
        let mut tally = Tally::default();
        (0..10_000).for_each(|_| add(&mut tally, Number::Integer(1), 0));
        (1..10).for_each(|now| add(&mut tally, Number::Integer(1), now));
        assert_eq!(tally.value(Statistic::Sum), Some(Number::Integer(3)));
        assert!(tally.samples.capacity() <= 16);
    }
}
