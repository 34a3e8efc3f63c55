//! What one round has seen of a process.

use std::ops::Range;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::files::{self, FileLock};
use super::holds::{Hold, Holdings, Inspector, Roster};
use super::sighting::{Sighting, Sleep};
use super::stack;
use super::wait::Word;
use crate::procfs::{self, Maps, Memory, SystemCall};
use crate::{Pid, Process, Tid};

/// What it takes to look at the threads of a process.
pub struct View {
    pub process: Process,
    pub memory: Memory,
    pub inspector: Option<Inspector>,
    roster: Roster,
}

pub struct Survey {
    pub process: Process,
    pub inspector: Option<Inspector>,
    /// Tells its program from a later one with its pid.
    pub identity: Option<Vec<u8>>,
    /// The ids that all its living threads know themselves by.
    pub living: HashSet<Tid>,
    /// Those that hold a lock or wait for something, oldest first.
    pub threads: Vec<Sighting>,
    /// The holds of owners that are gone, by address and kind, if some thread waits for their locks.
    pub gone: HashMap<(u64, u8), Hold>,
    /// The owners that its threads wait for, and that were seen to end in any process.
    pub ended_owners: HashSet<Tid>,
    /// `None` if no thread waits for anything that another process could hold.
    pub outlook: Option<Outlook>,
}

/// What a process has in common with others.
pub struct Outlook {
    /// In order of address: each shared mapping, and the place at which it starts.
    shared: Vec<(Range<u64>, Place)>,
    pub pid_namespace: Option<PathBuf>,
    /// The locks that it has on files, if it could be stuck with one.
    pub files: Vec<FileLock>,
}

/// Where a lock is, the same for all processes that can reach it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Private(Pid, u64),
    Shared { file: (u64, u64), offset: u64 },
}

impl View {
    pub fn open(process: &Process, inspector: Option<&Inspector>) -> std::io::Result<Self> {
        let memory = Memory::open(procfs::living_task(process.pid).unwrap_or(process.pid.leader()))?;
        let roster = inspector.map(|inspector| inspector.roster(&memory)).unwrap_or_default();
        Ok(Self { process: process.clone(), memory, inspector: inspector.cloned(), roster })
    }

    /// `None` if they cannot be read, as for a thread that has started since the view was opened.
    pub fn holdings(&self, ids: [Tid; 2]) -> Option<Holdings> {
        let read = |inspector: &Inspector| inspector.holdings(&self.roster, &self.memory, self.process.pid, ids);
        self.inspector.as_ref().and_then(read)
    }

    /// `call` is the one that the thread was just seen in.
    pub fn sight(&self, ids: [Tid; 2], rank: u32, call: Option<SystemCall>) -> Sighting {
        Sighting::new(
            ids,
            rank,
            call.and_then(|call| Sleep::of(ids[0], call, self)),
            self.holdings(ids).unwrap_or_default(),
        )
    }

    pub fn stack(&self, call: &SystemCall) -> Vec<u64> {
        stack::frames(stack::start(call), &self.process.layout, &self.memory).iter().map(|frame| frame.pc).collect()
    }

    pub fn left_behind(&self) -> Vec<Hold> {
        let read = |inspector: &Inspector| inspector.left_behind(&self.roster, &self.memory, self.process.pid);
        self.inspector.as_ref().map(read).unwrap_or_default()
    }
}

impl Survey {
    pub fn is_wholly_waiting(&self) -> bool {
        self.threads.iter().filter(|thread| thread.is_waiting()).count() == self.living.len()
    }

    pub fn look_outwards(&mut self) {
        let may_be_outward =
            |thread: &&Sighting| thread.is_waiting() && !thread.futex().is_some_and(|it| it.is_private);
        let candidates = Vec::from_iter(self.threads.iter().filter(may_be_outward));
        let is_join = |thread: &Sighting| thread.wait().is_some_and(|wait| wait.word == Word::End);
        let Some(tid) = candidates.iter().find(|thread| !is_join(thread)).map(|thread| thread.tid) else { return };
        let Ok(maps) = Maps::read(tid) else { return };
        let shared = maps.iter().filter(|mapping| mapping.shares_writes).map(|mapping| {
            (mapping.range, Place::Shared { file: (mapping.device, mapping.inode), offset: mapping.offset })
        });
        let mut outlook = Outlook { shared: shared.collect(), pid_namespace: None, files: Vec::new() };
        let is_outward = |thread: &&Sighting| {
            let pending = thread.pending.iter().map(|&index| thread.holdings.holds[index].address);
            let mut wanted = pending.chain(thread.wait().and_then(|wait| wait.word.address()));
            thread.file().is_some() || wanted.any(|address| outlook.place(address).is_some())
        };
        if candidates.iter().any(is_outward) {
            outlook.pid_namespace = std::fs::read_link(procfs::path(tid, "ns/pid")).ok();
            if self.is_wholly_waiting() || self.threads.iter().any(|it| it.is_waiting() && it.held().next().is_some()) {
                outlook.files = files::held_by(tid);
            }
            self.outlook = Some(outlook);
        }
    }

    pub fn place(&self, address: u64) -> Place {
        self.outlook.as_ref().and_then(|it| it.place(address)).unwrap_or(Place::Private(self.process.pid, address))
    }
}

impl Outlook {
    fn place(&self, address: u64) -> Option<Place> {
        match self.shared.get(self.shared.partition_point(|(range, _)| range.end <= address))? {
            &(ref range, Place::Shared { file, offset }) if range.contains(&address) => {
                Some(Place::Shared { file, offset: offset.wrapping_add(address - range.start) })
            }
            _ => None,
        }
    }
}

/// A first thread that has ended no longer has it.
pub fn identity(pid: Pid) -> Option<Vec<u8>> {
    procfs::tasks(pid).find_map(|tid| procfs::auxiliary_vector(tid).filter(|vector| !vector.is_empty()))
}

/// A first thread that has ended stays in the list until the others have.
pub fn living_threads(pid: Pid) -> Vec<Tid> {
    procfs::tasks(pid).filter(|&tid| tid != pid.leader() || procfs::is_alive(tid)).collect()
}
