//! The engine for patterns with recursive `def`s or local variables. A slice is all the ways to parse its events so far.
//!
//! `phrases` and `recursion` compile the rules to one automaton over events and calls. `round` steps it on a set of
//! stacks, and `prospects` says which of those can still lead to a match.

mod locals;
mod misfit;
mod network;
mod phrases;
mod program;
mod prospects;
mod recursion;
mod round;
mod stack;

use std::cell::RefCell;

use language::grammar::Grammar;
use language::property::{Property, Quantifier};
pub use misfit::Expected;
pub use program::Program;
use prospects::Prospects;
use round::{Room, Round};
use smallvec::{SmallVec, smallvec};
use stack::{Frame, descend};

use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atom;
use crate::automaton::assumption_graph;
use crate::body::{Body, Cause, Failure, Turn};
use crate::refusal::Budget;
use crate::shedding::spilled;
use crate::table::{Mask, Topics};
use crate::{Outlook, Refused, Verdict};

/// What is known of the events before a slice's first.
#[derive(Clone, Copy, PartialEq)]
pub enum Past {
    Known,
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Parses {
    /// Sorted, and each can lead to a match.
    frames: SmallVec<[Frame; 1]>,
    phase: u8,
    settled: Option<Verdict>,
}

impl PartialEq for Parses {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.phase, self.settled) == (other.phase, other.settled) && are_alike(&self.frames, &other.frames)
    }
}

#[inline]
fn are_alike(frames: &[Frame], others: &[Frame]) -> bool {
    frames.len() == others.len() && frames.iter().zip(others).all(|(one, other)| one.is_like(other))
}

pub struct Recogniser {
    program: Program,
    prospects: Prospects,
    room: RefCell<Room>,
    is_wanted: bool,
    /// Whether a `never` goes on after a match.
    keeps_checking: bool,
    has_assumption: bool,
    /// Where a slice is after `startup`, and what has failed by then.
    start: (Parses, Option<Cause>),
    unbound_at_failure: Mask,
}

impl Recogniser {
    pub fn new(
        grammar: &Grammar,
        property: &Property,
        (alphabet, letters, expected): (&Alphabet, &Letters, &[Letter]),
        past: Past,
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let program = Program::new(grammar, (alphabet, letters, expected), past, budget)?;
        let assumption = assumption_graph(property.assumption.as_ref(), letters, expected, budget)?;
        let mut body = Self {
            prospects: Prospects::new(&program, grammar.is_wanted, &assumption, expected, budget)?,
            program,
            room: RefCell::default(),
            is_wanted: grammar.is_wanted,
            keeps_checking: property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each),
            has_assumption: property.assumption.is_some(),
            start: Default::default(),
            unbound_at_failure: Mask::MAX,
        };
        let (startup, mut start) = (letters.startup.filter(|_| past == Past::Known), Parses::default());
        let cause = body.settle(&mut start, &mut body.after(&[Frame::default()], startup), startup.is_some());
        if cause.is_none() && body.ending(&start).is_none() {
            // Only an event that moves a slice from its start can bring it to fail.
            let moving = letters.all().filter(|letter| body.program.topics[letter.0] & body.interests(&start) != 0);
            let lacking = letters
                .continuing(&Vec::from_iter(moving))
                .into_iter()
                .map(|own| !alphabet.mask_of(letters.patterns(own)));
            body.unbound_at_failure = lacking.fold(0, |all, own| all | own);
        }
        body.start = (start, cause);
        Ok(body)
    }

    /// Whether a slice's verdict depends on its events.
    pub fn is_open(&self) -> bool {
        self.start.0.settled.is_none()
    }

    pub fn outlook(&self) -> Outlook {
        let (start, cause) = &self.start;
        let (can_fail, can_hold) = match start.settled {
            Some(Verdict::OutOfModel) => (false, false),
            _ => (cause.is_some() || self.is_open(), cause.is_none()),
        };
        Outlook { can_fail, can_hold, can_settle: true, ..Outlook::default() }
    }

    fn has_locals(&self) -> bool {
        self.program.places.iter().any(|places| !places.is_empty())
    }

    /// Some frames after `startup` or `shutdown`, if the property sees that.
    fn after(&self, frames: &[Frame], letter: Option<Letter>) -> Vec<Frame> {
        let Some(letter) = letter else { return frames.to_vec() };
        let (Self { program, prospects, .. }, mut room) = (self, Room::default());
        Round { program, prospects, room: &mut room, letter, arguments: &[], origin: 0, notes_match: false }
            .run(frames);
        room.arrived
    }

    #[inline]
    fn is_matched(&self, frames: &[Frame]) -> bool {
        frames.iter().any(|frame| self.program.point(frame.state).accepts && frame.is_outermost())
    }

    /// Moves a slice's new frames into it, but for those that lead nowhere. If it is settled, it keeps its old ones.
    #[inline]
    fn settle(&self, parses: &mut Parses, frames: &mut Vec<Frame>, has_event: bool) -> Option<Cause> {
        let has_matched = !self.is_wanted && has_event && self.is_matched(frames);
        frames.retain(|frame| {
            self.prospects.can_complete(frame, parses.phase)
                && (frame.below.is_some() || !self.program.point(frame.state).is_needless)
        });
        let (settled, cause) = match frames[..] {
            _ if self.prospects.in_model >> parses.phase & 1 == 0 => (Verdict::OutOfModel, Some(Cause::OutOfModel)),
            _ if has_matched && !self.keeps_checking => (Verdict::False, Some(Cause::Matched)),
            [] if self.is_wanted => (Verdict::False, Some(Cause::Mismatch)),
            [] => (Verdict::True, has_matched.then_some(Cause::Matched)),
            _ if self.is_wanted && frames.iter().any(|frame| self.prospects.must_complete(frame)) => {
                (Verdict::True, None)
            }
            _ => {
                parses.frames.clear();
                frames.drain(..).for_each(|frame| parses.frames.push(frame));
                return has_matched.then_some(Cause::Matched);
            }
        };
        frames.clear();
        (parses.phase, parses.settled) = (0, Some(settled));
        cause
    }

    /// Why ending here fails.
    fn ending(&self, parses: &Parses) -> Option<Cause> {
        let shutdown = self.program.letters.shutdown;
        let is_matched = || self.is_matched(&self.after(&parses.frames, shutdown));
        match parses.settled {
            Some(_) => None,
            None if self.prospects.may_end >> parses.phase & 1 == 0 => Some(Cause::OutOfModel),
            None if self.is_wanted => (!is_matched()).then_some(Cause::Incomplete),
            None => (shutdown.is_some() && is_matched()).then_some(Cause::Matched),
        }
    }

    #[cold]
    fn failure(&self, cause: Cause, frames: &[Frame]) -> Failure {
        match cause {
            Cause::Mismatch | Cause::Incomplete => self.program.misfit(frames),
            _ => Failure { cause, values: Vec::new(), since: None },
        }
    }
}

impl Body for Recogniser {
    type State = Parses;

    /// The slice has then been changed by the events of other values too.
    fn is_first_order(&self) -> bool {
        !self.is_wanted && self.has_locals()
    }

    fn unbound_at_failure(&self) -> Mask {
        self.unbound_at_failure
    }

    fn begin(&self, parses: &mut Parses, turn: &mut Turn<'_>) {
        *parses = self.start.0.clone();
        self.start.1.into_iter().for_each(|cause| turn.fail(cause));
    }

    fn step(&self, parses: &mut Parses, turn: &mut Turn<'_>) -> bool {
        let (Self { program, prospects, .. }, letter) = (self, turn.letter);
        if parses.settled.is_some() || program.letters.is_lifecycle(letter) {
            return false;
        }
        let (room, arguments, origin) = (&mut *self.room.borrow_mut(), turn.moment.arguments, turn.moment.origin);
        Round { program, prospects, room, letter, arguments, origin, notes_match: !self.is_wanted }.run(&parses.frames);
        let has_moved = !are_alike(&parses.frames, &room.arrived);
        parses.phase = prospects.after(parses.phase, letter);
        if let Some(cause) = self.settle(parses, &mut room.arrived, true) {
            turn.failures.push(match room.completed.take().filter(|_| cause == Cause::Matched) {
                Some((locals, opened)) if self.has_locals() => {
                    Failure { cause, values: locals.all().to_vec(), since: Some(opened).filter(|mark| mark.is_set()) }
                }
                _ => self.failure(cause, &parses.frames),
            });
        }
        if parses.settled.is_some() {
            parses.frames = smallvec![];
        }
        has_moved
    }

    fn end(&self, parses: &Parses, turn: &mut Turn<'_>) {
        turn.failures.extend(self.ending(parses).map(|cause| self.failure(cause, &parses.frames)));
    }

    fn verdict(&self, parses: &Parses) -> Verdict {
        parses.settled.unwrap_or_else(|| match self.ending(parses) {
            None | Some(Cause::OutOfModel) => Verdict::PresumablyTrue,
            Some(_) => Verdict::PresumablyFalse,
        })
    }

    fn interests(&self, parses: &Parses) -> Topics {
        let of_frame = |frame: &Frame| match self.program.point(frame.state) {
            point if self.has_assumption || point.accepts && !self.is_wanted => Topics::MAX,
            point => point.reactions | frame.below.as_ref().filter(|_| point.accepts).map_or(0, |level| level.firsts),
        };
        parses.frames.iter().fold(0, |topics, frame| topics | of_frame(frame))
    }

    fn number(&self, parses: &Parses) -> Option<usize> {
        parses.settled.map(|verdict| 1 + verdict as usize).or_else(|| (*parses == self.start.0).then_some(0))
    }

    fn bytes(&self, parses: &Parses) -> usize {
        let mut bytes = spilled(&parses.frames);
        descend(&parses.frames, |frame| {
            // Beside a level are its counts of references, and the allocator's header.
            bytes += frame.below.as_ref().map_or(0, |level| size_of_val(&**level) + 32 + spilled(&level.callers));
            bytes += size_of_val(frame.locals.all());
            true
        });
        bytes
    }

    fn trace(&self, parses: &Parses, hold: &mut dyn FnMut(Atom)) {
        if self.has_locals() {
            descend(&parses.frames, |frame| {
                frame.locals.all().iter().for_each(|&(_, value)| hold(value));
                true
            });
        }
    }
}
