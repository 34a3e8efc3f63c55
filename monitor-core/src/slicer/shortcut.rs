//! The loop that most records take. An event that has one pattern is a letter and a key, and unless it makes a slice
//! fail or concerns several, one lookup and one move are all that it needs.

use std::ops::{ControlFlow, Range};

use language::spec::EventId;

use super::slices::Slices;
use super::{Plan, Slice};
use crate::alphabet::{ByEvent, Letter, Matcher, topic};
use crate::atom::Atom;
use crate::body::Body;
use crate::log::{Log, Logged, Mark};
use crate::monitor::BATCH;
use crate::shard::Foreign;
use crate::table::{Change, Judge, Key, Topics};

const FIRST_STRIDE: usize = 2;

/// The way that the records of an event take.
#[derive(Default)]
pub enum Route {
    /// They are not in the alphabet.
    #[default]
    Past,
    Short(Shortcut),
    Long,
}

/// What is the same for every record of an event.
pub struct Shortcut {
    pub matcher: Matcher,
    pub letter: Letter,
    pub has_conditions: bool,
}

impl<B: Body> Plan<B> {
    pub(super) fn routes(&self) -> ByEvent<Route> {
        let is_plain = B::GOES_BY_LETTERS && self.tracked == 0;
        let route = |event| match self.alphabet.of_event(event) {
            _ if event <= EventId::SHUTDOWN => Route::Long,
            [only] if is_plain => Route::Short(Shortcut {
                matcher: only.clone(),
                letter: self.letters.of(&[only.id]),
                has_conditions: only.has_conditions(),
            }),
            _ => Route::Long,
        };
        self.alphabet.table(route)
    }

    #[inline(always)]
    fn route(&self, record: &Logged, process: Option<i64>) -> &Route {
        match record.event.map(|event| self.routes.get(event)) {
            _ if record.process != process => &Route::Long,
            route => route.unwrap_or(&Route::Past),
        }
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
    pub fn take_shortcuts(
        &mut self,
        plan: &Plan<B>,
        log: &Log,
        records: Range<usize>,
        process: Option<i64>,
        foreign: Foreign,
    ) -> usize {
        let (key, total, mut next) = (&mut self.shortcut_key, plan.layout.total(), records.start);
        // Preparing is wasted from the first record that declines, and the next may well do so too.
        let mut stride = FIRST_STRIDE;
        loop {
            next = foreign.pass(next);
            if next >= records.end {
                break;
            }
            let (record, arguments) = (log.record(next), log.arguments(next));
            let Shortcut { matcher, letter, has_conditions } = match plan.route(record, process) {
                Route::Short(shortcut) => shortcut,
                Route::Long => break,
                Route::Past => {
                    next += 1;
                    continue;
                }
            };
            if foreign.has(next) {
                next += 1;
                continue;
            }
            // Lanes take every record, whichever shard it is of.
            if !has_conditions
                && plan.portion.is_none()
                && matcher.mask == total
                && let Some(table) = self.table.narrow()
            {
                match plan.lanes.run(&plan.body, table, &mut self.prepared, log, next..records.end.min(next + stride)) {
                    ControlFlow::Continue(end) => (next, stride) = (end, BATCH),
                    ControlFlow::Break(declined) => return declined,
                }
                continue;
            }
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
