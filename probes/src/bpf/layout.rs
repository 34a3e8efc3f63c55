//! The maps that the programs and the agent share. Ids of tasks are as rvtrace sees them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use abi::budget::Tallies;
use abi::call::REMEMBERED_VALUES;
use abi::event::LONGEST_TEXT;
use abi::unwind::RuleCache;

use super::code::{Base, Place};

/// The size of [`Map::Events`].
pub const RING_BYTES: u64 = 16 << 20;
/// How much of a stack is copied for the agent to unwind, in pages, from the one that the stack pointer is in.
pub const COPIED_PAGES: usize = 4;
/// The size of a value of [`Map::Marks`].
pub const MARK_WORDS: usize = 32;
/// Where a key of that map has its pid.
pub const MARKS_PID_SHIFT: u64 = 40;
pub(super) const GENERATION_BITS: u64 = 12;
pub(super) const COUNT_ROWS: usize = 32;
pub(super) const COUNT_COLUMNS: usize = 1 << u8::BITS;
pub(super) const MOST_VARIABLES: usize = 192;
pub(super) const MOST_TEMPORARIES: usize = 32;
pub(super) const WINDOW_WORDS: usize = 64;
pub(super) const RECORD_WORDS: usize = 128;

/// One of the maps of a run. Keys and values are words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Map {
    /// One [`Shared`].
    Shared,
    /// A ring of [records](super::Said).
    Events,
    /// A ring of [requests](super::Ask).
    Requests,
    /// The [`waiter`]s of the requests that the agent has yet to take up.
    Waiting,
    /// A [`ProcessState`] by pid, for those that the agent knows.
    Processes,
    /// The target, start and end of each of a process's extents, by [`indexed`] pid.
    Extents,
    /// A [`ThreadState`], by pid with the tid as [its index](indexed).
    Threads,
    /// Room for two strings, by [`waiter`].
    Texts,
    /// Each of a thread's holds, by [`hold_key`].
    Holds,
    /// Open calls, by pid, stack pointer and function.
    Calls,
    /// The hashes of what has been sent and need not be again.
    Seen,
    /// Where the locks are that the agent knows of, by pid and address.
    Marks,
}

impl Map {
    /// In the order of their numbers.
    pub const ALL: [Self; 12] = {
        use Map::{Calls, Events, Extents, Holds, Processes, Requests, Seen, Shared, Texts, Threads, Waiting};
        [Shared, Events, Requests, Waiting, Processes, Extents, Threads, Texts, Holds, Calls, Seen, Map::Marks]
    };
}

/// Which code a probe is in. One in the kernel may interrupt one in a program, so each has its own room and locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Realm {
    User,
    Kernel,
}

/// The value of [`Map::Shared`].
#[repr(C)]
pub struct Shared {
    /// Only programs whose number is no higher do anything, so that probes begin and end together.
    pub armed: AtomicU64,
    /// A record that finds this many bytes unread wakes the agent, and leaves a number that none will find.
    pub alarm: AtomicU64,
    /// How many records found no room.
    pub lost: AtomicU64,
    /// How often something went wrong that makes events go missing later, at no place that can be known.
    pub mislaid: AtomicU64,
    /// Not 0 from when a request went unanswered until the agent has dealt with one. No thread waits meanwhile.
    pub is_unanswered: AtomicU64,
    /// No thread waits for unwind rules before this time, since one did so in vain.
    impatient_until: AtomicU64,
    /// The kernel's number for the control group that the run is about.
    pub cgroup: AtomicU64,
    /// Not 0 from when the ring is full until it is half empty.
    has_overflowed: AtomicU64,
    /// How often a process has mapped or unmapped memory that it may share.
    remappings: AtomicU64,
    /// Not 0 once a process has locked a file.
    has_locked_files: AtomicU64,
    /// What the agent has learnt about unwinding.
    pub rules: RuleCache,
    /// Counts the locks that began and ended at some addresses.
    generations: [AtomicU64; 1 << GENERATION_BITS],
    /// How often a lock of each kind was taken or waited for. Threads are spread over the rows, and so seldom share one.
    counts: [[AtomicU64; COUNT_COLUMNS]; COUNT_ROWS],
    /// How many marks have been set in [`Map::Marks`].
    pub marks_made: AtomicU64,
    /// Untouched unless the run limits its overhead.
    pub tallies: Tallies,
    /// For new entries of maps.
    zeros: [AtomicU64; TEXTS_WORDS],
}

impl Shared {
    /// How often the run's threads have taken or waited for a lock of a kind.
    pub fn acquisitions(&self, kind: usize) -> u64 {
        self.counts.iter().fold(0, |sum, row| sum.wrapping_add(row[kind].load(Relaxed)))
    }

    /// Has every dependency sent again.
    pub fn renew_all_locks(&self) {
        self.generations.iter().for_each(|generation| _ = generation.fetch_add(1, Relaxed));
    }
}

macro_rules! shared {
    ($($name:ident: $field:ident,)*) => {
        $(pub(super) const $name: Place = Place::new(Base::Shared, std::mem::offset_of!(Shared, $field) / 8);)*
    };
}

shared! { ARMED: armed, ALARM: alarm, LOST: lost, MISLAID: mislaid, RULES: rules, ZEROS: zeros, CGROUP: cgroup, }
shared! { IS_UNANSWERED: is_unanswered, IMPATIENT_UNTIL: impatient_until, }
shared! { REMAPPINGS: remappings, HAS_LOCKED_FILES: has_locked_files, TALLIES: tallies, }
shared! { HAS_OVERFLOWED: has_overflowed, GENERATIONS: generations, COUNTS: counts, MARKS_MADE: marks_made, }

/// Lays out runs of words one after another.
macro_rules! words {
    ($make:ident -> $ty:ty, $at:expr; $(#[$doc:meta])* $name:ident[$count:expr], $($rest:tt)*) => {
        $(#[$doc])*
        pub(super) const $name: $ty = $make($at);
        words!($make -> $ty, $at + $count; $($rest)*);
    };
    ($make:ident -> $ty:ty, $at:expr; $(#[$doc:meta])* => $total:ident) => {
        $(#[$doc])*
        pub const $total: usize = $at;
    };
}

const fn in_thread(word: usize) -> Place {
    Place::new(Base::Thread, word)
}

const fn in_work(word: usize) -> Place {
    Place::new(Base::Work, word)
}

const fn in_value(word: usize) -> usize {
    word
}

words! { in_thread -> Place, 0;
    /// The pid above the tid. If they are not the running thread's, the block is new or inherited.
    IDS[1],
    /// Likewise, as the process knows them.
    OWN_IDS[1],
    /// The name that the agent was last told, if any.
    NAME[2],
    ACQUISITIONS[1],
    /// Changes where the order between threads does.
    SEGMENT[1],
    /// The stack pointer of a jump to the start of the function that it is in.
    LOOPING[1],
    /// The variable that the instruction which has just trapped wrote.
    WRITTEN[1],
    /// How many of the kernel's functions have a call that is remembered.
    KERNEL_CALLS[1],
    /// How many holds it has in each realm.
    HELD[2],
    /// For each target, or several, at least as many as it has open calls.
    OPEN_CALLS[OPEN_COUNTS],
    WORKS[2 * WORK_WORDS],
    /// The size of a [`ThreadState`].
    => THREAD_WORDS
}

pub(super) const OPEN_COUNTS: usize = 32;

words! { in_work -> Place, 0;
    IS_BUSY[1],
    /// Whether a built-in has just had no answer.
    IS_UNSURE[1],
    /// Whether the ring has little room left.
    IS_CROWDED[1],
    /// The record that is being made: its first word without the count of lost ones, and its length.
    HEAD[1],
    LENGTH[1],
    /// Whether one of the records that it needs found no room.
    HAS_FAILED[1],
    /// The key for [`Map::Seen`] once it is sent, or 0.
    NEWS[1],
    RECORD[RECORD_WORDS],
    /// A short record that is sent meanwhile.
    NOTE[5],
    /// The `pc`, `sp` and `bp` of the site, and those of the frame at which a walk is.
    START[3],
    CURSOR[3],
    /// The process's number for [`Shared::rules`] as the walk began.
    RULES_LAYOUT[1],
    /// The address and length of a copy of some of the stack, and that copy.
    WINDOW_START[1],
    WINDOW_BYTES[1],
    WINDOW[WINDOW_WORDS],
    LOADED[1],
    /// An entry that is being made or has been taken out.
    HOLD[HOLD_WORDS],
    CALL[CALL_WORDS],
    SPAN[abi::timing::SPAN_WORDS],
    TEMPORARIES[MOST_TEMPORARIES],
    VARIABLES[MOST_VARIABLES],
    /// The size of the room that the probes of one realm work in.
    => WORK_WORDS
}

pub(super) const fn work_of(realm: Realm) -> Place {
    WORKS.word(realm as usize * WORK_WORDS)
}

words! { in_value -> usize, 0;
    LOCK[1],
    /// The return address of the call that took it.
    TAKEN_AT[1],
    /// In the upper half.
    OPERATION[1],
    HOLDER_IDS[1],
    HOLDER_OWN_IDS[1],
    INDEX[1],
    /// If locks are timed: when the thread got it, or 0 if it has yet to.
    HELD_SINCE[1],
    /// When it began to wait for it; 1 in a condition wait, and 0 once the call has returned.
    ASKED_AT[1],
    /// The size of a value of [`Map::Holds`].
    => HOLD_WORDS
}

words! { in_value -> usize, 0;
    CALLER[1],
    /// That of the function's module.
    BIAS[1],
    /// Whether it has left its function through a pointer.
    HAS_DEPARTED[1],
    REMEMBERED[REMEMBERED_VALUES],
    /// The size of a value of [`Map::Calls`].
    => CALL_WORDS
}

/// A [`Said::Text`](super::Said::Text), and room for a name that the verifier cannot see to end before it.
pub(super) const TEXT_WORDS: usize = 3 + (LONGEST_TEXT + 264) / 8;
/// The size of a value of [`Map::Texts`].
pub const TEXTS_WORDS: usize = 2 * TEXT_WORDS;

words! { in_value -> usize, 0;
    TIE[1],
    HEIR[1],
    LAYOUT[1],
    WAS_RUNNING[1],
    ORIGIN[1],
    THREADS_AT_FORK[1],
    EXTENTS[1],
    ERRNO[2],
    LOADER[2],
    IS_PASSED_OVER[1],
    HAS_OWN_ALLOCATOR[1],
    /// The size of a [`ProcessState`].
    => PROCESS_WORDS
}

/// What the agent tells the programs of a process.
#[derive(Clone, Debug, Default)]
pub struct ProcessState {
    /// The thread that its uprobes are tied to, which their cookies have.
    pub tie: u32,
    /// The thread that they are being tied to instead, or 0.
    pub heir: u32,
    /// Stands for its modules in [`Shared::rules`].
    pub layout: u32,
    /// Whether it may hold locks that it took unseen.
    pub was_running: bool,
    /// The same in all forks of one program, and in no other.
    pub origin: u64,
    /// How many threads its parent had.
    pub threads_at_fork: u64,
    /// How many it has in [`Map::Extents`].
    pub extents: u64,
    /// Where `errno` is from the thread pointer: this number, plus the word at that address unless it is 0.
    pub errno: [u64; 2],
    /// The code whose accesses to variables do not count.
    pub loader: std::ops::Range<u64>,
    /// Whether the probes that all processes have must do nothing in it.
    pub is_passed_over: bool,
    /// Whether its `free` is not glibc's.
    pub has_own_allocator: bool,
}

impl ProcessState {
    /// As it lies in its map.
    pub fn words(&self) -> [u64; PROCESS_WORDS] {
        let Self {
            tie,
            heir,
            layout,
            was_running,
            origin,
            threads_at_fork,
            extents,
            errno: [offset, slot],
            ref loader,
            is_passed_over,
            has_own_allocator,
        } = *self;
        let [tie, heir, layout, was_running, is_passed_over] =
            [tie, heir, layout, was_running.into(), is_passed_over.into()].map(u64::from);
        [
            tie,
            heir,
            layout,
            was_running,
            origin,
            threads_at_fork,
            extents,
            offset,
            slot,
            loader.start,
            loader.end,
            is_passed_over,
            has_own_allocator.into(),
        ]
    }
}

/// A thread's block.
pub struct ThreadState(pub [u64; THREAD_WORDS]);

impl ThreadState {
    /// How often it took or waited for a lock.
    pub fn acquisitions(&self) -> u64 {
        self.0[ACQUISITIONS.index()]
    }

    /// How many holds it has in a realm.
    pub fn held(&self, realm: Realm) -> u32 {
        self.0[HELD.index() + realm as usize] as u32
    }

    /// That of a child that it has forked.
    pub fn inherited(&self) -> Self {
        let mut child = [0; THREAD_WORDS];
        let kept = std::iter::once(HELD.index()).chain(OPEN_CALLS.index()..WORKS.index());
        kept.for_each(|index| child[index] = self.0[index]);
        Self(child)
    }
}

/// A hold of a thread, as the child with this pid inherits it. A lock in shared memory stays the parent's.
pub fn inherited_hold(mut hold: [u64; HOLD_WORDS], child: u32, is_shared: bool) -> [u64; HOLD_WORDS] {
    if is_shared {
        hold[OPERATION] = u64::from(abi::call::Operation::TAKEN_AWAY.0) << 32;
    }
    hold[HOLDER_IDS] = indexed(child, child);
    hold
}

/// The pid above the tid of a hold's thread, its lock, the return address of its call, and its operation.
pub fn parts_of_hold(hold: &[u64; HOLD_WORDS]) -> (u64, u64, u64, abi::call::Operation) {
    (hold[HOLDER_IDS], hold[LOCK], hold[TAKEN_AT], abi::call::Operation((hold[OPERATION] >> 32) as u32))
}

/// The key of one of several things that a task has.
pub fn indexed(task: u32, index: u32) -> u64 {
    u64::from(task) << 32 | u64::from(index)
}

/// The key of a thread in a realm.
pub fn waiter(tid: u32, realm: Realm) -> u64 {
    indexed(tid, realm as u32)
}

/// The key of a thread's hold, from the oldest.
pub fn hold_key(tid: u32, realm: Realm, index: u32) -> u64 {
    indexed(tid, (realm as u32) << 31 | index)
}
