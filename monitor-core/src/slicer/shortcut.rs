//! The loop that most records take. An event that has one pattern is a letter and a key, and unless it makes a slice
//! fail or concerns several, one lookup and one move are all that it needs.

use std::ops::Range;

use language::spec::EventId;

use super::slices::Slices;
use super::{Plan, Slice};
use crate::alphabet::{Letter, Matcher, topic};
use crate::atom::Atom;
use crate::body::Body;
use crate::log::{Log, Mark};
use crate::table::{Change, Judge, Key, Topics};

/// What is the same for every record of an event.
pub struct Shortcut {
    matcher: Matcher,
    letter: Letter,
    has_conditions: bool,
}

impl<B: Body> Plan<B> {
    /// By event.
    pub(super) fn shortcuts(&self) -> Vec<Option<Shortcut>> {
        let is_plain = B::GOES_BY_LETTERS && self.tracked == 0;
        let shortcut = |event| match self.alphabet.of_event(event) {
            [only] if is_plain && event > EventId::SHUTDOWN => Some(Shortcut {
                matcher: only.clone(),
                letter: self.letters.of(&[only.id]),
                has_conditions: only.has_conditions(),
            }),
            _ => None,
        };
        let events = self.alphabet.matchers.iter().map(|matcher| matcher.event.0 + 1).max().unwrap_or(0);
        (0..events).map(EventId).map(shortcut).collect()
    }
}

struct Move<'a, B> {
    body: &'a B,
    letter: Letter,
    mark: Mark,
    /// Whether it has left the slice as it was, because there is more to do.
    has_declined: bool,
}

impl<B: Body> Judge<Slice<B::State>> for Move<'_, B> {
    #[inline]
    fn same(&self, _: &Key, own: &Slice<B::State>, inherited: &Slice<B::State>) -> bool {
        own.state == inherited.state
    }

    #[inline]
    fn interests(&self, slice: &Slice<B::State>) -> Topics {
        slice.interests(self.body)
    }
}

impl<B: Body> Change<Slice<B::State>> for Move<'_, B> {
    #[inline(always)]
    fn step(&mut self, _: &Key, slice: &mut Slice<B::State>, _: &mut Vec<(usize, Atom)>) -> bool {
        self.has_declined = !slice.step_by_letter(self.body, self.letter, self.mark);
        false
    }
}

impl<B: Body> Slices<B> {
    /// Judges records of one process for as long as they can take the shortcut. Returns the first that cannot.
    #[inline(never)]
    pub fn take_shortcuts(&mut self, plan: &Plan<B>, log: &Log, records: Range<usize>, process: Option<i64>) -> usize {
        let (key, total, mut next) = (&mut self.shortcut_key, plan.layout.total(), records.start);
        while next < records.end
            && let record = log.record(next)
            && record.process == process
            && let Some(Some(shortcut)) = record.event.and_then(|event| plan.shortcuts.get(event.0))
        {
            let (Shortcut { matcher, letter, has_conditions }, arguments) = (shortcut, log.arguments(next));
            let mark = Mark::new(record.origin, matcher.id);
            let mut change = Move { body: &plan.body, letter: *letter, mark, has_declined: false };
            matcher.bind(arguments, key);
            if *has_conditions && !matcher.admits(arguments) {
                // It is not in the alphabet.
            } else if matcher.mask == total {
                self.table.update_total(key, &mut change);
            } else {
                let mut is_concerned = false;
                self.table.agreeing(key, topic(matcher.id), &change, |_| true, |_, _, _| is_concerned = true);
                change.has_declined = is_concerned;
            }
            if change.has_declined {
                break;
            }
            next += 1;
        }
        self.table.forget_touched();
        next
    }
}
