//! What a past operator remembers for one assignment.

use language::formula::Interval;
use smallvec::SmallVec;

use crate::Time;
use crate::shedding::spilled;

/// The times at which the right side of a `since` held, with the left side holding ever after; as few as its bounds need.
#[derive(Debug, Default, PartialEq)]
pub struct Cell(SmallVec<[Time; 1]>);

/// The derived one would go through an iterator.
impl Clone for Cell {
    #[inline]
    fn clone(&self) -> Self {
        Self(match self.0[..] {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            ref all => SmallVec::from_slice(all),
        })
    }
}

/// What the operands come to at an event. Doing it twice is the same as doing it once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation {
    pub keeps: bool,
    pub starts: bool,
}

impl Operation {
    pub const NONE: Self = Self { keeps: true, starts: false };
}

impl Cell {
    #[inline]
    pub fn is_set(&self) -> bool {
        !self.0.is_empty()
    }

    #[inline]
    pub fn holds(&self, bounds: Interval, now: Time) -> bool {
        let old_enough = self.0.partition_point(|then| now.0.saturating_sub(then.0) >= bounds.from);
        self.0[..old_enough].last().is_some_and(|then| now.0.saturating_sub(then.0) <= bounds.to)
    }

    #[inline]
    pub fn apply(&mut self, operation: Operation, bounds: Interval, now: Time) {
        if !operation.keeps || operation.starts && bounds.from == 0 {
            self.0.clear();
        }
        match self.0[..] {
            _ if !operation.starts => {}
            [] => self.0.push(if bounds == Interval::ANY { Time::default() } else { now }),
            [.., last] if bounds.to == i64::MAX || last == now => {}
            // The windows of its neighbours cover its own.
            [.., before, ref mut last] if now.0.saturating_sub(before.0) <= bounds.to - bounds.from => *last = now,
            _ => {
                self.expire(bounds, now);
                self.0.push(now);
            }
        }
    }

    /// Whether [`Self::apply`] would change one that has no time bounds, or one that keeps the first or last step.
    #[inline]
    pub fn is_changed_by(&self, operation: Operation, bounds: Interval) -> bool {
        if operation.starts {
            self.0.is_empty() || bounds.to < i64::MAX
        } else {
            !operation.keeps && !self.0.is_empty()
        }
    }

    /// The time of one that keeps only the first or the last.
    #[inline]
    pub fn only(&self) -> Option<Time> {
        self.0.first().copied()
    }

    pub fn bytes(&self) -> usize {
        spilled(&self.0)
    }

    /// A number that only equal cells have.
    pub fn number(&self) -> Option<usize> {
        self.0.iter().all(|&time| time == Time::default()).then_some(self.0.len())
    }

    /// The last time at which it holds anything that matters.
    pub fn deadline(&self, bounds: Interval) -> Option<Time> {
        self.0.last().filter(|_| bounds.to < i64::MAX).map(|last| Time(last.0.saturating_add(bounds.to)))
    }

    pub fn expire(&mut self, bounds: Interval, now: Time) {
        let expired = self.0.partition_point(|then| now.0.saturating_sub(then.0) > bounds.to);
        // Moving the rest is paid for by as many going.
        if expired * 2 >= self.0.len() {
            self.0.drain(..expired);
        }
    }
}
