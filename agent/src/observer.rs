//! What the agent tells those who judge a run. All of it comes from the traced program, so none of it is trusted.

use std::path::PathBuf;

use probes::{EventId, LockKind, Period, TargetId};

use crate::{Batch, Choice, Inspector, Pause, Pid, Process, Shedding, Stacks, Tid};

/// Hears of a whole run, from several threads.
pub trait Observer: Send + Sync {
    /// A process was launched, was forked, or began another program.
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver>;
    /// The next stretch of the declared events. Calls never overlap, and the program waits when they fall behind.
    fn events(&self, batch: &Batch, stacks: &Stacks);
    /// Something that bears on what the run can see. What concerns a module comes before any event from its code.
    fn notice(&self, notice: Notice);
    /// Which programs the run is about, if not all.
    fn choice(&self) -> Option<&dyn Choice> {
        None
    }
    /// Whether it wants [`Self::progress`], which takes a look at the counts of every thread.
    fn follows_progress(&self) -> bool {
        false
    }
    /// What the probes have counted since the last call. It comes several times a second.
    fn progress(&self, _: Progress) {}
}

/// A part of the [`Totals`] of a run, while its processes are still running.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// How often a lock was taken or waited for.
    pub acquisitions: u64,
    /// Events that could not be delivered.
    pub lost: u64,
}

impl Progress {
    /// Rises to `total`, and returns by how much.
    pub(crate) fn advance_to(&mut self, total: Self) -> Self {
        let rise = |old: &mut u64, new: u64| new.saturating_sub(std::mem::replace(old, new.max(*old)));
        Self { acquisitions: rise(&mut self.acquisitions, total.acquisitions), lost: rise(&mut self.lost, total.lost) }
    }
}

/// Hears of the threads and locks of one process. The program waits when this falls behind, so slow work belongs on another thread.
pub trait ProcessObserver: Send {
    /// Comes before any event, with what a [`Lookout`](crate::Lookout) needs to see the locks that threads hold.
    fn inspect_with(&mut self, _: Inspector) {}
    /// Events that the program orders across threads arrive in that order.
    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>);
    /// In a [`rerun`](crate::rerun), comes after each wait that an event tells of. Drop it by the end of the process.
    fn pause(&mut self, _: &Process, _: ThreadId, _: Pause) {}
    /// All events so far have been given. Called at least ten times a second.
    fn caught_up(&mut self, process: &Process);
    /// The process ended, or the run did. Threads that ended with it have no [`Event::ThreadEnded`].
    fn ended(self: Box<Self>, process: &Process, totals: Totals);
}

/// What the probes of one process counted.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// How often a lock was taken or waited for.
    pub acquisitions: u64,
    /// The same for each [`LockKind`], as far as it is known.
    pub by_kind: Vec<u64>,
    /// Events that could not be delivered.
    pub lost: u64,
}

impl Totals {
    /// With the sum of the acquisitions of all kinds.
    pub fn new(by_kind: Vec<u64>, lost: u64) -> Self {
        Self { acquisitions: by_kind.iter().copied().fold(0, u64::saturating_add), by_kind, lost }
    }

    /// Adds those of another process.
    pub fn add(&mut self, other: &Self) {
        self.acquisitions = self.acquisitions.saturating_add(other.acquisitions);
        self.lost = self.lost.saturating_add(other.lost);
        self.by_kind.resize(self.by_kind.len().max(other.by_kind.len()), 0);
        self.by_kind.iter_mut().zip(&other.by_kind).for_each(|(sum, &count)| *sum = sum.saturating_add(count));
    }
}

/// A thread of a process. Never reused in that process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(pub u32);

/// Addresses of code, innermost first. Each lies inside the instruction that made a call or was interrupted.
pub type Stack<'a> = &'a [u64];

/// Something that a thread did.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The thread creates another, whose events follow later. If creation fails, `ThreadEnded` is its only event.
    Spawned {
        /// The new thread.
        child: ThreadId,
    },
    /// The thread runs. The first thread of a process, and one that was already running, have no `Spawned` before this.
    ThreadStarted {
        /// The kernel's id for it.
        tid: Tid,
    },
    /// The thread's name. It is read at its first dependency or misuse, now and then after that, and at its end.
    ThreadNamed(&'a [u8]),
    /// The thread ends.
    ThreadEnded {
        /// Its thread pointer, which a later `Joined` may name. A later thread may reuse it.
        handle: u64,
        /// The locks that it leaves held.
        held: &'a [Held],
    },
    /// The thread has waited for the end of the latest thread with this handle.
    Joined {
        /// As in `ThreadEnded`.
        handle: u64,
    },
    /// The thread starts to wait at a barrier.
    Arrived {
        /// Its address.
        barrier: u64,
    },
    /// The thread leaves a barrier.
    Departed {
        /// Its address.
        barrier: u64,
    },
    /// The thread waits for a lock while it holds others. This is sent once for each thread, `wanted`, `held` and
    /// stretch between that thread's `Spawned`, `Joined`, `Arrived` and `Departed`, but may be repeated.
    Dependency {
        /// The lock that it waits for, which is not among `held`.
        wanted: Held,
        /// Oldest first, each lock once, never empty.
        held: &'a [Held],
        /// Where it waits. It starts at `wanted.site`.
        stack: Stack<'a>,
    },
    /// A lock begins, so any earlier one of its kind at its address has ended. Many locks begin without this.
    LockCreated {
        /// Its address.
        address: u64,
        /// Its `lock` block.
        kind: LockKind,
        /// The call that made it.
        site: u64,
    },
    /// A lock ends.
    LockDestroyed {
        /// Its address.
        address: u64,
        /// Its `lock` block.
        kind: LockKind,
    },
    /// The thread breaks a rule of locking.
    Misuse {
        /// The rule.
        misuse: Misuse,
        /// The lock.
        lock: Lock,
        /// The thread that holds it, if one does, and where that thread took it.
        holder: Option<(ThreadId, u64)>,
        /// Where it happens.
        stack: Stack<'a>,
    },
    /// Some records of the process's locks or threads were lost here, whichever thread this is told of. All
    /// dependencies are sent again after it.
    Gap,
    /// The thread releases a lock that it took before rvtrace attached, so its dependencies so far lacked a lock that
    /// may be their gate. Its dependencies are sent again after it.
    HeldFromBefore,
    /// A wait or hold ends that was long enough for the [profile](probes::Plan::profiled).
    Timed {
        /// Which of the two.
        period: Period,
        /// How long it was.
        nanoseconds: u64,
        /// The lock, and the call that asked for it.
        held: Held,
        /// Where it ends.
        stack: Stack<'a>,
    },
    /// As `Dependency`, for a lock whose new readers queue behind a writer that waits. A writer need hold nothing, and a
    /// reader may hold the lock that it wants.
    Queued {
        /// The lock that it waits for.
        wanted: Held,
        /// Oldest first, each lock once.
        held: &'a [Held],
        /// Where it waits.
        stack: Stack<'a>,
    },
    /// The thread is about to make a process.
    Forking {
        /// What a later `Forked` names it by.
        ticket: u64,
    },
    /// A process has been made, and has done nothing yet. Either it or its parent is told of this.
    Forked {
        /// As in `Forking`.
        ticket: u64,
        /// The new process.
        child: Pid,
        /// The id that its parent knows it by.
        known_as: Pid,
    },
    /// The thread has waited for the end of a child process.
    Awaited {
        /// The id that the thread knows it by.
        child: Pid,
    },
    /// A lock on a file has the first byte of its range above a hash of the file. From now on, this hash means this file.
    FileNamed {
        /// The hash.
        file: u32,
        /// The file.
        path: &'a [u8],
    },
    /// The memory that the process shares is now that of the `Shares` which follow.
    Remapped,
    /// The process can write to some memory that others may map too.
    Shares(SharedMapping<'a>),
}

/// A stretch of memory that several processes may map.
#[derive(Clone, Copy, Debug)]
pub struct SharedMapping<'a> {
    /// Its first address.
    pub start: u64,
    /// The first address past it.
    pub end: u64,
    /// Where it starts in its file. The kernel makes one up for anonymous memory.
    pub offset: u64,
    /// The device and inode of that.
    pub file: [u64; 2],
    /// Its path.
    pub path: &'a [u8],
}

/// A broken rule of locking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Misuse {
    /// A release by a thread that does not hold the lock.
    UnlockUnowned,
    /// The end of a lock that is held.
    DestroyLocked,
}

/// A lock. If another stamp shows up with its address and kind, it has ended. Locks of two kinds may share an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    /// Its address, or whatever value the spec identifies it by.
    pub address: u64,
    /// Tells it from earlier locks at its address that ended unseen; 0 where its type has no room for one.
    pub stamp: u32,
    /// Its `lock` block, which is one that the plan has.
    pub kind: LockKind,
}

/// A lock that a thread holds or waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    /// The lock.
    pub lock: Lock,
    /// Whether other readers may hold it too.
    pub shared: bool,
    /// An address inside the call that took it.
    pub site: u64,
}

/// Something that bears on what a run can see.
#[derive(Debug)]
pub enum Notice {
    /// Probes went into a module. Sent once for each file, even if no function matched.
    Probed {
        /// The file.
        module: std::sync::Arc<symbols::Module>,
        /// The targets that matched there, each with how many names were probed for it. A name counts for one target.
        functions: Vec<(TargetId, usize)>,
        /// How many other functions have probes, on the instructions of Rust's locks.
        with_rust_locks: usize,
        /// The events that have a site there.
        events: Vec<EventId>,
    },
    /// A module has breakpoints or watchpoints, so rvtrace stays attached, though it was not told to.
    Trapping {
        /// The file.
        module: PathBuf,
        /// A function or variable that needs one.
        name: String,
        /// Why, as a clause about it.
        reason: String,
        /// How many more there are.
        others: usize,
    },
    /// A function or variable matched, but cannot be probed. No function of its `lock` block is probed in that module,
    /// since half of a lock's story gives false verdicts.
    Unprobed {
        /// The file.
        module: PathBuf,
        /// The function's name.
        function: String,
        /// Why not.
        reason: probes::Obstacle,
        /// The events of which some go unseen; empty if it is for a block.
        events: Vec<EventId>,
    },
    /// A process, or a part of one, runs unwatched: a set-id or 32-bit program, a stripped static one, and so on.
    Unwatched {
        /// Its program or library.
        program: PathBuf,
        /// Whether the rest of it is watched, wherever its probes are.
        is_partial: bool,
        /// Why, as a clause.
        reason: String,
        /// What would let it be watched, as a clause.
        help: String,
    },
    /// As `Unwatched`, for a program that is passed over anyway. The programs that it starts may go unnoticed.
    Unfollowed {
        /// The program, or its library.
        program: PathBuf,
        /// Why, as a clause.
        reason: String,
    },
    /// A part of Rust's compiler is passed over, though the run has no [`Choice`].
    CompilerPassedOver,
    /// These processes were still running when the launched one ended. They go on unwatched.
    Outlived(Vec<Pid>),
    /// Some probes are about to stop. None does before this has been heard, and nothing of theirs is told once it has.
    Shed(Shedding),
    /// The guards among the probes, which are never shed, add this share of the program's time, which is over the budget.
    CostlyGuards(f64),
}
