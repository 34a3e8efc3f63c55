//! Any of the engines, for a wrapper to go around. The slicer is compiled once for each type of body, which is too
//! much for each engine in each wrapper.

use std::ops::Range;

use crate::Time;
use crate::Verdict;
use crate::aggregate::Invariant;
use crate::alphabet::Letter;
use crate::atom::Atom;
use crate::automaton::Automaton;
use crate::body::{Body, Turn};
use crate::formula::Interpreter;
use crate::grammar::Recogniser;
use crate::late::LateMachine;
use crate::log::Log;
use crate::machine::GuardedMachine;
use crate::table::{Mask, Topics};

macro_rules! engines {
    ($($name:ident),*) => {
        pub enum Engine {
            $($name(Box<$name>),)*
        }

        #[derive(Clone, Default, PartialEq)]
        pub enum State {
            #[default]
            Unbegun,
            $($name(<$name as Body>::State),)*
        }

        $(impl From<$name> for Engine {
            fn from(body: $name) -> Self {
                Self::$name(Box::new(body))
            }
        })*

        /// Calls a method of the engine, with its own kind of state.
        macro_rules! forward {
            ($engine:ident, |$body:ident| $call:expr) => {
                match $engine {
                    $(Engine::$name($body) => $call,)*
                }
            };
            ($engine:ident, |$body:ident, &$state:ident| $call:expr) => {
                match ($engine, $state) {
                    $((Engine::$name($body), State::$name($state)) => $call,)*
                    $((Engine::$name($body), _) => {
                        let $state = &Default::default();
                        $call
                    })*
                }
            };
            ($engine:ident, |$body:ident, &mut $state:ident| $call:expr) => {
                loop {
                    match ($engine, &mut *$state) {
                        $((Engine::$name($body), State::$name($state)) => break $call,)*
                        $((Engine::$name(_), unbegun) => *unbegun = State::$name(Default::default()),)*
                    }
                }
            };
        }
    };
}

engines!(Automaton, GuardedMachine, LateMachine, Interpreter, Recogniser, Invariant);

impl Body for Engine {
    type State = State;

    fn is_first_order(&self) -> bool {
        forward!(self, |body| body.is_first_order())
    }

    fn unbound_at_failure(&self) -> Mask {
        forward!(self, |body| body.unbound_at_failure())
    }

    fn begin(&self, state: &mut State, turn: &mut Turn<'_>) {
        forward!(self, |body, &mut state| body.begin(state, turn));
    }

    fn step(&self, state: &mut State, turn: &mut Turn<'_>) -> bool {
        forward!(self, |body, &mut state| body.step(state, turn))
    }

    fn rehearse(&self, state: &State, turn: &mut Turn<'_>) {
        forward!(self, |body, &state| body.rehearse(state, turn));
    }

    fn can_fail_on(&self, letter: Letter) -> bool {
        forward!(self, |body| body.can_fail_on(letter))
    }

    fn can_succeed_on(&self, letter: Letter) -> bool {
        forward!(self, |body| body.can_succeed_on(letter))
    }

    fn has_succeeded(&self, state: &State) -> bool {
        forward!(self, |body, &state| body.has_succeeded(state))
    }

    fn end(&self, state: &State, turn: &mut Turn<'_>) {
        forward!(self, |body, &state| body.end(state, turn));
    }

    fn verdict(&self, state: &State) -> Verdict {
        forward!(self, |body, &state| body.verdict(state))
    }

    fn interests(&self, state: &State) -> Topics {
        forward!(self, |body, &state| body.interests(state))
    }

    fn number(&self, state: &State) -> Option<usize> {
        forward!(self, |body, &state| body.number(state))
    }

    fn deadline(&self, state: &State) -> Option<Time> {
        forward!(self, |body, &state| body.deadline(state))
    }

    fn expire(&self, state: &mut State, turn: &mut Turn<'_>) {
        forward!(self, |body, &mut state| body.expire(state, turn));
    }

    fn warm(&self, state: &State, log: &Log, records: Range<usize>) {
        forward!(self, |body, &state| body.warm(state, log, records));
    }

    fn bytes(&self, state: &State) -> usize {
        forward!(self, |body, &state| body.bytes(state))
    }

    fn trace(&self, state: &State, hold: &mut dyn FnMut(Atom)) {
        forward!(self, |body, &state| body.trace(state, hold));
    }
}
