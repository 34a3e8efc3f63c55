//! The order that `fork` and `wait` put on processes.
//!
//! The events of different programs reach the analysis in no fixed order, so no clock can be passed between them. Each
//! process only counts its own steps, and two moments are compared by the tree of processes when a cycle has both.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

/// A longer line of processes or threads, each made by the last, starts over, so that the dead ones can be freed.
const DEEPEST: u32 = 256;

/// A process, through all of its programs.
#[derive(Default)]
pub struct Lineage {
    forked_at: Option<Moment>,
    /// In the parent.
    awaited_at: OnceLock<Point>,
    depth: u32,
    steps: AtomicU64,
}

/// A thread of a [`Lineage`].
pub struct Strand {
    creator: Option<Arc<Strand>>,
    depth: u32,
    born: u64,
    ended: AtomicU64,
}

#[derive(Clone)]
struct Point {
    thread: Arc<Strand>,
    step: u64,
}

/// A thread of a process, between two of that process's steps or at one.
#[derive(Clone)]
pub struct Moment {
    process: Arc<Lineage>,
    point: Point,
}

impl Lineage {
    /// The child of a `fork` at that moment.
    pub fn forked(at: Moment) -> Self {
        let depth = at.process.depth + 1;
        if depth < DEEPEST { Self { depth, forked_at: Some(at), ..Self::default() } } else { Self::default() }
    }

    /// Its parent learns at that moment that it has ended.
    pub fn awaited(&self, at: Moment) {
        let _ = self.awaited_at.set(at.point);
    }

    /// A thread begins. One with no creator is the first of a program, or was there before the run.
    pub fn begin_thread(&self, creator: Option<&Arc<Strand>>) -> Arc<Strand> {
        let creator = creator.filter(|creator| creator.depth < DEEPEST).cloned();
        let depth = creator.as_ref().map_or(0, |creator| creator.depth + 1);
        Arc::new(Strand { creator, depth, born: self.next_step(), ended: u64::MAX.into() })
    }

    /// A thread ends, which is taken to be before all that its process does later.
    pub fn end_thread(&self, thread: &Strand) {
        thread.ended.store(self.next_step(), Relaxed);
    }

    /// Where a thread is now.
    pub fn present(self: &Arc<Self>, thread: &Arc<Strand>) -> Moment {
        Moment {
            process: Arc::clone(self),
            point: Point { thread: Arc::clone(thread), step: self.steps.load(Relaxed) },
        }
    }

    /// A moment after all so far, and before all that follow.
    pub fn step(self: &Arc<Self>, thread: &Arc<Strand>) -> Moment {
        Moment { process: Arc::clone(self), point: Point { thread: Arc::clone(thread), step: self.next_step() } }
    }

    fn next_step(&self) -> u64 {
        self.steps.fetch_add(2, Relaxed) + 1
    }
}

impl Point {
    fn precedes(&self, later: &Self) -> bool {
        let (mut thread, mut step) = (&later.thread, later.step);
        while !Arc::ptr_eq(thread, &self.thread) {
            step = thread.born;
            let Some(creator) = &thread.creator else { break };
            thread = creator;
        }
        self.step < step || self.thread.ended.load(Relaxed) < later.step
    }
}

impl Moment {
    /// Whether it is the same stretch of the same thread.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.point.thread, &other.point.thread) && self.point.step == other.point.step
    }

    pub(crate) fn happens_before(&self, later: &Self) -> bool {
        let in_common_ancestor = || {
            let ([mut first, mut second], [mut from, mut to]) =
                ([&self.process, &later.process], [&self.point, &later.point]);
            while !Arc::ptr_eq(first, second) {
                if first.depth >= second.depth {
                    (from, first) = (first.awaited_at.get()?, &first.forked_at.as_ref()?.process);
                } else {
                    (second, to) = second.forked_at.as_ref().map(|fork| (&fork.process, &fork.point))?;
                }
            }
            Some(from.precedes(to))
        };
        in_common_ancestor().unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fork(parent: &Arc<Lineage>, thread: &Arc<Strand>) -> (Arc<Lineage>, Arc<Strand>) {
        let child = Arc::new(Lineage::forked(parent.step(thread)));
        let first = child.begin_thread(None);
        (child, first)
    }

    #[test]
    fn only_a_fork_or_a_wait_between_two_moments_orders_them() {
        let shell = Arc::new(Lineage::default());
        let main = shell.begin_thread(None);
        let (worker, start) = (shell.begin_thread(Some(&main)), shell.present(&main));
        let aside = shell.present(&worker);
        let [(first, first_thread), (second, second_thread)] = [(); 2].map(|()| fork(&shell, &main));
        let (grandchild, grandchild_thread) = fork(&first, &first_thread);
        let meanwhile = shell.present(&main);
        first.awaited(shell.step(&main));
        let (third, third_thread) = fork(&shell, &main);
        let moments = [
            ("start", start),
            ("aside", aside),
            ("first", first.present(&first_thread)),
            ("second", second.present(&second_thread)),
            ("orphan", grandchild.present(&grandchild_thread)),
            ("meanwhile", meanwhile),
            ("third", third.present(&third_thread)),
        ];
        let before = |(_, later): &(_, Moment)| {
            Vec::from_iter(moments.iter().filter(|(_, it)| it.happens_before(later)).map(|&(name, _)| name)).join(" ")
        };
        let expected = ["", "", "start", "start", "start", "start", "start first meanwhile"];
        assert_eq!(Vec::from_iter(moments.iter().map(before)), expected);
    }
}
