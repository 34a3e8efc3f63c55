//! What the options of `lock` blocks take out of the holds that probes report.

use std::borrow::Cow;

use agent::{Held, Layout};
use language::spec::{LockTraits, Spec};

use crate::report::split_bit;

/// By the kind of lock.
pub struct Traits(Vec<LockTraits>);

impl Traits {
    pub fn of(spec: &Spec) -> Self {
        Self(spec.locks.iter().map(|lock| lock.traits).collect())
    }

    /// Whether a wait for a lock under these others belongs in the graph.
    pub fn is_dependency(&self, wanted: &Held, held: &[Held], layout: &Layout) -> bool {
        // With no wait for it in the graph, a lock is in no cycle, but may still be the gate of one.
        let may_be_reused =
            self.get(wanted).is_static_only && layout.locate(split_bit(wanted.lock.address).0).is_none();
        !may_be_reused && !held.last().is_some_and(|last| self.wraps(last, wanted))
    }

    /// The holds, without those that are only the insides of others.
    pub fn outermost<'a>(&self, held: &'a [Held]) -> Cow<'a, [Held]> {
        let is_inside = |index: usize| index > 0 && self.wraps(&held[index - 1], &held[index]);
        match (0..held.len()).any(is_inside) {
            true => (0..held.len()).filter(|&index| !is_inside(index)).map(|index| held[index]).collect(),
            false => held.into(),
        }
    }

    /// Those with which a thread should not end.
    pub fn left_held(&self, held: &[Held]) -> Vec<Held> {
        self.outermost(held).iter().filter(|held| !self.get(held).is_lenient).copied().collect()
    }

    fn wraps(&self, outer: &Held, next: &Held) -> bool {
        self.get(outer).wraps == Some(next.lock.kind.0.into())
    }

    fn get(&self, held: &Held) -> LockTraits {
        self.0.get(usize::from(held.lock.kind.0)).copied().unwrap_or_default()
    }
}
