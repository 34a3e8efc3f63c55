//! Keeps up with the modules of a process, and writes the probes of each new one before any of its code has run.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use abi::PAGE;
use probes::inline::REACH;

use super::inject::Runtime;
use super::patch::patch;
use crate::modules::{self, Prepared};
use crate::procfs::{self, Mapping, Maps, Memory};
use crate::run::Run;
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
struct Placed {
    loaded: LoadedModule,
    inode: u64,
    /// Keeps the file in the catalog.
    _prepared: Arc<Prepared>,
    trampolines: Range<u64>,
}

/// A process whose loader waits.
pub struct Waiting<'a> {
    pub run: &'a Run,
    pub runtime: &'a Runtime,
    pub pid: Pid,
    pub tid: Tid,
    pub memory: &'a Memory,
    /// Whether it may be asked to map more room.
    pub may_map: bool,
}

impl Placed {
    fn has(&self, mapping: &Mapping) -> bool {
        self.inode == mapping.inode && self.loaded.range.contains(&mapping.range.start)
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

    /// Catches up with the process, or stops at a module for which it must first map the room that is returned.
    pub fn update(&mut self, process: &Waiting) -> io::Result<Option<Range<u64>>> {
        let maps = Maps::read(process.tid)?;
        let code: Vec<_> = maps.iter().filter(|mapping| mapping.executable && mapping.inode != 0).collect();
        self.modules.retain(|placed| code.iter().any(|mapping| placed.has(mapping)));
        self.passed_over.retain(|&passed| code.iter().any(|mapping| passed == (mapping.range.start, mapping.inode)));
        for mapping in &code {
            let key = (mapping.range.start, mapping.inode);
            if self.modules.iter().any(|placed| placed.has(mapping)) || self.passed_over.contains(&key) {
                continue;
            }
            let prepared = process.run.catalog.module_of(process.tid, mapping).unwrap_or_else(|error| {
                let help = "keep it in place and readable while the program runs";
                process.run.unwatched(process.pid, mapping.path, format!("it cannot be read: {error}"), help);
                None
            });
            let Some((loaded, prepared)) =
                prepared.and_then(|prepared| Some((modules::place(&prepared.module, mapping)?, prepared)))
            else {
                self.passed_over.push(key);
                continue;
            };
            let length = prepared.probes.size().next_multiple_of(PAGE as u64);
            let reach =
                loaded.range.end.saturating_sub(REACH).max(LOWEST_ADDRESS)..loaded.range.start.saturating_add(REACH);
            let area = if length == 0 { Some(0) } else { self.free_room(&reach, length) };
            // Above a module, room might stand in the way of the heap.
            if let (None, true) = (area, process.may_map)
                && let Some(gap) = maps.gap_within(reach.start..loaded.range.start, length)
            {
                return Ok(Some(gap..gap + length));
            }
            process.install(&prepared, &loaded, area)?;
            let trampolines = area.map_or(0..0, |area| area..area + length);
            self.modules.push(Placed { loaded, inode: mapping.inode, _prepared: prepared, trampolines });
        }
        Ok(None)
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

impl Waiting<'_> {
    fn install(&self, prepared: &Prepared, loaded: &LoadedModule, area: Option<u64>) -> io::Result<()> {
        let path = prepared.module.path();
        match self.write_probes(prepared, loaded.bias, area) {
            Ok(()) => prepared.notices().into_iter().for_each(|notice| self.run.observer.notice(notice)),
            Err(error) if procfs::is_gone(&error) => return Err(error),
            Err(error) => {
                let help = "let no debugger or other tool change its code, and leave its address space unlimited";
                self.run.unwatched(self.pid, path, format!("its probes cannot be written: {error}"), help);
            }
        }
        if let Some((reason, help)) = prepared.blind_spot().filter(|_| path == self.runtime.program) {
            self.run.unwatched(self.pid, path, reason, help);
        }
        Ok(())
    }

    fn write_probes(&self, prepared: &Prepared, bias: u64, area: Option<u64>) -> io::Result<()> {
        if prepared.probes.size() == 0 {
            return Ok(());
        }
        let linked = area.and_then(|area| Some((area, prepared.probes.link(area, bias, self.runtime.base)?)));
        let (area, linked) = linked.ok_or_else(|| io::Error::other("there is no free memory near it"))?;
        patch(self.memory, area, &linked)
    }
}
