//! One slice: the state of its body, and what a report would need.

use crate::alphabet::Letter;
use crate::body::Body;
use crate::log::Mark;
use crate::table::{self, Topics};
use std::hint::select_unpredictable;

#[derive(Clone, Debug, Default)]
pub struct Slice<S> {
    pub(super) state: S,
    pub(super) debt: u32,
    /// The first event that changed it, and the last two.
    pub(super) marks: [Mark; 3],
}

impl<S> Slice<S> {
    #[inline]
    pub(super) fn interests(&self, body: &impl Body<State = S>) -> Topics {
        table::interests(body.interests(&self.state), body.number(&self.state).filter(|_| self.debt == 0))
    }

    /// Returns whether the letter was enough.
    #[inline(always)]
    pub(super) fn step_by_letter(&mut self, body: &impl Body<State = S>, letter: Letter, mark: Mark) -> bool {
        let has_changed = body.step_by_letter(&mut self.state, letter);
        if has_changed == Some(true) {
            self.mark(mark);
        }
        has_changed.is_some()
    }

    #[inline]
    pub(super) fn mark(&mut self, mark: Mark) {
        let [first, _, last] = self.marks;
        self.marks = [select_unpredictable(first.is_set(), first, mark), last, mark];
    }
}
