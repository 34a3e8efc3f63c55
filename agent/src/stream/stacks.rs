//! The distinct stacks of a run's events. A witness may be of any age, so each has a small number for good.

use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use symbols::Module;

use crate::Layout;
use crate::mutex::lock;

/// Past this many, a new stack keeps only its innermost frame.
const MOST_WHOLE: usize = 1 << (StackId::BITS - 1);
/// What a stack takes beside its frames, with its places in the list and the table.
const OVERHEAD: usize = 112;
/// A frame is the number of its module, from 1, above its address there.
const ADDRESS_BITS: u32 = 47;
/// Stands between the frames of an event and its [`TimedLock`]. No process can map this address.
const LOCK_FOLLOWS: u64 = (1 << ADDRESS_BITS) - 1;

/// The number of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackId(pub u32);

impl StackId {
    /// No number has more bits.
    pub const BITS: u32 = 18;
    /// The stack with no frames.
    pub const UNKNOWN: Self = Self(0);
}

/// An address inside an instruction that made a call or was interrupted, the same in every process.
#[derive(Clone, Debug)]
pub struct CodeAddress {
    /// `None` outside all modules, where `address` is that in the process.
    pub module: Option<Arc<Module>>,
    /// As the module's file has it.
    pub address: u64,
}

/// The lock of a `lock:held` or `lock:waited` event. It goes with the stack, which is all that a witness keeps.
#[derive(Clone, Debug)]
pub struct TimedLock {
    /// Its address, if that is in a module.
    pub variable: Option<CodeAddress>,
    /// The call that began a hold.
    pub taken_at: Option<CodeAddress>,
}

impl TimedLock {
    /// Takes it off the end of what [`Stacks::get`] gave, if it is there.
    pub fn take(stack: &mut Vec<CodeAddress>) -> Option<Self> {
        let end = stack.iter().position(|code| code.module.is_none() && code.address == LOCK_FOLLOWS)?;
        let mut rest = stack.drain(end..).skip(1);
        Some(Self { variable: rest.next().filter(|lock| lock.module.is_some()), taken_at: rest.next() })
    }
}

/// Stacks by number. A clone shares them, also those that come later, and may outlast the run.
#[derive(Clone, Default)]
pub struct Stacks(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    modules: Vec<Arc<Module>>,
    /// By the address of the module, which `modules` keeps alive.
    module_numbers: HashMap<usize, u64>,
    stacks: Vec<Arc<[u64]>>,
    ids: HashMap<Arc<[u64]>, StackId>,
    scratch: Vec<u64>,
    /// About how much memory the stacks have, and whether new ones must be short for that reason.
    bytes: usize,
    is_short: bool,
}

impl Stacks {
    /// The frames of a stack, innermost first.
    pub fn get(&self, id: StackId) -> Vec<CodeAddress> {
        let table = self.table();
        let frames = (id.0 as usize).checked_sub(1).and_then(|index| table.stacks.get(index));
        let unpack = |&frame: &u64| CodeAddress {
            module: ((frame >> ADDRESS_BITS) as usize).checked_sub(1).map(|index| table.modules[index].clone()),
            address: frame % (1 << ADDRESS_BITS),
        };
        frames.into_iter().flat_map(|frames| frames.iter().map(unpack)).collect()
    }

    /// The number of the stack that has these addresses in a process.
    pub fn number(&self, layout: &Layout, addresses: &[u64]) -> StackId {
        let table = &mut *self.table();
        table.scratch.clear();
        table.complete(layout, addresses.iter().copied())
    }

    /// The number of a stack with a [`TimedLock`]. Locks outside modules have one number, since they may be countless.
    pub(crate) fn with_lock(&self, id: StackId, layout: &Layout, lock: u64, taken_at: Option<u64>) -> StackId {
        let table = &mut *self.table();
        let Some(frames) = (id.0 as usize).checked_sub(1).and_then(|index| table.stacks.get(index)) else { return id };
        table.scratch.clear();
        table.scratch.extend_from_slice(frames);
        let variable = if layout.locate(lock).is_some() { lock } else { 0 };
        table.complete(layout, [LOCK_FOLLOWS, variable].into_iter().chain(taken_at))
    }

    /// If they have so many bytes, each new one keeps only its innermost frame. Returns whether that begins now.
    pub fn shorten_past(&self, bytes: usize) -> bool {
        let table = &mut *self.table();
        table.bytes >= bytes && !std::mem::replace(&mut table.is_short, true)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        lock(&self.0)
    }
}

impl Table {
    /// The number of the frames in `scratch`, with these after them.
    fn complete(&mut self, layout: &Layout, addresses: impl Iterator<Item = u64>) -> StackId {
        for address in addresses {
            let (module, address) =
                layout.locate(address).map_or((0, address), |(loaded, at)| (self.module_number(&loaded.module), at.0));
            self.scratch.push(module << ADDRESS_BITS | (address % (1 << ADDRESS_BITS)));
        }
        if (self.is_short || self.stacks.len() >= MOST_WHOLE) && !self.ids.contains_key(&self.scratch[..]) {
            self.scratch.truncate(1);
        }
        self.ids.get(&self.scratch[..]).copied().unwrap_or_else(|| self.add())
    }

    fn module_number(&mut self, module: &Arc<Module>) -> u64 {
        let (key, next) = (Arc::as_ptr(module).addr(), self.modules.len() as u64 + 1);
        match self.module_numbers.get(&key) {
            Some(&number) => number,
            None if next >> (u64::BITS - ADDRESS_BITS) != 0 || self.is_full() => 0,
            None => {
                self.modules.push(module.clone());
                self.module_numbers.insert(key, next);
                next
            }
        }
    }

    fn is_full(&self) -> bool {
        (self.stacks.len() + 1) >> StackId::BITS != 0
    }

    fn add(&mut self) -> StackId {
        if self.is_full() {
            return StackId::UNKNOWN;
        }
        let frames: Arc<[u64]> = self.scratch[..].into();
        self.bytes += size_of_val(&*frames) + OVERHEAD;
        self.stacks.push(frames.clone());
        let id = StackId(self.stacks.len() as u32);
        self.ids.insert(frames, id);
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_get_shorter_and_then_unknown_as_numbers_run_out() {
        let (stacks, layout) = (Stacks::default(), Layout::default());
        let addresses = |id| stacks.get(id).iter().map(|frame| frame.address).collect::<Vec<_>>();
        let ids: Vec<_> = (0..1 << StackId::BITS).map(|inner| stacks.number(&layout, &[inner, 7])).collect();
        assert_eq!((addresses(ids[5]), stacks.number(&layout, &[5, 7])), (vec![5, 7], ids[5]));
        assert_eq!(addresses(ids[MOST_WHOLE]), [MOST_WHOLE as u64]);
        assert_eq!((ids[ids.len() - 1], addresses(StackId::UNKNOWN)), (StackId::UNKNOWN, vec![]));
    }
}
