//! Takes a set of frames over one event.
//!
//! A frame may return, and then call rules, before it takes the event. It does either only if the event can come first
//! there. All that call a rule with the same values share one level, so there are never more frames than in Earley's sets.

use std::collections::BinaryHeap;
use std::sync::Arc;

use language::property::PatternId;
use smallvec::SmallVec;

use super::locals::{Locals, Variables};
use super::program::{Descent, Point, Program, Shift};
use super::prospects::Prospects;
use super::stack::{Frame, Level};
use crate::alphabet::Letter;
use crate::atom::Atom;
use crate::log::Mark;

/// Empty between events, and kept for its room.
#[derive(Default)]
pub struct Room {
    /// The highest comes first, so all frames that return to one level have done so before it has its turn.
    returned: BinaryHeap<Frame>,
    calling: BinaryHeap<(Entry, Frame)>,
    /// Those that have taken the event: the ones that are then at the end of a rule, and the rest.
    finished: BinaryHeap<Frame>,
    pub arrived: Vec<Frame>,
    /// The values and the opening event of a match that the event has completed.
    pub completed: Option<(Locals, Mark)>,
}

/// How a rule is entered.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    rank: u32,
    start: u32,
    locals: Locals,
    results: Variables,
    /// Whether the caller has nothing left to do, so that the rule can take its place.
    is_tail: bool,
}

pub struct Round<'a> {
    pub program: &'a Program,
    pub prospects: &'a Prospects,
    pub room: &'a mut Room,
    pub letter: Letter,
    pub arguments: &'a [Atom],
    pub origin: u64,
    /// Whether to fill in [`Room::completed`].
    pub notes_match: bool,
}

impl Round<'_> {
    /// Leaves the new frames in `arrived`, sorted and each once.
    pub fn run(mut self, frames: &[Frame]) {
        self.room.completed = None;
        frames.iter().for_each(|frame| self.go_on(frame));
        while let Some(frame) = highest(&mut self.room.returned) {
            self.go_on(&frame);
        }
        while let Some((entry, caller)) = self.room.calling.pop() {
            let frame = self.enter(entry, caller);
            self.take_or_call(&frame);
        }
        while let Some(frame) = highest(&mut self.room.finished) {
            frame
                .below
                .iter()
                .flat_map(|level| &level.callers)
                .for_each(|caller| self.arrive(self.resumed(caller, &frame)));
        }
        if self.room.arrived.len() > 1 {
            self.room.arrived.sort_unstable();
            self.room.arrived.dedup_by(|one, other| one.is_like(other));
        }
    }

    #[inline]
    fn go_on(&mut self, frame: &Frame) {
        self.take_or_call(frame);
        if let Some(level) = &frame.below
            && self.program.point(frame.state).accepts
            && level.firsts & self.program.topics[self.letter.0] != 0
        {
            level.callers.iter().for_each(|caller| self.room.returned.push(self.resumed(caller, frame)));
        }
    }

    #[inline]
    fn resumed(&self, caller: &Frame, callee: &Frame) -> Frame {
        let mut frame =
            Frame { call: 0, locals: caller.locals.only(Variables::MAX), below: caller.below.clone(), ..*caller };
        if callee.results() != 0 {
            for &(own, its) in &self.program.calls[caller.call as usize].passed {
                let result = callee.locals.get(its).filter(|_| callee.results() >> its.0 & 1 == 1);
                result.into_iter().for_each(|value| _ = frame.locals.bind(own, value));
            }
        }
        frame
    }

    fn take_or_call(&mut self, frame: &Frame) {
        let (program, topics) = (self.program, self.program.topics[self.letter.0]);
        let point = program.point(frame.state);
        point.shifts[self.letter.0].iter().for_each(|shift| self.take(frame, point, shift));
        for descent in &point.descents {
            if program.point(program.calls[descent.call as usize].start).firsts & topics != 0 {
                self.call(frame, point, descent);
            }
        }
    }

    #[inline]
    fn take(&mut self, frame: &Frame, point: &Point, &Shift { fresh, binding, target }: &Shift) {
        let (mut locals, next) = (frame.locals.only(!fresh), self.program.point(target));
        let mut places = binding.iter().flat_map(|pattern| &self.program.places[pattern.0]);
        if places.all(|&(position, variable)| locals.bind(variable, self.arguments[position])) {
            let opens = point.is_at_rest || point.descents.is_empty() && !next.descents.is_empty();
            let opened = if opens { self.mark(binding) } else { frame.opened };
            if next.accepts && self.notes_match && frame.is_outermost() {
                self.room.completed = Some((locals.clone(), opened));
            }
            let locals = locals.only(next.live | frame.results());
            self.arrive(Frame { state: target, call: 0, locals, opened, below: frame.below.clone() });
        }
    }

    #[inline]
    fn mark(&self, pattern: Option<PatternId>) -> Mark {
        Mark::new(self.origin, pattern.unwrap_or_else(|| self.program.letters.patterns(self.letter)[0]))
    }

    #[inline]
    fn arrive(&mut self, frame: Frame) {
        if frame.below.is_some() && self.program.point(frame.state).is_last {
            self.room.finished.push(frame);
        } else {
            self.room.arrived.push(frame);
        }
    }

    fn call(&mut self, frame: &Frame, point: &Point, &Descent { fresh, call, target }: &Descent) {
        let (callee, next) = (&self.program.calls[call as usize], self.program.point(target));
        let (kept, is_tail) = (next.live | frame.results(), next.is_last && frame.results() == 0);
        let mut entry =
            Entry { rank: callee.rank, start: callee.start, locals: Locals::default(), results: 0, is_tail };
        for &(own, its) in &callee.passed {
            match frame.locals.get(own).filter(|_| fresh >> own.0 & 1 == 0) {
                Some(value) => _ = entry.locals.bind(its, value),
                None => entry.results |= (kept >> own.0 & 1) << its.0,
            }
        }
        let (locals, opened) =
            (frame.locals.only(kept & !fresh), if point.is_at_rest { self.mark(None) } else { frame.opened });
        self.room.calling.push((entry, Frame { state: target, call, locals, opened, below: frame.below.clone() }));
    }

    /// Gives the first frame of a rule, for one caller and all others that enter it in the same way.
    fn enter(&mut self, entry: Entry, caller: Frame) -> Frame {
        let mut callers = SmallVec::from_buf([caller]);
        while let Some((other, caller)) = self.room.calling.peek() {
            let is_known = *other == entry && callers.last().is_some_and(|last| last.is_like(caller));
            if !is_known && (*other != entry || entry.is_tail) {
                break;
            }
            callers.extend(self.room.calling.pop().filter(|_| !is_known).map(|(_, caller)| caller));
        }
        let below = if entry.is_tail { callers[0].below.take() } else { Some(self.level(callers, entry.results)) };
        Frame { state: entry.start, locals: entry.locals, below, ..Frame::default() }
    }

    fn level(&self, callers: SmallVec<[Frame; 1]>, results: Variables) -> Arc<Level> {
        let mut level = Level::new(callers, results);
        for caller in &level.callers {
            let point = self.program.point(caller.state);
            level.firsts |=
                point.firsts | caller.below.as_ref().filter(|_| point.accepts).map_or(0, |below| below.firsts);
            level.can_end |= point.accepts && caller.is_outermost();
            level.completable |= self.prospects.completable(caller);
        }
        Arc::new(level)
    }
}

/// Takes the highest frame, and drops those like it.
#[inline]
fn highest(frames: &mut BinaryHeap<Frame>) -> Option<Frame> {
    let frame = frames.pop()?;
    while frames.peek().is_some_and(|other| other.is_like(&frame)) {
        frames.pop();
    }
    Some(frame)
}
