//! High-level races, by view consistency (Artho, Havelund and Biere).
//!
//! A *view* is the watched variables that a thread uses during one hold of a lock. A thread is inconsistent with
//! another's view if its own views overlap that in ways that form no chain. That is so exactly when the other uses some
//! `x` and `y` *together*, and it has them *apart*: one view with `x` alone of the two, and one with `y`. So those two
//! facts are accesses that must never be concurrent.

use std::collections::VecDeque;
use std::sync::Arc;

use agent::{Held, Holding, ThreadId};
use lock_graph::{Access, Side};

use super::Engine;
use super::occurrence::{Detail, Occurrence};
use crate::locks::hold;
use crate::report::fingerprint;

/// In place of the index of a property.
pub const RULE: usize = usize::MAX;
/// How many different views of a thread are kept to be compared with its next.
const MOST_CLOSED: usize = 64;

/// Those of one thread, since it last created a thread, joined one or met at a barrier.
#[derive(Default)]
pub struct Views {
    open: Vec<View>,
    /// Oldest first.
    closed: VecDeque<View>,
    /// How many uses there have been.
    time: u64,
    follows_gap: bool,
}

struct View {
    held: Held,
    /// The time of its first use.
    opened: u64,
    /// Whether it may lack uses from before that.
    is_partial: bool,
    /// One for each variable, sorted by address.
    uses: Vec<Use>,
}

#[derive(Clone)]
pub struct Use {
    pub address: u64,
    pub writes: bool,
    pub site: u64,
    pub occurrence: Arc<Occurrence>,
}

impl Views {
    /// For a thread whose uses so far may have been lost.
    pub fn after_gap() -> Self {
        Self { follows_gap: true, ..Self::default() }
    }

    /// Closes the views of the holds that are not among these.
    pub fn keep(&mut self, thread: ThreadId, holds: &[Holding], engine: &mut Engine) {
        let is_over = |view: &View| !holds.iter().any(|it| it.is_continued && it.held.lock == view.held.lock);
        for view in self.open.iter().filter(|view| is_over(view) && !view.is_partial) {
            for earlier in self.closed.iter().filter(|earlier| earlier.held.lock == view.held.lock) {
                // A lock that is held all the while may keep the two views as one.
                let around = Vec::from_iter(self.open.iter().filter(|it| it.opened <= earlier.opened).map(View::hold));
                for first in earlier.without(view) {
                    view.without(earlier).for_each(|second| add(engine, thread, view, [first, second], true, &around));
                }
            }
        }
        for view in self.open.extract_if(.., |view| is_over(view)).filter(|view| !view.is_partial) {
            self.closed.retain(|earlier| earlier.held.lock != view.held.lock || !earlier.outline().eq(view.outline()));
            self.closed.drain(..self.closed.len().saturating_sub(MOST_CLOSED - 1));
            self.closed.push_back(view);
        }
    }

    /// The thread uses a variable while it holds these, which [`Self::keep`] has been told of.
    pub fn add(&mut self, thread: ThreadId, holds: &[Holding], new: &Use, engine: &mut Engine) {
        self.time += 1;
        for &Holding { held, is_continued } in holds {
            let is_partial = self.time == 1 && (is_continued || self.follows_gap);
            let known = self.open.iter().position(|view| view.held.lock == held.lock);
            let view = match known {
                Some(index) => &mut self.open[index],
                None => self.open.push_mut(View { held, opened: self.time, is_partial, uses: Vec::new() }),
            };
            match view.uses.binary_search_by_key(&new.address, |it| it.address) {
                Ok(index) if new.writes && !view.uses[index].writes => view.uses[index] = new.clone(),
                Ok(_) => {}
                Err(index) => view.uses.insert(index, new.clone()),
            }
        }
        for view in &self.open {
            for other in view.uses.iter().filter(|other| other.address != new.address) {
                let around = Vec::from_iter(self.open.iter().filter(|it| it.has(other.address)).map(View::hold));
                add(engine, thread, view, [other, new], false, &around);
            }
        }
    }
}

impl View {
    fn has(&self, address: u64) -> bool {
        self.uses.iter().any(|it| it.address == address)
    }

    fn without(&self, other: &Self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|it| !other.has(it.address))
    }

    fn outline(&self) -> impl Iterator<Item = (u64, bool)> {
        self.uses.iter().map(|it| (it.address, it.writes))
    }

    fn hold(&self) -> lock_graph::Hold {
        hold(&self.held)
    }
}

fn add(engine: &mut Engine, thread: ThreadId, view: &View, uses: [&Use; 2], is_apart: bool, held: &[lock_graph::Hold]) {
    let ([lower, upper], lock) =
        (if uses[0].address < uses[1].address { uses } else { [uses[1], uses[0]] }, view.held.lock);
    // The fault is where they are apart, so that alone tells reports from each other.
    let site = fingerprint((lower.address, upper.address, is_apart.then_some((lower.site, upper.site))));
    let side = if is_apart { Side::Second } else { Side::First };
    // Readers alone cannot disturb each other, so in each of two slices one side has to write.
    for is_writer_apart in [false, true] {
        if is_writer_apart != is_apart || lower.writes || upper.writes {
            // No pair of patterns has the number 0.
            let words = [0, is_writer_apart.into(), lock.address, lock.kind.0.into(), lower.address, upper.address];
            let (slice, thread) = (words.map(u64::to_ne_bytes), lock_graph::ThreadId(thread.0));
            let access = Access { rule: RULE, slice: slice.as_flattened(), side, site, thread, held };
            engine.add(access, || Detail::View { lock, is_apart, uses: uses.map(|it| Arc::clone(&it.occurrence)) });
        }
    }
}
