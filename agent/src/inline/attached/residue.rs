//! What an attachment has left in a process, whether it ended well or was killed halfway.

use std::io;
use std::mem::offset_of;
use std::ops::Range;

use abi::PAGE;
use abi::arena::Header;
use abi::ledger::{ARENA_NAME, MOST_MAPPINGS, Mappings};
use foldhash::HashMap;

use super::frozen::Frozen;
use super::host::Host;
use super::ledger::{Change, Ledger, Patch};
use crate::inline::semaphores;
use crate::procfs::{Mapping, Maps, Memory};

/// A larger one is damaged.
const LARGEST_FOOTPRINT: u64 = 1 << 30;

pub struct Residue {
    /// Whether its rvtrace is still running.
    pub is_alive: bool,
    /// Whether it may have the handler of `SIGTRAP`.
    pub has_handler: bool,
    ledger: Option<Ledger>,
    /// Each with its entry in the runtime's list. The last holds the lists, and so must go last.
    ranges: Vec<(Range<u64>, Option<u64>)>,
}

/// Whether it is a part of an arena of this name.
pub fn is_arena(mapping: &Mapping, name: &str) -> bool {
    mapping.path.to_str().and_then(|path| path.strip_prefix("/memfd:")?.strip_suffix(" (deleted)")) == Some(name)
}

impl Residue {
    pub fn all(memory: &Memory, maps: &Maps) -> Vec<Self> {
        let (headers, rings): (Vec<_>, Vec<_>) =
            maps.iter().filter(|it| is_arena(it, ARENA_NAME)).partition(|mapping| mapping.offset == 0);
        let whole = |header: &Mapping| {
            let mut residue = Self::read(memory, header.range.start).unwrap_or_else(|| Self {
                is_alive: false,
                has_handler: false,
                ledger: None,
                ranges: vec![(header.range.clone(), None)],
            });
            let own = rings.iter().filter(|rings| rings.inode == header.inode);
            residue.ranges.splice(..0, own.map(|rings| (rings.range.clone(), None)));
            residue
        };
        headers.iter().map(whole).collect()
    }

    /// `None` if it got no further than its arena.
    fn read(memory: &Memory, start: u64) -> Option<Self> {
        let word = |address| memory.read_number(address, 8).ok();
        let footprint = start + offset_of!(Header, footprint) as u64;
        let length = word(footprint).filter(|length| (1..=LARGEST_FOOTPRINT).contains(length))?;
        let part = |index: u64| word(footprint + 8 * index).filter(|&offset| offset < length).map(|it| start + it);
        let (changes, mappings) = (part(1)?, part(2)?);
        let (count, first) = (word(mappings).unwrap_or(0), mappings + offset_of!(Mappings, entries) as u64);
        let entries = memory.read_up_to(first, 16 * MOST_MAPPINGS.min(count as usize));
        let entries = entries.as_chunks().0.as_chunks().0.iter().map(|entry| entry.map(u64::from_ne_bytes));
        let ranges = entries.zip((first..).step_by(16)).filter(|&([length, _], _)| length != 0);
        let ranges = ranges.map(|([length, address], entry)| (address..address.saturating_add(length), Some(entry)));
        Some(Self {
            is_alive: Header::shows_life(word(start + offset_of!(Header, agent) as u64)? as u32),
            has_handler: word(mappings + offset_of!(Mappings, has_handler) as u64).is_some_and(|it| it != 0),
            ledger: Some(Ledger(changes)).filter(|_| word(changes).is_some()),
            ranges: ranges.chain([(start..start + length, None)]).collect(),
        })
    }

    pub fn contains(&self, address: u64) -> bool {
        self.ranges.iter().any(|(range, _)| range.contains(&address))
    }

    pub fn has_changes(&self, memory: &Memory) -> bool {
        let is_change = |change: &Change| matches!(change, Change::Patch(_) | Change::Semaphore { .. });
        self.ledger.is_some_and(|ledger| ledger.read(memory).is_ok_and(|changes| changes.iter().any(is_change)))
    }

    /// Restores the code, and brings the threads that rest in trampolines back to it.
    pub fn undo(&self, frozen: &Frozen) -> io::Result<()> {
        let Some(ledger) = self.ledger else { return Ok(()) };
        let (memory, mut patches, mut originals, mut counters) = (&frozen.memory, vec![], HashMap::default(), vec![]);
        for change in ledger.read(memory)? {
            match change {
                Change::Patch(patch) => patches.push(patch),
                Change::Copy { original, copy } => _ = originals.insert(copy, original),
                Change::Semaphore { address, inode } => counters.push((address, inode)),
                Change::Blank => {}
            }
        }
        let islands: HashMap<_, _> = patches.iter().filter(|it| it.is_island).map(|it| (it.address, it)).collect();
        let is_there = |patch: &&&Patch| memory.read_up_to(patch.address, patch.after().len()) == patch.after();
        frozen.redirect(|context| islands.get(&context.code()).filter(is_there).map(|island| island.destination()))?;
        restore(memory, &patches)?;
        frozen.redirect(|context| originals.get(&context.code()).copied())?;
        // A counter that stays too high costs a little time, and one that is too low hides a marker from other tracers.
        ledger.strike(memory, |change| !matches!(change, Change::Copy { .. }))?;
        counters.retain(|&(at, inode)| frozen.maps.iter().any(|it| it.inode == inode && it.range.contains(&at)));
        counters.into_iter().try_for_each(|(address, _)| semaphores::change(memory, address, -1))
    }

    /// No thread may be inside it, or have a segment base there.
    pub fn unmap(&self, host: &mut Host) -> io::Result<()> {
        self.ranges.iter().try_for_each(|(range, entry)| host.unmap(range, *entry))
    }
}

/// Last first, so that the program works after each write. Passes over code that is gone, or lacks the patch.
fn restore(memory: &Memory, patches: &[Patch]) -> io::Result<()> {
    let page = |patch: &Patch| patch.address - patch.address % PAGE as u64;
    for run in patches.chunk_by(|one, other| page(one) == page(other)).rev() {
        let start = run.iter().map(|patch| patch.address).min().unwrap_or(0);
        let end = run.iter().map(|patch| patch.address + patch.after().len() as u64).max().unwrap_or(0);
        let Ok(mut bytes) = memory.read(start, (end - start) as usize) else { continue };
        let mut has_changed = false;
        for patch in run.iter().rev() {
            let place = &mut bytes[(patch.address - start) as usize..][..patch.after().len()];
            if place == patch.after() {
                place.copy_from_slice(patch.before());
                has_changed = true;
            }
        }
        if has_changed {
            memory.write(start, &bytes)?;
        }
    }
    Ok(())
}
