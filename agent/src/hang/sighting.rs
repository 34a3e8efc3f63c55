//! What one thread holds and waits for, at one look.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use abi::call::Operation;
use abi::rust::LockWord;

use super::files::FileWait;
use super::holds::{Hold, Holdings};
use super::survey::View;
use super::wait::{Futex, Wait, Word};
use crate::Tid;
use crate::procfs::{self, SystemCall};

/// A thread that was found outside its lock call this often is left alone until its holds change.
const MOST_DOUBTS: u8 = 3;
const BARRIER_BYTES: u64 = 32;

pub struct Sighting {
    pub tid: Tid,
    pub own_id: Tid,
    pub rank: u32,
    pub holdings: Holdings,
    /// `None` for a thread that is *restless*: it runs, or is in a system call that may end by itself.
    pub sleep: Option<Sleep>,
    /// Which holds are pending, newest first. It is a guess until the thread is still, and for a restless one until a proof.
    pub pending: Vec<usize>,
    /// The barrier that it sleeps at.
    pub barrier: Option<u64>,
    /// Whether the look before saw the same.
    pub is_still: bool,
    pub streak: Arc<Streak>,
}

/// A system call with no time-out.
#[derive(PartialEq)]
pub struct Sleep {
    pub call: SystemCall,
    pub wait: Option<Wait>,
    pub file: Option<FileWait>,
}

/// What lasts while a thread is still.
#[derive(Default)]
pub struct Streak {
    /// Those of a restless thread when it began.
    pub effort: u64,
    pub acquisitions: u64,
    pub doubts: AtomicU8,
}

impl Sleep {
    pub fn of(tid: Tid, call: SystemCall, view: &View) -> Option<Self> {
        if Futex::of(&call).is_some_and(|futex| !futex.is_timed) {
            return Some(Self { call, wait: Wait::of(&call, &view.process.layout, &view.memory), file: None });
        }
        Some(Self { call, wait: None, file: Some(FileWait::of(tid, &call, &view.memory)?) })
    }
}

impl Sighting {
    /// One with nothing pending, that is not still.
    pub fn new([tid, own_id]: [Tid; 2], rank: u32, sleep: Option<Sleep>, holdings: Holdings) -> Self {
        let (pending, barrier, is_still, streak) = Default::default();
        Self { tid, own_id, rank, holdings, sleep, pending, barrier, is_still, streak }
    }

    /// Works out what it waits for. `arrived` is the barrier at which its last event left it.
    pub fn interpret(&mut self, earlier: Option<&Self>, arrived: Option<u64>, view: &View) {
        let is_at = |barrier: &u64| {
            self.futex().is_some_and(|futex| futex.is_private && futex.word.wrapping_sub(*barrier) < BARRIER_BYTES)
        };
        self.barrier = arrived.filter(is_at);
        let earlier = earlier.filter(|earlier| self.is_as(earlier) && self.barrier == earlier.barrier);
        self.is_still = earlier.is_some();
        self.streak = earlier.map_or_else(|| self.new_streak().into(), |earlier| earlier.streak.clone());
        self.pending = match (&self.sleep, earlier) {
            _ if self.holdings.holds.is_empty() => Vec::new(),
            (None, _) => Vec::from_iter(self.spun_on().filter(|_| self.streak.doubts.load(Relaxed) < MOST_DOUBTS)),
            (Some(_), Some(earlier)) if earlier.is_still => earlier.pending.clone(),
            (Some(Sleep { wait: None, file: None, .. }), None) => vec![self.holdings.holds.len() - 1],
            (Some(sleep), _) => view.pending(&self.holdings.holds, &sleep.call, &view.stack(&sleep.call)),
        };
    }

    fn new_streak(&self) -> Streak {
        let effort = self.spun_on().filter(|_| self.sleep.is_none()).and_then(|_| procfs::effort(self.tid));
        Streak { effort: effort.unwrap_or(u64::MAX), acquisitions: self.holdings.acquisitions, doubts: 0.into() }
    }

    /// A restless thread may take and release other locks inside its lock call, as CPython does for its GIL.
    pub fn is_as(&self, other: &Self) -> bool {
        let until_spin = |it: &Self| it.spun_on().map(|index| it.holdings.holds[..=index].to_vec());
        self.sleep == other.sleep
            && if self.sleep.is_some() {
                self.holdings == other.holdings
            } else {
                until_spin(self) == until_spin(other)
            }
    }

    /// The newest hold whose call does nothing but wait, and never gives up. Rust's locks soon go to sleep.
    fn spun_on(&self) -> Option<usize> {
        let others = Operation::GIVES_UP | Operation::RELEASES_FIRST | Operation::RELEASES_LAST;
        let spins = |it: Operation| it.is(Operation::WAITS) && !it.is(others) && LockWord::of(it).is_none();
        self.holdings.holds.iter().rposition(|hold| spins(hold.operation))
    }

    pub fn futex(&self) -> Option<Futex> {
        Futex::of(&self.sleep.as_ref()?.call)
    }

    pub fn wait(&self) -> Option<&Wait> {
        self.sleep.as_ref()?.wait.as_ref()
    }

    pub fn file(&self) -> Option<&FileWait> {
        self.sleep.as_ref()?.file.as_ref()
    }

    pub fn is_waiting(&self) -> bool {
        !self.pending.is_empty() || self.wait().is_some() || self.file().is_some() || self.barrier.is_some()
    }

    /// The locks that it has, and keeps for as long as it waits.
    pub fn held(&self) -> impl Iterator<Item = &Hold> {
        let end = if self.sleep.is_some() { usize::MAX } else { self.pending.first().copied().unwrap_or(0) };
        let holds = self.holdings.holds.iter().enumerate().take(end);
        holds.filter(|(index, _)| !self.pending.contains(index)).map(|(_, hold)| hold)
    }

    /// Whether it would go on if it got the lock of a pending hold. It may wait for a condition, or for an inner lock.
    pub fn lacks_only(&self, index: usize) -> bool {
        let holds = &self.holdings.holds;
        let is_on_inner_lock = index + 1 < holds.len() && self.wait().is_some_and(|wait| wait.word != Word::Refused);
        self.futex().is_some_and(|futex| futex.is_in(&holds[index]) && !is_on_inner_lock)
            || !holds[index].operation.is(Operation::RELEASES_FIRST) && !is_on_inner_lock && self.file().is_none()
    }
}
