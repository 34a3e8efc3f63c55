//! The counters by which a program knows that its markers have probes.

use std::io;

use super::install::Placed;
use crate::procfs::Memory;

/// Adds 1 to those of a module as its probes go in, or -1 as they come out. Other tracers count there too.
pub fn add(memory: &Memory, placed: &Placed, change: i16) -> io::Result<()> {
    placed.prepared.probes.semaphores().into_iter().try_for_each(|semaphore| {
        let address = placed.loaded.bias.wrapping_add(semaphore);
        let count = memory.read(address, size_of::<u16>())?.try_into().map_or(0, u16::from_ne_bytes);
        memory.write(address, &count.saturating_add_signed(change).to_ne_bytes())
    })
}
