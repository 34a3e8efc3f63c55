//! Reads what the probes know of each thread's locks. The program may have written over it, so all of it is checked.

use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use abi::arena::Ring;
use abi::blocks::{LISTS_LEFT_BEHIND, Offset};
use abi::call::{MAX_LOCK_KINDS, Operation};
use foldhash::{HashMap, HashSet};
use probes::inline::Image;

use crate::ebpf::Tables;
use crate::mutex::lock;
use crate::procfs::Memory;
use crate::run::Run;
use crate::{Pid, Tid};

/// A thread that claims to hold more is not judged by its holds.
pub const MOST_HOLDS: usize = 4096;
/// A list of blocks may have been made to go round.
const MOST_BLOCKS: usize = 1 << 17;

/// A lock that a thread holds, or has begun to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub address: u64,
    /// An address inside the call that took it.
    pub site: u64,
    pub operation: Operation,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holdings {
    /// Oldest first.
    pub holds: Vec<Hold>,
    /// Tells a thread that has not moved from one that has come round to the same holds.
    pub acquisitions: u64,
}

/// A back end's view into one of its processes.
#[derive(Clone)]
pub struct Inspector {
    pub(super) run: Arc<Run>,
    store: Store,
}

#[derive(Clone)]
enum Store {
    /// The runtime at this address.
    Runtime(u64),
    Kernel(Arc<Mutex<Tables>>),
}

/// The runtime's blocks, by the ids that their threads know themselves by. A signal handler may have one of its own.
#[derive(Default)]
pub struct Roster(HashMap<Tid, Vec<u64>>);

impl Hold {
    /// `None` for one that is half written, or whose lock was taken away.
    pub fn new(address: u64, caller: u64, operation: Operation) -> Option<Self> {
        let hold = Self { address, site: caller.wrapping_sub(1), operation };
        (usize::from(operation.kind()) < MAX_LOCK_KINDS).then_some(hold)
    }

    pub fn is_shared(&self) -> bool {
        self.operation.is(Operation::SHARED)
    }

    pub fn is_of_same_lock(&self, other: &Self) -> bool {
        self.address == other.address && self.operation.same_kind(other.operation)
    }
}

impl Inspector {
    pub(crate) fn of_runtime(run: &Arc<Run>, base: u64) -> Self {
        Self { run: run.clone(), store: Store::Runtime(base) }
    }

    pub(crate) fn of_kernel(run: &Arc<Run>, tables: &Arc<Mutex<Tables>>) -> Self {
        Self { run: run.clone(), store: Store::Kernel(tables.clone()) }
    }

    pub(super) fn roster(&self, memory: &Memory) -> Roster {
        let mut roster = Roster::default();
        if let Store::Runtime(base) = self.store {
            let all = blocks(memory, base + Image::get().offset_of("threads"));
            all.for_each(|(address, tid)| roster.0.entry(tid).or_default().insert(0, address));
        }
        roster
    }

    /// `ids` are the kernel's for the thread, and its own.
    pub(super) fn holdings(&self, roster: &Roster, memory: &Memory, pid: Pid, ids: [Tid; 2]) -> Option<Holdings> {
        let [tid, own_id] = ids;
        if let Store::Kernel(tables) = &self.store {
            return lock(tables).holdings(pid.0 as u32, tid.0 as u32);
        }
        let mut holdings = Holdings::default();
        for &address in roster.0.get(&own_id)? {
            let block = Block::read(memory, address).filter(|block| block.user() == Some(own_id))?;
            holdings.holds.extend(block.holds(memory)?);
            let counters = block.word(Offset::Ring).wrapping_add(offset_of!(Ring, acquisitions) as u64);
            let counters = memory.read(counters, 8 * self.run.catalog.plan().lock_kinds()).ok()?;
            let counts = counters.as_chunks().0.iter().map(|&count| u64::from_ne_bytes(count));
            holdings.acquisitions = counts.fold(holdings.acquisitions, u64::wrapping_add);
        }
        Some(holdings)
    }

    /// The holds of the threads that the process's fork did not copy.
    pub(super) fn left_behind(&self, roster: &Roster, memory: &Memory, pid: Pid) -> Vec<Hold> {
        let heads = match &self.store {
            Store::Kernel(tables) => return lock(tables).left_behind(pid.0 as u32),
            Store::Runtime(base) => base + Image::get().offset_of("left_behind"),
        };
        let living: HashSet<_> = roster.0.values().flatten().collect();
        let all = (0..LISTS_LEFT_BEHIND as u64).flat_map(|list| blocks(memory, heads + 8 * list));
        let gone = all.filter(|(address, _)| !living.contains(address));
        gone.filter_map(|(address, _)| Block::read(memory, address)?.holds(memory)).flatten().take(MOST_HOLDS).collect()
    }
}

/// The address and user of each block that is in use, in the list whose head is at an address.
fn blocks(memory: &Memory, head: u64) -> impl Iterator<Item = (u64, Tid)> {
    let read = |address| Some((address, Block::read(memory, address)?));
    let first = memory.read_number(head, 8).ok().and_then(read);
    let all = std::iter::successors(first, move |(_, block)| read(block.word(Offset::Next)));
    all.take(MOST_BLOCKS).filter_map(|(address, block)| Some((address, block.user()?)))
}

fn offset(of: Offset) -> usize {
    usize::from_ne_bytes(Image::get().code_of("block_offsets").as_chunks().0[of as usize])
}

fn field<const N: usize>(bytes: &[u8], of: Offset) -> [u8; N] {
    *bytes[offset(of)..].first_chunk().expect("it was read up to the end of its fields")
}

/// A copy of the start of a thread's block.
struct Block(Vec<u8>);

impl Block {
    fn read(memory: &Memory, address: u64) -> Option<Self> {
        use Offset::{Bottom, Id, Next, Ring, Tid, Top};
        let last = [Next, Id, Tid, Ring, Bottom, Top].map(offset).into_iter().max()?;
        memory.read(address, last + 8).ok().map(Self)
    }

    fn word(&self, of: Offset) -> u64 {
        u64::from_ne_bytes(field(&self.0, of))
    }

    fn user(&self) -> Option<Tid> {
        (field(&self.0, Offset::Id) != [0; 4]).then(|| Tid(i32::from_ne_bytes(field(&self.0, Offset::Tid))))
    }

    fn holds(&self, memory: &Memory) -> Option<Vec<Hold>> {
        let (bottom, size) = (self.word(Offset::Bottom), offset(Offset::SlotEnd));
        let length = self.word(Offset::Top).checked_sub(bottom).filter(|&it| it <= (MOST_HOLDS * size) as u64)?;
        let slots = memory.read(bottom.checked_add(size as u64)?, length as usize).ok()?;
        let hold = |slot| {
            let [address, caller] = [Offset::Lock, Offset::Caller].map(|it| u64::from_ne_bytes(field(slot, it)));
            Hold::new(address, caller, Operation(u32::from_ne_bytes(field(slot, Offset::Operation))))
        };
        Some(slots.chunks_exact(size).filter_map(hold).collect())
    }
}
