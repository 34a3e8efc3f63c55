//! Finds the calls by which a function has taken the locks that it still holds, going by the names of their callees.

use super::body::{Body, Callee};
use super::trace::Tracer;
use super::words::{Effect, effect};
use crate::Address;

/// What is held before an instruction.
#[derive(Clone, PartialEq)]
enum Holding {
    Unreached,
    /// The calls, oldest first. Once an `unlock` has ended one of several, only their number is right.
    Calls {
        calls: Vec<usize>,
        are_sure: bool,
    },
    /// It depends on the way there.
    Unknown,
}

impl Tracer<'_> {
    /// Oldest first. `None` if that is not certain.
    pub fn open_calls(&mut self, site: Address) -> Option<Vec<Address>> {
        let (body, end) = self.locate(site)?;
        let effects = Vec::from_iter((0..body.code.len()).map(|at| body.is_call(at).then(|| self.effect(&body, at))?));
        if !effects.iter().enumerate().any(|(at, effect)| at != end && *effect == Some(Effect::Takes)) {
            return Some(Vec::new());
        }
        let predecessors = Vec::from_iter((0..body.code.len()).map(|at| body.predecessors(at)));
        let mut before = vec![Holding::Unreached; body.code.len()];
        before[0] = Holding::Calls { calls: Vec::new(), are_sure: true };
        // Each changes at most twice, and a pass carries a change as far as the next jump backwards.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (at, earlier) in predecessors.iter().enumerate() {
                for &previous in earlier {
                    let joined = before[previous].after(previous, effects[previous]).joined(&before[at]);
                    has_changed |= joined != before[at];
                    before[at] = joined;
                }
            }
        }
        let Holding::Calls { calls, are_sure: true } = &before[end] else { return None };
        Some(calls.iter().map(|&at| Address(body.code[at].ip())).collect())
    }

    fn effect(&mut self, body: &Body, at: usize) -> Option<Effect> {
        let callee = body.callee(self.module, at);
        let symbol = self.symbol_of(callee);
        // The constructor of a lock is named like that of a guard, but is given no lock.
        let is_given_lock = || matches!(callee, Callee::Own(entry) if self.is_given_lock(entry));
        effect(&symbol, is_given_lock)
    }
}

impl Holding {
    fn after(&self, at: usize, effect: Option<Effect>) -> Self {
        let (Self::Calls { calls, are_sure }, Some(effect)) = (self, effect) else { return self.clone() };
        match (effect, &calls[..]) {
            (Effect::Takes, _) => Self::Calls { calls: [calls, &[at][..]].concat(), are_sure: *are_sure },
            (_, []) => Self::Unknown,
            (_, [older @ .., _]) => Self::Calls {
                calls: older.into(),
                are_sure: older.is_empty() || *are_sure && effect == Effect::EndsGuard,
            },
        }
    }

    fn joined(self, known: &Self) -> Self {
        match (self, known) {
            (Self::Unreached, _) => known.clone(),
            (new, _) if *known == Self::Unreached || new == *known => new,
            _ => Self::Unknown,
        }
    }
}
