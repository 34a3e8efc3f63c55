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
        self.set_marks_if(has_changed == Some(true), self.marked(mark));
        has_changed.is_some()
    }

    /// Forgets its events if it is in the root's state, and returns whether it is.
    #[inline(always)]
    pub(super) fn settle(&mut self, root: &Self) -> bool
    where
        S: PartialEq,
    {
        let is_same = self.state == root.state;
        self.debt = select_unpredictable(is_same, root.debt, self.debt);
        self.set_marks_if(is_same, root.marks);
        is_same
    }

    #[inline(always)]
    fn set_marks_if(&mut self, condition: bool, marks: [Mark; 3]) {
        for (own, new) in self.marks.iter_mut().zip(marks) {
            *own = select_unpredictable(condition, new, *own);
        }
    }

    #[inline]
    pub(super) fn mark(&mut self, mark: Mark) {
        self.marks = self.marked(mark);
    }

    #[inline(always)]
    fn marked(&self, mark: Mark) -> [Mark; 3] {
        let [first, _, last] = self.marks;
        [select_unpredictable(first.is_set(), first, mark), last, mark]
    }
}
