//! The memory in which a process may have locks that are other processes' too.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use crate::procfs::{Mapping, Maps};
use crate::{Event, SharedMapping};

fn mappings(maps: &Maps) -> impl Iterator<Item = Mapping<'_>> {
    maps.iter().filter(|mapping| mapping.shares_writes && !mapping.is_rvtraces())
}

/// What tells an observer of it.
pub fn events(maps: &Maps) -> impl Iterator<Item = Event<'_>> {
    let shared = mappings(maps).map(|Mapping { range, offset, device, inode, path, .. }| {
        let (start, end, path) = (range.start, range.end, path.as_os_str().as_bytes());
        Event::Shares(SharedMapping { start, end, offset, file: [device, inode], path })
    });
    [Event::Remapped].into_iter().chain(shared)
}

/// From the start of the first mapping to the end of the last.
pub fn bounds(maps: &Maps) -> Range<u64> {
    mappings(maps).map(|mapping| mapping.range).reduce(|first, last| first.start..last.end).unwrap_or_default()
}

/// The mapping that has an address, if that is shared.
pub fn around(maps: &Maps, address: u64) -> Option<Range<u64>> {
    mappings(maps).map(|mapping| mapping.range).find(|range| range.contains(&address))
}
