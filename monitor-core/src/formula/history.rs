//! A slice's events, for the past operators that no table can sum up: those that look ahead, and those that order a
//! value against one that comes later. A formula with none of these keeps at most its last few events.

use std::collections::VecDeque;

use language::property::VariableId;
use language::spec::EventId;
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::nodes::{Node, NodeId};
use super::program::{Program, Variables, bit};
use super::residual::Residual;
use crate::Time;
use crate::atom::Atom;
use crate::body::Moment;

#[derive(Clone, Debug, PartialEq)]
struct Remembered {
    event: EventId,
    arguments: SmallVec<[Atom; 4]>,
    time: Time,
}

/// The present event is the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(VecDeque<Remembered>);

/// Values for some variables.
pub type Assignment = SmallVec<[(VariableId, Atom); 2]>;

impl History {
    pub const EMPTY: Self = Self(VecDeque::new());

    pub fn push(&mut self, moment: &Moment<'_>, parameters: usize, most: usize) {
        if self.0.len() == most {
            self.0.pop_front();
        }
        let arguments = moment.arguments.iter().copied().take(parameters).collect();
        self.0.push_back(Remembered { event: moment.event, arguments, time: moment.time });
    }

    /// Each assignment of `variables` for which a node's truth may differ from that at the event before extends one of
    /// these. `None` if any may.
    ///
    /// Once no pattern has matched an assignment for two more events than the node has nested `previous`, an untimed
    /// node stays as it is.
    pub fn stirred(&self, program: &Program, depth: usize, variables: Variables) -> Option<SmallVec<[Assignment; 4]>> {
        let mut stirred = SmallVec::new();
        for Remembered { event, arguments, .. } in self.0.range(self.0.len().checked_sub(depth + 2)?..) {
            for matcher in
                program.alphabet.of_event(*event).iter().filter(|matcher| matcher.has_constants_of(arguments))
            {
                let own = matcher.variables.iter().filter(|&&(_, variable)| variables & bit(variable) != 0);
                let assignment: Assignment = own.map(|&(position, variable)| (variable, arguments[position])).collect();
                if assignment.is_empty() {
                    return None;
                } else if !stirred.contains(&assignment) {
                    stirred.push(assignment);
                }
            }
        }
        Some(stirred)
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.0.iter().flat_map(|remembered| &remembered.arguments).copied().for_each(hold);
    }
}

impl Evaluator<'_> {
    /// Works out a past operator from the history.
    pub fn replay(&mut self, id: NodeId) -> Residual {
        if let Some(sleep) = &mut self.sleep {
            sleep.stay_awake();
            return Residual::Known(false);
        }
        let now = self.replaying.unwrap_or(self.history.0.len() - 1);
        let (bounds, left, right) = match self.program.nodes[id.0] {
            Node::Since { bounds, left, right, .. } => (bounds, left, right),
            Node::Previous { inner, .. } if now > 0 => return self.carried(inner, now - 1, now),
            _ => return Residual::Known(false),
        };
        let (history, time, guesses) = (self.history, self.moment.time, self.guesses);
        let (mut result, mut unbroken, mut is_guessed) = (Residual::Known(false), Residual::Known(true), false);
        for then in (0..=now).rev() {
            let elapsed = time.0.saturating_sub(history.0[then].time.0);
            let is_settled = unbroken == Residual::Known(false) || result == Residual::Known(true);
            if elapsed > bounds.to || is_settled && self.guesses == guesses {
                break;
            }
            let before = self.guesses;
            let start = if elapsed >= bounds.from { self.carried(right, then, now) } else { Residual::Known(false) };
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
        let present = (self.moment, self.known, self.replaying);
        self.go_to(from);
        let mut residual = self.progress(id);
        for position in from + 1..=to {
            if let Residual::Known(_) = residual {
                break;
            }
            self.go_to(position);
            residual = self.advance(residual);
        }
        (self.moment, self.known, self.replaying) = present;
        residual
    }

    fn go_to(&mut self, position: usize) {
        let Remembered { event, arguments, time } = &self.history.0[position];
        self.moment = Moment { event: *event, arguments, time: *time, origin: 0 };
        (self.known, self.replaying) = (self.program.known_at(*event), Some(position));
    }
}
