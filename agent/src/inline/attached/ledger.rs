//! The list of changes that an attachment has made to a process, kept in that process. A fork inherits both.
//!
//! Later versions must be able to read it: a count, and then four words for each [`Change`].

use std::io;
use std::ops::Range;

use probes::inline::{Linked, Moved};

use crate::procfs::Memory;
use crate::sys::ptrace::SYSCALL_BYTES;

/// Pages cost only once used.
pub const LEDGER_BYTES: u64 = 16 << 20;
const CHANGE_BYTES: u64 = 32;
const CAPACITY: u64 = LEDGER_BYTES / CHANGE_BYTES - 1;

/// By its address.
#[derive(Clone, Copy)]
pub struct Ledger(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// One that was struck out.
    Blank,
    Patch(Patch),
    /// A thread may rest at `copy`, in a trampoline, and can go on at `original` instead.
    Copy {
        original: u64,
        copy: u64,
    },
    /// The counter of a marker, in the file with this inode, is one higher.
    Semaphore {
        address: u64,
        inode: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patch {
    pub address: u64,
    /// Whether it lies in the middle of other instructions, where only a short jump of ours leads.
    pub is_island: bool,
    length: u8,
    old: [u8; 8],
    new: [u8; 8],
}

impl Patch {
    /// `old` is at least as long as `new`, which is at most one jump.
    pub fn new(address: u64, old: &[u8], new: &[u8], is_island: bool) -> Self {
        let word = |bytes: &[u8]| std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
        Self { address, is_island, length: new.len() as u8, old: word(old), new: word(new) }
    }

    pub fn before(&self) -> &[u8] {
        &self.old[..self.length.into()]
    }

    pub fn after(&self) -> &[u8] {
        &self.new[..self.length.into()]
    }

    /// Where its long jump leads.
    pub fn destination(&self) -> u64 {
        let [_, distance @ .., _, _, _] = self.new;
        self.address.wrapping_add(5).wrapping_add_signed(i32::from_le_bytes(distance).into())
    }
}

impl Change {
    fn address(&self) -> Option<u64> {
        match *self {
            Self::Blank => None,
            Self::Patch(Patch { address, .. }) | Self::Semaphore { address, .. } => Some(address),
            Self::Copy { original, .. } => Some(original),
        }
    }

    fn encode(&self) -> [u64; 4] {
        match *self {
            Self::Blank => [0; 4],
            Self::Patch(Patch { address, is_island, length, old, new }) => {
                let kind = (1 + u64::from(is_island)) | u64::from(length) << 8;
                [kind, address, u64::from_le_bytes(old), u64::from_le_bytes(new)]
            }
            Self::Copy { original, copy } => [3, original, copy, 0],
            Self::Semaphore { address, inode } => [4, address, inode, 0],
        }
    }

    fn decode([kind, address, first, second]: [u64; 4]) -> Self {
        match (kind as u8, (kind >> 8) as u8) {
            _ if (address as i64) < 0 => Self::Blank,
            (kind @ (1 | 2), length @ 1..=8) => {
                let (old, new) = (first.to_le_bytes(), second.to_le_bytes());
                Self::Patch(Patch { address, is_island: kind == 2, length, old, new })
            }
            (3, _) => Self::Copy { original: address, copy: first },
            (4, _) => Self::Semaphore { address, inode: first },
            _ => Self::Blank,
        }
    }
}

impl Ledger {
    pub fn read(self, memory: &Memory) -> io::Result<Vec<Change>> {
        let bytes = memory.read(self.entry(0), (self.count(memory)? * CHANGE_BYTES) as usize)?;
        Ok(bytes
            .as_chunks()
            .0
            .as_chunks()
            .0
            .iter()
            .map(|words| Change::decode(words.map(u64::from_le_bytes)))
            .collect())
    }

    pub fn add(self, memory: &Memory, changes: &[Change]) -> io::Result<()> {
        let count = self.count(memory)?;
        if count + changes.len() as u64 > CAPACITY {
            return Err(io::Error::other("an attached process has no room for so many"));
        }
        self.write_from(memory, count, changes)
    }

    /// Adds the jumps and breakpoints of a module, and the system calls that it has moved.
    pub fn add_module(self, memory: &Memory, linked: &Linked, moved: impl Iterator<Item = Moved>) -> io::Result<()> {
        let mut changes = Vec::new();
        for Moved { original, copy, .. } in moved.filter(|moved| moved.is_system_call) {
            changes
                .extend([0, SYSCALL_BYTES].map(|step| Change::Copy { original: original + step, copy: copy + step }));
        }
        for &(address, original, ref jump) in &linked.patches {
            changes.push(Change::Patch(match original {
                [] => Patch::new(address, &memory.read(address, jump.len())?, jump, true),
                _ => Patch::new(address, original, jump, false),
            }));
        }
        let traps = linked.breakpoints.iter().map(|it| Patch::new(it.address, &[it.original], &[0xcc], false));
        changes.extend(traps.map(Change::Patch));
        self.add(memory, &changes)
    }

    /// Strikes out the changes to a module that was unloaded.
    pub fn forget(self, memory: &Memory, addresses: &Range<u64>) -> io::Result<()> {
        self.strike(memory, |change| change.address().is_some_and(|address| addresses.contains(&address)))
    }

    /// The others keep their places, so that a write that is cut short does no harm.
    pub fn strike(self, memory: &Memory, is_struck: impl Fn(&Change) -> bool) -> io::Result<()> {
        let mut changes = self.read(memory)?;
        changes.iter_mut().filter(|change| is_struck(change)).for_each(|change| *change = Change::Blank);
        changes.truncate(changes.iter().rposition(|&change| change != Change::Blank).map_or(0, |last| last + 1));
        self.write_from(memory, 0, &changes)
    }

    fn write_from(self, memory: &Memory, first: u64, changes: &[Change]) -> io::Result<()> {
        let bytes: Vec<_> = changes.iter().flat_map(Change::encode).map(u64::to_le_bytes).collect();
        memory.write(self.entry(first), bytes.as_flattened())?;
        memory.write(self.0, &(first + changes.len() as u64).to_le_bytes())
    }

    fn count(self, memory: &Memory) -> io::Result<u64> {
        memory.read_number(self.0, 8).map(|count| count.min(CAPACITY))
    }

    fn entry(self, index: u64) -> u64 {
        self.0 + (index + 1) * CHANGE_BYTES
    }
}

#[cfg(test)]
mod tests {
    use abi::arena::Header;

    use super::*;

    #[test]
    fn the_format_is_the_one_that_earlier_versions_wrote() {
        let island = Patch::new(0x1000, &[1, 2, 3, 4, 5], &[0xe9, 0x10, 0, 0, 0], true);
        for (change, words) in [
            (Change::Patch(Patch::new(0x20, &[0x55], &[0xcc], false)), [0x101, 0x20, 0x55, 0xcc]),
            (Change::Patch(island), [0x502, 0x1000, 0x05_0403_0201, 0x10e9]),
            (Change::Copy { original: 7, copy: 8 }, [3, 7, 8, 0]),
            (Change::Semaphore { address: 7, inode: 8 }, [4, 7, 8, 0]),
        ] {
            assert_eq!((change.encode(), Change::decode(words)), (words, change));
        }
        assert_eq!((island.destination(), Change::decode([0x901, 0, 0, 0])), (0x1015, Change::Blank));
        assert_eq!((std::mem::offset_of!(Header, agent), std::mem::offset_of!(Header, footprint)), (0, 8));
    }
}
