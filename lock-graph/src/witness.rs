//! The witnesses of edges, and which of them can be waiting at the same time.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::iter::successors;

use foldhash::fast::FixedState;

use crate::edges::Node;
use crate::interner::{Interner, ListId};
use crate::order::{Order, Segment};
use crate::slab::{Id, Slab};
use crate::{Dependency, Hold, ThreadId};

/// This many frames tell sites apart, so that callers of one wrapper around the lock function stay distinct.
const SITE_FRAMES: usize = 8;
/// An edge keeps this many witnesses of a site. More threads or segments doing the same add next to nothing.
const MOST_OF_SITE: usize = 16;
const MOST_OF_EDGE: usize = 256;

/// Stands for the code that makes an edge: where the one lock was taken, and where the other is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u64);

/// One dependency, as one of its edges sees it.
#[derive(Clone, Copy)]
pub struct Witness {
    pub segment: Id<Segment>,
    /// The words of a [`Context`].
    context: ListId,
    /// The words of every [`HeldLock`] in order, unless the edge's own is the only one.
    held: Option<ListId>,
    next: Option<Id<Witness>>,
}

/// How and where the two locks of an edge are taken.
pub struct Context<'a> {
    pub site: Site,
    pub held_site: u64,
    pub wanted_site: u64,
    pub held_shared: bool,
    pub wanted_shared: bool,
    pub stack: &'a [u64],
}

/// A lock and the mode in which it is held, in one word. It stays distinct from later locks in the same slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HeldLock(pub u64);

impl HeldLock {
    pub fn new(id: Id<Node>, node: &Node, shared: bool) -> Self {
        Self(u64::from(node.serial) << 32 | (id.index() as u64) << 1 | u64::from(shared))
    }

    fn identity(self) -> u64 {
        self.0 >> 1
    }

    pub fn is_shared(self) -> bool {
        self.0 & 1 != 0
    }

    /// The lock, unless it has left the graph.
    pub fn node(self, nodes: &Slab<Node>) -> Option<Id<Node>> {
        let id = Id::from_index((self.0 as u32 >> 1) as usize);
        nodes.get(id).filter(|node| u64::from(node.serial) == self.0 >> 32).map(|_| id)
    }
}

#[derive(Default)]
pub struct Witnesses {
    pub order: Order,
    all: Slab<Witness>,
    lists: Interner,
    words: Vec<u64>,
}

impl Witnesses {
    /// Interns the locks that a dependency holds.
    pub fn held_set(&mut self, held: &[HeldLock]) -> Option<ListId> {
        if held.len() < 2 {
            return None;
        }
        self.words.clear();
        self.words.extend(held.iter().map(|lock| lock.0));
        self.words.sort_unstable();
        Some(self.lists.intern(&self.words))
    }

    /// The witness of the edge that leaves `from`.
    pub fn describe(&mut self, dependency: &Dependency, from: &Hold, held: Option<ListId>) -> Witness {
        let Dependency { thread, wanted, stack, .. } = *dependency;
        write_context(&mut self.words, (from.site, from.shared), (wanted.site, wanted.shared), stack);
        Witness { segment: self.order.present(thread), context: self.lists.intern(&self.words), held, next: None }
    }

    /// The witness of the same wait for the edge of another hold, which has this site and mode.
    pub fn redescribe(&mut self, wait: &Witness, from: (u64, bool), held: Option<ListId>) -> Witness {
        let mut words = std::mem::take(&mut self.words);
        let Context { wanted_site, wanted_shared, stack, .. } = self.context(wait);
        write_context(&mut words, from, (wanted_site, wanted_shared), stack);
        self.words = words;
        Witness { segment: wait.segment, context: self.lists.intern(&self.words), held, next: None }
    }

    pub fn context(&self, witness: &Witness) -> Context<'_> {
        let (&[site, held_site, wanted_site, modes], stack) =
            self.lists[witness.context].split_first_chunk().expect("`write_context` writes these words");
        let (held_shared, wanted_shared) = (modes & 1 != 0, modes & 2 != 0);
        Context { site: Site(site), held_site, wanted_site, held_shared, wanted_shared, stack }
    }

    pub fn segment(&self, witness: &Witness) -> &Segment {
        &self.order.segments[witness.segment]
    }

    /// The words of its [`HeldLock`]s, if it holds more than the lock of its edge.
    pub fn held(&self, witness: &Witness) -> &[u64] {
        witness.held.map_or(&[], |held| &self.lists[held])
    }

    fn ids(&self, first: Option<Id<Witness>>) -> impl Iterator<Item = Id<Witness>> {
        successors(first, |&id| self.all[id].next)
    }

    pub fn list(&self, first: Option<Id<Witness>>) -> impl Iterator<Item = &Witness> {
        self.ids(first).map(|id| &self.all[id])
    }

    /// Adds a witness to an edge's list, and says whether it is new there.
    pub fn add(&mut self, first: &mut Option<Id<Witness>>, new: Witness, nodes: &Slab<Node>) -> bool {
        let (mut rivals, mut count, mut total) = ([None; MOST_OF_SITE], 0, 0);
        for id in self.ids(*first) {
            let old = &self.all[id];
            if (old.segment, old.context, old.held) == (new.segment, new.context, new.held) {
                return false;
            }
            total += 1;
            let is_rival = old.context == new.context || self.context(old).site == self.context(&new).site;
            if count < MOST_OF_SITE && (is_rival || total >= MOST_OF_EDGE) {
                rivals[count] = Some(id);
                count += 1;
            }
        }
        if count == MOST_OF_SITE || total >= MOST_OF_EDGE {
            let victim = self.least_useful(rivals.into_iter().flatten(), &new, nodes);
            self.all[victim] = Witness { next: self.all[victim].next, ..new };
        } else {
            *first = Some(self.all.insert(Witness { next: *first, ..new }));
        }
        true
    }

    /// Picks the witness to make way for `new`: an earlier copy of it, or else one of those that are most alike.
    fn least_useful(
        &self,
        rivals: impl Iterator<Item = Id<Witness>>,
        new: &Witness,
        nodes: &Slab<Node>,
    ) -> Id<Witness> {
        let (mut likenesses, present) = (Vec::new(), self.segment(new));
        for id in rivals {
            let (old, segment) = (&self.all[id], self.segment(&self.all[id]));
            let is_earlier = segment.thread == present.thread || segment.happens_before(present);
            if is_earlier && (old.context, old.held) == (new.context, new.held) {
                return id;
            }
            likenesses.push((id, segment.thread));
        }
        // A lock that has ended is no gate to any later dependency.
        let gates = |witness: &Witness| {
            let alive = self.held(witness).iter().filter(|&&word| HeldLock(word).node(nodes).is_some());
            let Context { held_shared, wanted_shared, .. } = self.context(witness);
            (alive.fold(0, |sum: u64, &word| sum.wrapping_add(word)), held_shared, wanted_shared)
        };
        let gates: Vec<_> = likenesses.iter().map(|&(id, _)| gates(&self.all[id])).collect();
        let redundancy = |&(&(id, thread), own): &(&(Id<Witness>, _), &_)| {
            let same_gates = gates.iter().filter(|&other| other == own).count();
            let same_thread = likenesses.iter().filter(|&&(_, other)| other == thread).count();
            // Chance settles ties, so that the edges of a long cycle keep different threads.
            (same_gates, same_thread, FixedState::default().hash_one((id.index(), present.thread)))
        };
        likenesses.iter().zip(&gates).max_by_key(redundancy).expect("a full list has a rival").0.0
    }

    /// Takes those of one thread out of an edge's list.
    pub fn discard_of(&mut self, thread: ThreadId, first: &mut Option<Id<Witness>>) {
        for id in Vec::from_iter(self.ids(first.take())).into_iter().rev() {
            if self.segment(&self.all[id]).thread == thread {
                self.all.remove(id);
            } else {
                self.all[id].next = first.replace(id);
            }
        }
    }

    pub fn discard(&mut self, mut first: Option<Id<Witness>>) {
        while let Some(id) = first {
            first = self.all.remove(id).next;
        }
    }

    /// Frees the stacks, held sets and segments that no witness uses.
    pub fn sweep(&mut self) {
        let (mut lists, mut segments) = (self.lists.marks(), self.order.segments.marks());
        for (_, witness) in self.all.iter() {
            segments[witness.segment.index()] = true;
            witness.held.into_iter().chain([witness.context]).for_each(|list| lists[list.index()] = true);
        }
        self.lists.sweep(&lists);
        self.order.sweep(segments);
    }

    /// How many slots a sweep looks at.
    pub fn peak(&self) -> usize {
        self.all.peak()
    }

    pub fn bytes(&self) -> usize {
        self.all.bytes() + self.lists.bytes() + self.order.bytes()
    }
}

/// Each of the two locks is given as its site, and whether it is for reading.
fn write_context(words: &mut Vec<u64>, held: (u64, bool), wanted: (u64, bool), stack: &[u64]) {
    let site = FixedState::default().hash_one((held.0, wanted.0, &stack[..stack.len().min(SITE_FRAMES)]));
    words.clear();
    words.extend([site, held.0, wanted.0, u64::from(held.1) | u64::from(wanted.1) << 1]);
    words.extend_from_slice(stack);
}

/// A lock that is in both sets of [`HeldLock`] words, and not for reading in both.
pub fn gate(mut left: &[u64], mut right: &[u64]) -> Option<HeldLock> {
    while let ([one, left_rest @ ..], [other, right_rest @ ..]) = (left, right) {
        let (one, other) = (HeldLock(*one), HeldLock(*other));
        match one.identity().cmp(&other.identity()) {
            Ordering::Less => left = left_rest,
            Ordering::Greater => right = right_rest,
            Ordering::Equal if one.is_shared() && other.is_shared() => (left, right) = (left_rest, right_rest),
            Ordering::Equal => return Some(one),
        }
    }
    None
}

/// A witness with its edge, and all that it takes to compare it with another.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub ends: [Id<Node>; 2],
    pub witness: &'a Witness,
    pub segment: &'a Segment,
    pub site: Site,
    pub wants_shared: bool,
    own: u64,
    held: &'a [u64],
}

impl<'a> Link<'a> {
    pub fn new(ends: [Id<Node>; 2], witness: &'a Witness, witnesses: &'a Witnesses, nodes: &Slab<Node>) -> Self {
        let Context { site, held_shared, wanted_shared: wants_shared, .. } = witnesses.context(witness);
        let own = HeldLock::new(ends[0], &nodes[ends[0]], held_shared).0;
        let (segment, held) = (witnesses.segment(witness), witnesses.held(witness));
        Self { ends, witness, segment, site, wants_shared, own, held }
    }

    /// The words of all its [`HeldLock`]s.
    pub fn held(&self) -> &[u64] {
        if self.held.is_empty() { std::slice::from_ref(&self.own) } else { self.held }
    }

    pub fn holds_shared(&self) -> bool {
        HeldLock(self.own).is_shared()
    }

    /// Whether it has to wait for `next`, which holds the lock that it wants.
    pub fn is_blocked_by(&self, next: &Self) -> bool {
        !(self.wants_shared && next.holds_shared())
    }

    pub fn can_wait_with(&self, other: &Self) -> bool {
        self.segment.thread != other.segment.thread
            && gate(self.held(), other.held()).is_none()
            && !self.segment.is_ordered_with(other.segment)
    }
}
