//! The counters by which a program knows that its markers have probes.

use std::io;

use super::attached::{Change, Ledger};
use super::install::Placed;
use crate::procfs::Memory;

/// Adds 1 to those of a module as its probes go in.
pub fn raise(memory: &Memory, placed: &Placed, ledger: Option<Ledger>) -> io::Result<()> {
    placed.prepared.probes.semaphores().into_iter().try_for_each(|semaphore| {
        let address = placed.loaded.bias.wrapping_add(semaphore);
        change(memory, address, 1)?;
        ledger.map_or(Ok(()), |ledger| ledger.add(memory, &[Change::Semaphore { address, inode: placed.inode }]))
    })
}

/// Other tracers count there too.
pub fn change(memory: &Memory, address: u64, by: i16) -> io::Result<()> {
    let count = memory.read(address, size_of::<u16>())?.try_into().map_or(0, u16::from_ne_bytes);
    memory.write(address, &count.saturating_add_signed(by).to_ne_bytes())
}
