//! The shortest way of all: runs of records that each have a whole key of a narrow table.

use std::ops::{ControlFlow, Range};

use language::property::PatternId;

use super::Slice;
use super::shortcut::{Route, Shortcut};
use crate::alphabet::{ByEvent, Letter};
use crate::atom::Atom;
use crate::body::Body;
use crate::log::{Log, Mark};
use crate::table::{Lookup, Mask, Narrow};

#[derive(Default)]
pub struct Lanes(ByEvent<Lane>);

#[derive(Clone, Copy, Default)]
enum Lane {
    #[default]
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
    pub fn new(routes: &ByEvent<Route>, total: Mask) -> Self {
        let lane = |route: &Route| match *route {
            Route::Past => Lane::Past,
            Route::Short(Shortcut { ref matcher, letter, has_conditions: false }) if matcher.mask == total => {
                Lane::Open { slots: matcher.first_slots(), letter, pattern: matcher.id }
            }
            _ => Lane::Closed,
        };
        Self(routes.map(lane))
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
        prepared.resize(
            prepared.len().max(records.len()),
            Prepared { lookup: table.look_up([Atom::UNBOUND; 2]), mark: Mark::default(), letter: Letter(0), number: 0 },
        );
        let (count, end) = self.prepare(&table, prepared, log, records);
        let run = &mut prepared[..count];
        run.iter_mut().for_each(|record| table.guess(&mut record.lookup));
        let declined = run.iter().find(|Prepared { lookup, mark, letter, .. }| {
            let step = |slice: &mut Slice<B::State>| slice.step_by_letter(body, *letter, *mark);
            !table.update(lookup, step, Slice::settle)
        });
        let flow = declined.map_or(ControlFlow::Continue(end), |record| ControlFlow::Break(record.number));
        table.sweep(|own, root| own.state == root.state);
        flow
    }

    /// Returns how many are ready, and the first record that is left. Apart from the rest, it has enough registers.
    #[inline(never)]
    fn prepare<E: Clone + Default>(
        &self,
        table: &Narrow<'_, E>,
        room: &mut [Prepared],
        log: &Log,
        records: Range<usize>,
    ) -> (usize, usize) {
        let (process, mut count) = (log.record(records.start).process, 0);
        for number in records.clone() {
            let record = log.record(number);
            match record.event.map(|event| self.0.get(event)) {
                _ if record.process != process => return (count, number),
                Some(&Lane::Open { slots, letter, pattern }) => {
                    let arguments = log.arguments(number);
                    let lookup =
                        table.look_up(slots.map(|position| *arguments.get(position).unwrap_or(&Atom::UNBOUND)));
                    room[count] = Prepared { lookup, mark: Mark::new(record.origin, pattern), letter, number };
                    count += 1;
                }
                Some(Lane::Closed) => return (count, number),
                Some(Lane::Past) | None => {}
            }
        }
        (count, records.end)
    }
}
