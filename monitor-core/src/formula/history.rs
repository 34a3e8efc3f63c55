//! A slice's events, for the past operators that no table can sum up: those that look ahead, and those that order a
//! value against one that comes later. A formula with none of these keeps at most its last few events.

use std::collections::VecDeque;

use language::property::VariableId;
use language::spec::EventId;
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::forcing::NOTHING;
use super::nodes::{Node, NodeId};
use super::residual::Residual;
use crate::Time;
use crate::atom::Atom;
use crate::body::Moment;
use crate::table::Key;

#[derive(Clone, Debug, PartialEq)]
pub struct Remembered {
    pub event: EventId,
    pub arguments: SmallVec<[Atom; 4]>,
    time: Time,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The present event is the last.
    pub events: VecDeque<Remembered>,
    /// How many events there have been, with the present one.
    pub steps: i64,
    /// By plan, where the event before this one changed the memories that are watched, and whether it filled them.
    pub changed: Vec<(usize, Key, bool)>,
    /// Which check last failed, and for which values.
    pub culprit: Option<(NodeId, Assignment)>,
}

/// Values for some variables.
pub type Assignment = SmallVec<[(VariableId, Atom); 2]>;

impl History {
    pub const EMPTY: Self = Self { events: VecDeque::new(), steps: 0, changed: Vec::new(), culprit: None };

    #[inline]
    pub fn push(&mut self, moment: &Moment<'_>, parameters: usize, most: usize) {
        self.steps += 1;
        if most == 0 {
            return;
        } else if self.events.len() == most {
            self.events.pop_front();
        }
        let arguments = moment.arguments.iter().copied().take(parameters).collect();
        self.events.push_back(Remembered { event: moment.event, arguments, time: moment.time });
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.events.capacity() * size_of::<Remembered>() + size_of_val(&self.changed[..])
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        let carried = self.events.iter().flat_map(|remembered| &remembered.arguments);
        let changed = self.changed.iter().flat_map(|(_, key, _)| key.values());
        let blamed = self.culprit.iter().flat_map(|(_, values)| values).map(|(_, value)| value);
        carried.chain(changed).chain(blamed).copied().for_each(hold);
    }
}

impl Evaluator<'_> {
    /// Works out a past operator from the history.
    pub fn replay(&mut self, id: NodeId) -> Residual {
        if let Some(sleep) = &mut self.sleep {
            sleep.stay_awake();
            return Residual::Known(false);
        }
        let now = self.replaying.unwrap_or(self.history.events.len() - 1);
        let (bounds, left, right, is_strict) = match self.program.nodes[id.0] {
            Node::Since { bounds, left, right, is_strict, .. } => (bounds, left, right, is_strict),
            Node::Previous { inner, .. } if now > 0 => return self.carried(inner, now - 1, now),
            _ => return Residual::Known(false),
        };
        let (history, time, guesses) = (self.history, self.moment.time, self.guesses);
        let (mut result, mut unbroken, mut is_guessed) = (Residual::Known(false), Residual::Known(true), false);
        for then in (0..=now).rev() {
            let elapsed = time.0.saturating_sub(history.events[then].time.0);
            let is_settled = unbroken == Residual::Known(false) || result == Residual::Known(true);
            if elapsed > bounds.to || is_settled && self.guesses == guesses {
                break;
            }
            let before = self.guesses;
            let may_start = elapsed >= bounds.from && !(is_strict && then == now);
            let start = if may_start { self.carried(right, then, now) } else { Residual::Known(false) };
            if start != Residual::Known(false) || self.guesses != before {
                is_guessed |= self.guesses != guesses;
                result =
                    Residual::junction(false, vec![result, Residual::junction(true, vec![unbroken.clone(), start])]);
            }
            unbroken = match self.carried(left, then, now) {
                Residual::Known(true) => unbroken,
                link => Residual::junction(true, vec![unbroken, link]),
            };
        }
        if !is_guessed {
            self.guesses = guesses;
        }
        result
    }

    /// What a node at one event of the history asks for after a later one.
    fn carried(&mut self, id: NodeId, from: usize, to: usize) -> Residual {
        let present = (self.moment, self.known, std::mem::replace(&mut self.forced, &NOTHING), self.replaying);
        self.go_to(from);
        let mut residual = self.progress(id);
        for position in from + 1..=to {
            if let Residual::Known(_) = residual {
                break;
            }
            self.go_to(position);
            residual = self.advance(residual);
        }
        (self.moment, self.known, self.forced, self.replaying) = present;
        residual
    }

    fn go_to(&mut self, position: usize) {
        let Remembered { event, arguments, time } = &self.history.events[position];
        self.moment = Moment { event: *event, arguments, time: *time, origin: 0 };
        (self.known, self.replaying) = (self.program.known_at(*event), Some(position));
    }
}
