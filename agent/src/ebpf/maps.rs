//! The maps of a run, and what the agent keeps in them.

use std::io;
use std::os::fd::{AsFd, AsRawFd};

use aya::Pod;
use aya::maps::{HashMap, MapData, MapError, RingBuf};
use aya_obj::generated::bpf_map_type::{
    BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_HASH, BPF_MAP_TYPE_LRU_HASH, BPF_MAP_TYPE_RINGBUF,
};
use probes::bpf::{
    CALL_WORDS, HOLD_WORDS, MARK_WORDS, MARKS_PID_SHIFT, Map, PROCESS_WORDS, ProcessState, RING_BYTES, Realm, Shared,
    TEXTS_WORDS, THREAD_WORDS, ThreadState, hold_key, indexed, inherited_hold, parts_of_hold, waiter,
};
use probes::{Plan, Reach};

use crate::hang::{Hold, Holdings, MOST_HOLDS};
use crate::sys::shared::Mapped;
use crate::{Pid, Tid, procfs, sharing};

/// Entries take memory only while they exist.
const ON_DEMAND: u32 = 1;
const MAPPABLE: u32 = 1 << 10;
const MOST_TASKS: u32 = 1 << 16;
const MOST_OPEN_CALLS: u32 = 1 << 17;
const MOST_SEEN: u32 = 1 << 16;
const MOST_MARKED_SPANS: u32 = 1 << 18;
const REQUEST_BYTES: u32 = 1 << 20;

pub type Ring = RingBuf<MapData>;

pub struct Maps {
    /// Each of [`Map::ALL`], by the descriptor that programs name.
    originals: Vec<MapData>,
    shared: Mapped<Shared>,
}

/// The maps that the agent changes.
pub struct Tables {
    processes: HashMap<MapData, u64, [u64; PROCESS_WORDS]>,
    extents: HashMap<MapData, u64, [u64; 3]>,
    threads: HashMap<MapData, u64, [u64; THREAD_WORDS]>,
    texts: HashMap<MapData, u64, [u64; TEXTS_WORDS]>,
    holds: HashMap<MapData, u64, [u64; HOLD_WORDS]>,
    calls: HashMap<MapData, [u64; 3], [u64; CALL_WORDS]>,
    waiting: HashMap<MapData, u64, u64>,
    seen: HashMap<MapData, u64, u64>,
    marks: HashMap<MapData, u64, [u64; MARK_WORDS]>,
    /// How many marks had been made at the last sweep of them.
    marks_at_sweep: u64,
    /// For each fork, the holds of the threads that it did not copy.
    left_behind: foldhash::HashMap<u32, Vec<Hold>>,
}

/// The locks and open calls of a thread that is about to fork.
pub struct Legacy {
    thread: ThreadState,
    holds: Vec<(u32, [u64; HOLD_WORDS])>,
    calls: Vec<([u64; 3], [u64; CALL_WORDS])>,
}

fn hold_in(words: &[u64; HOLD_WORDS]) -> Option<Hold> {
    let (_, lock, caller, operation) = parts_of_hold(words);
    Hold::new(lock, caller, operation)
}

impl Maps {
    pub fn new(plan: &Plan) -> io::Result<Self> {
        let originals =
            Map::ALL.into_iter().map(|map| create(map, plan)).collect::<Result<Vec<_>, _>>().map_err(plain)?;
        let shared = Mapped::of_map(originals[Map::Shared as usize].fd().as_fd())?;
        Ok(Self { originals, shared })
    }

    pub fn descriptors(&self) -> [i32; Map::ALL.len()] {
        std::array::from_fn(|index| self.originals[index].fd().as_fd().as_raw_fd())
    }

    pub fn shared(&self) -> &Shared {
        &self.shared.values()[0]
    }

    pub fn ring(&self, map: Map) -> io::Result<Ring> {
        aya::maps::Map::RingBuf(self.copy(map)?).try_into().map_err(plain)
    }

    pub fn tables(&self) -> io::Result<Tables> {
        Ok(Tables {
            processes: self.table(Map::Processes)?,
            extents: self.table(Map::Extents)?,
            threads: self.table(Map::Threads)?,
            texts: self.table(Map::Texts)?,
            holds: self.table(Map::Holds)?,
            calls: self.table(Map::Calls)?,
            seen: self.table(Map::Seen)?,
            marks: self.table(Map::Marks)?,
            marks_at_sweep: 0,
            waiting: self.table(Map::Waiting)?,
            left_behind: Default::default(),
        })
    }

    fn table<K: Pod, V: Pod>(&self, map: Map) -> io::Result<HashMap<MapData, K, V>> {
        aya::maps::Map::HashMap(self.copy(map)?).try_into().map_err(plain)
    }

    fn copy(&self, map: Map) -> io::Result<MapData> {
        MapData::from_fd(self.originals[map as usize].fd().as_fd().try_clone_to_owned()?).map_err(plain)
    }
}

fn create(map: Map, plan: &Plan) -> Result<MapData, MapError> {
    let table = |key: u32, value: usize, most| (BPF_MAP_TYPE_HASH, 8 * key, 8 * value as u32, most, ON_DEMAND);
    let few = if plan.reach() == Reach::Process { MOST_TASKS / 16 } else { MOST_TASKS };
    let for_locks = |most| if plan.lock_kinds() == 0 { MOST_TASKS / 16 } else { most };
    let (kind, key, value, most, flags) = match map {
        Map::Shared => (BPF_MAP_TYPE_ARRAY, 4, size_of::<Shared>() as u32, 1, MAPPABLE),
        Map::Events => (BPF_MAP_TYPE_RINGBUF, 0, 0, RING_BYTES as u32, 0),
        Map::Requests => (BPF_MAP_TYPE_RINGBUF, 0, 0, REQUEST_BYTES, 0),
        Map::Waiting => table(1, 1, few),
        Map::Processes => table(1, PROCESS_WORDS, MOST_TASKS / 2),
        Map::Extents => table(1, 3, MOST_TASKS),
        Map::Threads => table(1, THREAD_WORDS, MOST_TASKS),
        Map::Texts => table(1, TEXTS_WORDS, MOST_TASKS),
        Map::Holds => table(1, HOLD_WORDS, for_locks(MOST_TASKS)),
        Map::Calls => table(3, CALL_WORDS, MOST_OPEN_CALLS),
        Map::Marks => table(1, MARK_WORDS, for_locks(MOST_MARKED_SPANS)),
        Map::Seen => (BPF_MAP_TYPE_LRU_HASH, 8, 8, for_locks(MOST_SEEN), 0),
    };
    let definition = aya_obj::Map::new_from_params(kind as u32, key, value, most, flags);
    MapData::create(definition, &format!("rv_{map:?}").to_lowercase(), None)
}

fn plain(error: MapError) -> io::Error {
    match error {
        MapError::CreateError { io_error, .. } => io_error,
        other => io::Error::other(super::error::cause_of(&other)),
    }
}

impl Tables {
    /// Lets the probes of a process begin, or tells them of a change.
    pub fn describe(&mut self, pid: u32, state: &ProcessState, extents: &[[u64; 3]]) -> io::Result<()> {
        let mut numbered = (0..).zip(extents);
        numbered.try_for_each(|(index, extent)| self.extents.insert(indexed(pid, index), extent, 0)).map_err(plain)?;
        self.processes.insert(u64::from(pid), state.words(), 0).map_err(plain)
    }

    pub fn withdraw(&mut self, pid: u32) {
        let _ = self.processes.remove(&pid.into());
        self.left_behind.remove(&pid);
        let _ = (0..).find(|&index| self.extents.remove(&indexed(pid, index)).is_err());
    }

    pub fn is_waiting(&self, tid: u32, realm: Realm) -> bool {
        self.waiting.get(&waiter(tid, realm), 0).is_ok()
    }

    /// Lets a thread go on that has made a request; `false` if it has given up.
    pub fn release(&mut self, tid: u32, realm: Realm) -> bool {
        self.waiting.remove(&waiter(tid, realm)).is_ok()
    }

    /// Spares the request that has this hash from being made again.
    pub fn mark_seen(&mut self, hash: u64) {
        let _ = self.seen.insert(hash, 0, 0);
    }

    pub fn holdings(&self, pid: u32, tid: u32) -> Option<Holdings> {
        let Ok(thread) = self.threads.get(&indexed(pid, tid), 0).map(ThreadState) else {
            return Some(Holdings::default());
        };
        let count = Some(thread.held(Realm::User)).filter(|&count| count as usize <= MOST_HOLDS)?;
        let holds =
            (0..count).filter_map(|index| hold_in(&self.holds.get(&hold_key(tid, Realm::User, index), 0).ok()?));
        Some(Holdings { holds: holds.collect(), acquisitions: thread.acquisitions() })
    }

    /// The holds that a fork by this thread would leave without their owners.
    pub fn holds_of_others(&self, pid: u32, tid: u32) -> Vec<Hold> {
        let is_of_other = |ids: u64| ids >> 32 == pid.into() && ids != indexed(pid, tid);
        let all = self.holds.iter().take(MOST_HOLDS).filter_map(Result::ok);
        let others = all.filter(|(_, words)| is_of_other(parts_of_hold(words).0));
        others.filter_map(|(_, words)| hold_in(&words)).chain(self.left_behind(pid)).take(MOST_HOLDS).collect()
    }

    pub fn leave_behind(&mut self, child: u32, holds: Vec<Hold>) {
        self.left_behind.insert(child, holds);
    }

    pub fn left_behind(&self, pid: u32) -> Vec<Hold> {
        self.left_behind.get(&pid).cloned().unwrap_or_default()
    }

    pub fn legacy(&self, pid: u32, tid: u32) -> Option<Legacy> {
        let thread = self.threads.get(&indexed(pid, tid), 0).map(ThreadState).ok()?;
        let hold = |index| Some((index, self.holds.get(&hold_key(tid, Realm::User, index), 0).ok()?));
        let calls = keys(&self.calls, |key| key[0] == pid.into()).into_iter();
        Some(Legacy {
            holds: (0..thread.held(Realm::User)).filter_map(hold).collect(),
            calls: calls.filter_map(|key| Some((key, self.calls.get(&key, 0).ok()?))).collect(),
            thread: thread.inherited(),
        })
    }

    pub fn inherit(&mut self, legacy: Legacy, child: u32) -> io::Result<()> {
        let maps = legacy.holds.first().and_then(|_| procfs::Maps::read(Tid(child as i32)).ok());
        for (index, hold) in legacy.holds {
            let is_shared = maps.as_ref().is_some_and(|maps| sharing::around(maps, parts_of_hold(&hold).1).is_some());
            let hold = inherited_hold(hold, child, is_shared);
            self.holds.insert(hold_key(child, Realm::User, index), hold, 0).map_err(plain)?;
        }
        for ([_, at, function], call) in legacy.calls {
            self.calls.insert([child.into(), at, function], call, 0).map_err(plain)?;
        }
        self.threads.insert(indexed(child, child), legacy.thread.0, 0).map_err(plain)
    }

    /// Drops what the threads of some processes have left.
    pub fn sweep(&mut self, has_ended: impl Fn(u32) -> bool) {
        keys(&self.calls, |key| has_ended(key[0] as u32)).iter().for_each(|key| _ = self.calls.remove(key));
        for ids in keys(&self.threads, |ids| has_ended((ids >> 32) as u32)) {
            let Ok(thread) = self.threads.get(&ids, 0).map(ThreadState) else { continue };
            for realm in [Realm::User, Realm::Kernel] {
                (0..thread.held(realm)).for_each(|index| _ = self.holds.remove(&hold_key(ids as u32, realm, index)));
                let _ = self.texts.remove(&waiter(ids as u32, realm));
            }
            let _ = self.threads.remove(&ids);
        }
    }

    /// Drops the marks of the processes that have ended. They only take room, so it waits until many have been `made`.
    pub fn sweep_marks(&mut self, made: u64) {
        if made - self.marks_at_sweep < u64::from(MOST_MARKED_SPANS / 8) {
            return;
        }
        self.marks_at_sweep = made;
        let mut is_running = foldhash::HashMap::default();
        for key in keys(&self.marks, |_| true) {
            let pid = Pid((key >> MARKS_PID_SHIFT) as i32);
            if !*is_running.entry(pid).or_insert_with(|| procfs::is_running(pid)) {
                let _ = self.marks.remove(&key);
            }
        }
    }
}

/// The kernel starts again from the first key when the last one has gone, so the search has a limit.
fn keys<K: Pod + Ord, V: Pod>(table: &HashMap<MapData, K, V>, is_wanted: impl Fn(&K) -> bool) -> Vec<K> {
    let all = table.keys().map_while(Result::ok).take(2 * MOST_OPEN_CALLS as usize);
    Vec::from_iter(all.filter(is_wanted).collect::<std::collections::BTreeSet<_>>())
}
