//! Sets of stacks, whose tails are shared. Nothing here recurses, since a stack may be millions deep.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use language::property::VariableId;
use smallvec::SmallVec;

use super::locals::{Locals, Variables};
use super::prospects::Phases;
use crate::atom::Atom;
use crate::log::Mark;
use crate::table::Topics;

/// A place in a rule, on top of all the stacks that led to it.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub state: u32,
    /// Among the callers of a [`Level`], the call that it waits for.
    pub call: u32,
    pub locals: Locals,
    /// The event that began what it has yet to finish. It is only for witnesses.
    pub opened: Mark,
    /// `None` at the bottom.
    pub below: Option<Arc<Level>>,
}

/// The frames that called one rule at one event, with all that a step must know of what is under them.
#[derive(Debug)]
pub struct Level {
    /// Sorted, and each in the state that it returns to.
    pub callers: SmallVec<[Frame; 1]>,
    /// The rule's parameters that had no value, and whose values the callers need.
    pub results: Variables,
    /// The events that can come next once the rule returns.
    pub firsts: Topics,
    /// Whether the whole match can end when the rule does, and the phases from which it can be completed.
    pub can_end: bool,
    pub completable: Phases,
    height: u32,
    hash: u64,
}

impl Level {
    pub fn new(callers: SmallVec<[Frame; 1]>, results: Variables) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        results.hash(&mut hasher);
        callers.iter().for_each(|caller| caller.outline().hash(&mut hasher));
        let height = 1 + callers.iter().map(|caller| caller.outline().0).max().unwrap_or(0);
        Self { callers, results, firsts: 0, can_end: false, completable: 0, height, hash: hasher.finish() }
    }

    fn release(&mut self, unused: &mut SmallVec<[Self; 1]>) {
        unused.extend(self.callers.iter_mut().filter_map(|caller| Arc::into_inner(caller.below.take()?)));
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        let mut unused = SmallVec::new();
        self.release(&mut unused);
        while let Some(mut level) = unused.pop() {
            level.release(&mut unused);
        }
    }
}

impl Frame {
    #[inline]
    pub fn results(&self) -> Variables {
        self.below.as_ref().map_or(0, |level| level.results)
    }

    /// Whether the whole match can end when its rule does.
    #[inline]
    pub fn is_outermost(&self) -> bool {
        self.below.as_ref().is_none_or(|level| level.can_end)
    }

    /// Frames that are alike have the same, and a frame has a greater one than those under it.
    #[inline]
    fn outline(&self) -> (u32, u64, u32, u32, &[(VariableId, Atom)]) {
        let (height, hash) = self.below.as_ref().map_or((0, 0), |level| (level.height, level.hash));
        (height, hash, self.state, self.call, self.locals.all())
    }

    /// Whether both stand for the same stacks. It looks down only where hashes agree and levels are not shared.
    #[inline]
    pub fn is_like(&self, other: &Self) -> bool {
        self.outline() == other.outline()
            && self
                .below
                .as_ref()
                .zip(other.below.as_ref())
                .is_none_or(|(own, its)| Arc::ptr_eq(own, its) || are_alike(own, its))
    }
}

fn are_alike(one: &Level, other: &Level) -> bool {
    let (mut seen, mut pending) = (HashSet::default(), SmallVec::<[_; 4]>::from_elem((one, other), 1));
    while let Some((one, other)) = pending.pop() {
        if one.results != other.results
            || !one.callers.iter().map(Frame::outline).eq(other.callers.iter().map(Frame::outline))
        {
            return false;
        }
        let below =
            one.callers.iter().zip(&other.callers).filter_map(|(own, its)| own.below.as_ref().zip(its.below.as_ref()));
        let unshared =
            below.filter(|(own, its)| !Arc::ptr_eq(own, its) && seen.insert((Arc::as_ptr(own), Arc::as_ptr(its))));
        pending.extend(unshared.map(|(own, its)| (&**own, &**its)));
    }
    true
}

/// Visits some frames, and those under each for which `visit` returns true, the nearest first.
pub fn descend<'a>(frames: &'a [Frame], mut visit: impl FnMut(&'a Frame) -> bool) {
    let (mut seen, mut pending) = (HashSet::default(), std::collections::VecDeque::from_iter(frames.iter().rev()));
    while let Some(frame) = pending.pop_front() {
        if visit(frame)
            && let Some(level) = &frame.below
            && (Arc::strong_count(level) == 1 || seen.insert(Arc::as_ptr(level)))
        {
            pending.extend(&level.callers);
        }
    }
}

/// An order that puts frames that are alike side by side.
impl Ord for Frame {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.outline(), self.opened).cmp(&(other.outline(), other.opened))
    }
}

impl PartialOrd for Frame {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Frame {}
