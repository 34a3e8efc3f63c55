//! The shortest way of all: runs of records that each have a whole key of a narrow table.

use std::ops::{ControlFlow, Range};

use language::property::PatternId;

use super::Slice;
use super::shortcut::{Route, Shortcut};
use crate::alphabet::Letter;
use crate::atom::Atom;
use crate::body::Body;
use crate::log::{Log, Mark};
use crate::table::{Lookup, Mask, Narrow};

/// By event. Those beyond the last go past.
#[derive(Default)]
pub struct Lanes(Vec<Lane>);

#[derive(Clone, Copy)]
enum Lane {
    Past,
    Closed,
    /// With the positions of the key's values.
    Open {
        slots: [usize; 2],
        letter: Letter,
        pattern: PatternId,
    },
}

/// A record that is ready for the table.
#[derive(Clone, Copy)]
pub struct Prepared {
    lookup: Lookup,
    mark: Mark,
    letter: Letter,
    number: usize,
}

impl Lanes {
    pub fn new(routes: &[Route], total: Mask) -> Self {
        let lane = |route: &Route| match *route {
            Route::Past => Lane::Past,
            Route::Short(Shortcut { ref matcher, letter, has_conditions: false }) if matcher.mask == total => {
                Lane::Open { slots: matcher.first_slots(), letter, pattern: matcher.id }
            }
            _ => Lane::Closed,
        };
        Self(routes.iter().map(lane).collect())
    }

    /// Judges records of one process for as long as their lanes are open. Gives the first that is left, as a break if
    /// there is more to it than a move.
    #[inline(never)]
    pub fn run<B: Body>(
        &self,
        body: &B,
        mut table: Narrow<'_, Slice<B::State>>,
        prepared: &mut Vec<Prepared>,
        log: &Log,
        records: Range<usize>,
    ) -> ControlFlow<usize, usize> {
        let (mut run, mut end) = (std::mem::take(prepared), records.start);
        let process = log.record(end).process;
        run.clear();
        while end < records.end
            && let record = log.record(end)
            && record.process == process
        {
            match record.event.and_then(|event| self.0.get(event.0)) {
                Some(&Lane::Open { slots, letter, pattern }) => {
                    let arguments = log.arguments(end);
                    let lookup =
                        table.look_up(slots.map(|position| *arguments.get(position).unwrap_or(&Atom::UNBOUND)));
                    run.push(Prepared { lookup, mark: Mark::new(record.origin, pattern), letter, number: end });
                }
                Some(Lane::Closed) => break,
                Some(Lane::Past) | None => {}
            }
            end += 1;
        }
        run.iter_mut().for_each(|record| table.guess(&mut record.lookup));
        let declined = run.iter().find(|Prepared { lookup, mark, letter, .. }| {
            let step = |slice: &mut Slice<B::State>| slice.step_by_letter(body, *letter, *mark);
            !table.update(lookup, step, Slice::settle)
        });
        let flow = declined.map_or(ControlFlow::Continue(end), |record| ControlFlow::Break(record.number));
        table.sweep(|own, root| own.state == root.state);
        *prepared = run;
        flow
    }
}
