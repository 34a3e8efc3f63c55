//! Raises the semaphores of markers that the kernel has missed.
//!
//! It knows one by its offset in the file, and counts in the first writable mapping of that page. lld puts the page into two
//! segments, of which the first is writable until the loader has relocated it.

use std::collections::BTreeMap;
use std::io;

use abi::PAGE;
use symbols::{Module, Segment};

use crate::modules::Prepared;
use crate::procfs::{self, Memory};
use crate::{LoadedModule, Pid};

/// Each gets 1 for each of its uprobes, which the kernel takes away again, since by then it finds the right page.
pub fn raise_missed(pid: Pid, loaded: &LoadedModule, prepared: &Prepared) -> io::Result<()> {
    let (probes, mut counts) = (&prepared.probes.bpf, BTreeMap::<u64, u16>::new());
    for semaphore in probes.semaphores().filter(|&it| is_mapped_twice(&prepared.module, it)) {
        counts.entry(semaphore).and_modify(|count| *count = count.saturating_add(1)).or_insert(1);
    }
    counts.into_iter().try_for_each(|(semaphore, count)| {
        let memory = Memory::open(procfs::living_task(pid).ok_or_else(procfs::gone)?)?;
        let address = loaded.bias.wrapping_add(semaphore);
        if memory.read_number(address, size_of::<u16>())? == 0 {
            memory.write(address, &count.to_ne_bytes())
        } else {
            Ok(())
        }
    })
}

fn is_mapped_twice(module: &Module, address: u64) -> bool {
    let page = super::uprobes::offset_in(module, address) / PAGE as u64;
    let has_page = |it: &&Segment| {
        (it.file_offset / PAGE as u64..(it.file_offset + it.file_size).div_ceil(PAGE as u64)).contains(&page)
    };
    module.segments().iter().filter(|segment| segment.writable).filter(has_page).count() > 1
}
