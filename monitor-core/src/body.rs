//! What the slicer asks of a property's body, whichever engine runs it.

use std::ops::Range;

use language::property::{StateId, VariableId};
use language::spec::EventId;
use language::value::Type;

use crate::alphabet::Letter;
use crate::atom::{Atom, Atoms};
use crate::derivation::Emitted;
use crate::formula::{Obligation, Write};
use crate::grammar::Expected;
use crate::log::{Log, Mark};
use crate::scope::Scope;
use crate::shedding::{Ration, Shed};
use crate::table::{Key, Layout, Mask, Topics};
use crate::{Function, Time, Verdict};

/// What all properties share.
#[derive(Default)]
pub struct World {
    pub atoms: Atoms,
    pub functions: Vec<Function>,
    /// By event, those of its parameters.
    pub types: Vec<Vec<Option<Type>>>,
    /// What the present event has caused so far.
    pub emitted: Vec<Emitted>,
    pub ration: Ration,
    /// What has been shed, and has yet to be asked for.
    pub shed: Vec<Shed>,
    /// Empty, and kept only for their room.
    pub spare_splits: Vec<(usize, Atom)>,
    pub spare_writes: Vec<Write>,
    pub spare_obligations: Vec<Obligation>,
}

/// An event as the engines see it.
#[derive(Clone, Copy, Debug)]
pub struct Moment<'a> {
    pub event: EventId,
    /// With the thread as the last.
    pub arguments: &'a [Atom],
    pub time: Time,
    pub origin: u64,
}

/// Why a slice fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// A machine's state has no transition for the event.
    Unexpected(StateId),
    /// It has some, but all of their guards are false.
    Declined(StateId),
    /// This transition of a state leads to `error`.
    Error(StateId, usize),
    /// It reads a variable that has no value, or assigns something that has none.
    Undefined(StateId, usize),
    /// The slice ends in a pending state.
    Pending(StateId),
    /// Every way on from a state fails.
    Doomed(StateId),
    /// No continuation can match.
    Mismatch,
    /// The slice ends before its match does.
    Incomplete,
    /// A grammar can take neither the event nor, if there is none, the end of the slice.
    Misfit(Expected),
    /// What must never happen has.
    Matched,
    /// A formula is false.
    Refuted,
    /// The slice ends while a formula waits for something.
    Unfulfilled,
    /// A time bound has passed.
    Expired,
    /// Too few values of a `for some` or `for at least` succeed: so many, of so many.
    TooFew(u64, u64),
    /// The assumption is false.
    OutOfModel,
    /// No failure, but a match, which is reported in the same way.
    Satisfied,
}

impl Cause {
    /// Whether it is a violation of the body.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::OutOfModel | Self::Satisfied)
    }
}

/// A violation as an engine finds it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    /// Those of the variables that are not quantified.
    pub values: Vec<(VariableId, Atom)>,
    /// The event that made the obligation that has failed.
    pub since: Option<Mark>,
}

/// One slice's turn.
pub struct Turn<'a> {
    pub world: &'a mut World,
    pub scope: &'a mut Scope,
    pub layout: &'a Layout,
    pub key: &'a Key,
    pub moment: &'a Moment<'a>,
    pub letter: Letter,
    /// Whether all of the slice's values have appeared.
    pub may_write_globals: bool,
    pub failures: &'a mut Vec<Failure>,
}

impl Turn<'_> {
    /// Puts the slice's binding in scope.
    #[inline]
    pub fn load(&mut self) {
        self.scope.load(self.layout, self.key);
    }

    /// Gives the same slice a turn whose failures and derived events do not count.
    pub fn aside(&mut self, moment: &Moment<'_>, letter: Letter, work: impl FnOnce(&mut Turn<'_>)) {
        let emitted = self.world.emitted.len();
        let (world, scope, failures) = (&mut *self.world, &mut *self.scope, &mut Vec::new());
        work(&mut Turn { world, scope, moment, letter, may_write_globals: false, failures, ..*self });
        self.world.emitted.truncate(emitted);
    }

    #[cold]
    pub fn fail(&mut self, cause: Cause) {
        self.failures.push(Failure { cause, values: Vec::new(), since: None });
    }
}

/// An engine for one property.
pub trait Body: Send {
    /// All that a slice remembers. The default is that of one that has yet to [begin](Self::begin).
    type State: Clone + Default + PartialEq + Send;

    /// Whether [`Self::step_by_letter`] usually works.
    const GOES_BY_LETTERS: bool = false;

    /// Whether it does what the property's reactions ask of a body.
    const REACTS: bool = false;

    /// Whether it needs [`Self::share`].
    const SHARES: bool = false;

    /// Whether witnesses should come from the latest events with a violation's values, not from its slice's changes.
    fn is_first_order(&self) -> bool {
        false
    }

    /// The slots that a slice may still lack when it fails.
    fn unbound_at_failure(&self) -> Mask;

    fn begin(&self, state: &mut Self::State, turn: &mut Turn<'_>);

    /// Does what an event asks of all slices alike, before any of them steps.
    fn share(&self, _turn: &mut Turn<'_>) {}

    /// Whether the event is in the slice only for its aggregates.
    fn only_tallies(&self, _turn: &Turn<'_>) -> bool {
        false
    }

    /// Returns whether the event belongs in a witness.
    fn step(&self, state: &mut Self::State, turn: &mut Turn<'_>) -> bool;

    /// As [`Self::step`], if the letter alone says what happens and that is no failure.
    #[inline]
    fn step_by_letter(&self, _state: &mut Self::State, _letter: Letter) -> Option<bool> {
        None
    }

    /// Reports what [`Self::step`] would.
    fn rehearse(&self, state: &Self::State, turn: &mut Turn<'_>) {
        self.step(&mut state.clone(), turn);
    }

    /// Whether a letter can make any slice fail. If in doubt, it can.
    fn can_fail_on(&self, _letter: Letter) -> bool {
        true
    }

    /// Likewise, whether it can leave one matching.
    fn can_succeed_on(&self, _letter: Letter) -> bool {
        true
    }

    /// Whether it has done all that the body asks, for good.
    fn has_succeeded(&self, state: &Self::State) -> bool {
        self.verdict(state) == Verdict::True
    }

    /// Reports what fails if the slice ends here. It has had its `shutdown`.
    fn end(&self, state: &Self::State, turn: &mut Turn<'_>);

    /// The values that a query asks for, if the slice has something to tell.
    fn answer(&self, _state: &Self::State, _turn: &mut Turn<'_>) -> Option<Vec<Atom>> {
        None
    }

    /// A presumable verdict says what [`Self::end`] would do.
    fn verdict(&self, state: &Self::State) -> Verdict;

    fn interests(&self, state: &Self::State) -> Topics;

    /// A number that only equal states have, and the usual ones a small one.
    fn number(&self, _state: &Self::State) -> Option<usize> {
        None
    }

    /// The last time at which the state stands as it is.
    fn deadline(&self, _state: &Self::State) -> Option<Time> {
        None
    }

    /// Brings a state whose deadline has passed up to the turn's time.
    fn expire(&self, _state: &mut Self::State, _turn: &mut Turn<'_>) {}

    /// Brings what the only slice will need for some records into the cache.
    fn warm(&self, _state: &Self::State, _log: &Log, _records: Range<usize>) {}

    /// About how many bytes the state has on the heap.
    fn bytes(&self, _state: &Self::State) -> usize {
        0
    }

    /// Names each value that the state holds.
    fn trace(&self, _state: &Self::State, _hold: &mut dyn FnMut(Atom)) {}
}
