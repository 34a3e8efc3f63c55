//! Keeps up with the modules of a process, so that each new one gets its probes before any of its code has run.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use abi::PAGE;
use abi::event::{MOST_EXTENTS, Surroundings};
use probes::Way;
use probes::inline::{Image, REACH};

use super::attached::Frozen;
use super::inject::Runtime;
use crate::modules::{self, Prepared};
use crate::procfs::{self, Mapping, Maps, Memory};
use crate::run::Run;
use crate::sys::clock;
use crate::{Layout, LoadedModule, Pid, Tid};

/// The kernel keeps the lowest addresses free.
const LOWEST_ADDRESS: u64 = 0x1_0000;

/// What a process has. A fork inherits it.
#[derive(Clone)]
pub struct Installed {
    modules: Vec<Placed>,
    /// The starts and inodes of executable mappings that are no modules, or cannot be read.
    passed_over: Vec<(u64, u64)>,
    /// Memory that was mapped for trampolines.
    pub room: Vec<Range<u64>>,
}

#[derive(Clone)]
pub struct Placed {
    pub loaded: LoadedModule,
    pub inode: u64,
    /// It keeps the file in the catalog too.
    pub prepared: Arc<Prepared>,
    pub trampolines: Range<u64>,
    /// Whether it has a probe after each of its system calls that can make a page unreadable.
    sees_unmapping: bool,
    /// Whether the writing of its probes has been tried.
    is_armed: bool,
}

/// A process, of which one thread waits for an answer or all are stopped.
pub struct Waiting<'a> {
    pub run: &'a Arc<Run>,
    pub runtime: &'a Runtime,
    pub pid: Pid,
    pub tid: Tid,
    pub memory: &'a Memory,
    /// Whether it may be asked to map more room.
    pub may_map: bool,
    /// Its threads, if they may be in the code that gets probes.
    pub frozen: Option<&'a Frozen>,
}

impl Placed {
    fn has(&self, mapping: &Mapping) -> bool {
        self.inode == mapping.inode && self.loaded.range.contains(&mapping.range.start)
    }

    /// Where its trampolines may be.
    pub fn reach(&self) -> Range<u64> {
        let Range { start, end } = self.loaded.range;
        end.saturating_sub(REACH).max(LOWEST_ADDRESS)..start.saturating_add(REACH)
    }

    /// Where to map more room. The stacks of many threads may have filled all that is in reach below a library, and
    /// above the program, room would stand in the way of the heap.
    pub fn gap_nearby(&self, process: &Waiting, maps: &Maps, length: u64) -> Option<u64> {
        let (reach, is_library) = (self.reach(), self.loaded.module.path() != process.runtime.program);
        let above = || maps.lowest_gap_within(self.loaded.range.end..reach.end, length).filter(|_| is_library);
        maps.gap_within(reach.start..self.loaded.range.start, length).or_else(above)
    }

    fn has_watchpoints(&self) -> bool {
        self.prepared.probes.probed.iter().any(|probed| probed.way == Way::Watchpoint)
    }
}

impl Installed {
    pub fn new(runtime: &Runtime) -> Self {
        Self { modules: Vec::new(), passed_over: Vec::new(), room: vec![runtime.spare.clone()] }
    }

    pub fn layout(&self) -> Layout {
        let mut modules: Vec<_> = self.modules.iter().map(|placed| placed.loaded.clone()).collect();
        modules.sort_by_key(|loaded| loaded.range.start);
        Layout { modules }
    }

    pub fn module_at(&self, address: u64) -> Option<&Placed> {
        self.modules.iter().find(|placed| placed.loaded.range.contains(&address))
    }

    /// Catches up with the process, or stops at a module for which it must first map the room that is returned. It
    /// writes no probe unless the process `is_waiting` by then.
    pub fn update(&mut self, process: &Waiting, is_waiting: impl FnOnce() -> bool) -> io::Result<Option<Range<u64>>> {
        let maps = Maps::read(process.tid)?;
        // They may be the next program's.
        if process.runtime.is_left_by(process.tid) {
            return Err(procfs::gone());
        }
        match self.place(process, &maps)? {
            None if is_waiting() => self.arm(process, &maps).map(|()| None),
            room => Ok(room),
        }
    }

    /// The first half of an update: finds the new modules, and room for their trampolines.
    pub fn place(&mut self, process: &Waiting, maps: &Maps) -> io::Result<Option<Range<u64>>> {
        let code: Vec<_> = maps.iter().filter(|mapping| mapping.executable && mapping.inode != 0).collect();
        for gone in self.modules.extract_if(.., |placed| !code.iter().any(|mapping| placed.has(mapping))) {
            if let Some(ledger) = process.runtime.ledger.filter(|_| !gone.trampolines.is_empty()) {
                ledger.forget(process.memory, &gone.loaded.range)?;
            }
            process.run.supervisor.forget(process.tid, gone.loaded.range);
        }
        self.passed_over.retain(|&passed| code.iter().any(|mapping| passed == (mapping.range.start, mapping.inode)));
        for mapping in &code {
            let key = (mapping.range.start, mapping.inode);
            if self.modules.iter().any(|placed| placed.has(mapping)) || self.passed_over.contains(&key) {
                continue;
            }
            let is_passed_over = process.runtime.invocation.is_passed_over;
            let prepared = match process.run.catalog.module_of(process.tid, mapping, is_passed_over) {
                Ok(prepared) => prepared,
                Err(_) if process.runtime.is_left_by(process.tid) => return Err(procfs::gone()),
                Err(error) => {
                    process.run.cannot_read(process.pid, mapping.path, &error);
                    None
                }
            };
            let Some((loaded, prepared)) =
                prepared.and_then(|prepared| Some((modules::place(&prepared.module, mapping)?, prepared)))
            else {
                self.passed_over.push(key);
                continue;
            };
            let length = prepared.probes.size().next_multiple_of(PAGE as u64);
            let mut placed = Placed {
                loaded,
                inode: mapping.inode,
                prepared,
                trampolines: 0..0,
                sees_unmapping: false,
                is_armed: false,
            };
            let area = if length == 0 { Some(0) } else { self.free_room(&placed.reach(), length) };
            if let (None, true) = (area, process.may_map)
                && let Some(gap) = placed.gap_nearby(process, maps, length)
            {
                return Ok(Some(gap..gap + length));
            }
            placed.trampolines = area.map_or(0..0, |area| area..area + length);
            self.modules.push(placed);
        }
        Ok(None)
    }

    /// The second half: writes their probes.
    pub fn arm(&mut self, process: &Waiting, maps: &Maps) -> io::Result<()> {
        for placed in self.modules.iter_mut().filter(|placed| !placed.is_armed) {
            placed.is_armed = true;
            placed.sees_unmapping = process.install(placed)? && placed.prepared.probes.sees_unmapping;
        }
        if process.run.catalog.plan().needs_surroundings() {
            self.tell_surroundings(process, maps)?;
        }
        Ok(())
    }

    fn tell_surroundings(&self, process: &Waiting, maps: &Maps) -> io::Result<()> {
        let vdso = maps.iter().find(|mapping| mapping.path == "[vdso]").map(|mapping| mapping.range.start);
        let in_process = |placed: &Placed, address: u64| placed.loaded.bias.wrapping_add(address);
        let errno_location = self.modules.iter().find_map(|it| Some(in_process(it, it.prepared.errno_location?)));
        let mut extents: Vec<_> = self.modules.iter().flat_map(|it| it.prepared.extents_at(it.loaded.bias)).collect();
        if extents.len() > MOST_EXTENTS {
            process.run.has_too_many_extents(process.pid, &process.runtime.program);
            extents.truncate(MOST_EXTENTS);
        }
        let surroundings = Surroundings {
            clock: vdso.zip(clock::offset_in_vdso()).map_or(0, |(vdso, offset)| vdso + offset),
            epoch: process.run.outlet.epoch,
            errno_location: errno_location.unwrap_or(0),
            errno_offset: self.modules.iter().find_map(|placed| placed.prepared.errno_offset).unwrap_or(0) as u64,
            is_watched: self.modules.iter().any(Placed::has_watchpoints).into(),
            sees_unmapping: self.modules.iter().all(|placed| placed.sees_unmapping).into(),
            extents: extents.len() as u64,
        };
        let words = surroundings.words().into_iter().chain(extents.into_iter().flatten());
        let address = process.runtime.base + Image::get().offset_of("surroundings");
        process.memory.write(address, &words.flat_map(u64::to_ne_bytes).collect::<Vec<_>>())
    }

    fn free_room(&self, reach: &Range<u64>, length: u64) -> Option<u64> {
        let used = || self.modules.iter().map(|placed| &placed.trampolines);
        let mut starts = self.room.iter().map(|room| room.start).chain(used().map(|used| used.end));
        starts.find(|&start| {
            let is_within = |outer: &Range<u64>| outer.start <= start && start + length <= outer.end;
            is_within(reach)
                && self.room.iter().any(is_within)
                && used().all(|used| used.end <= start || start + length <= used.start)
        })
    }
}
