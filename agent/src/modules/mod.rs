//! The executables and libraries of a run. Each file is read, matched and compiled once, whoever loads it.

mod barriers;
pub(crate) mod declared;
mod deletes;
mod prepared;
mod rust;
mod search;
mod slots;
mod wanted;

use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use abi::PAGE;
use foldhash::HashMap;
use probes::{Backend, Plan};
use symbols::{Module, ModuleError};

pub(crate) use declared::MOST_FIELDS;
pub use prepared::Prepared;
pub(crate) use wanted::Wanted;

use crate::mutex::lock;
use crate::procfs::{self, Mapping, Maps};
use crate::{LoadedModule, Pid, Tid};

/// Past this many files, those that no process has loaded are let go.
const MOST_KEPT: usize = 1024;

/// A file at one moment of its life.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FileId {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

/// `None` for a file that is no module.
type Entry = Arc<OnceLock<Option<Arc<Prepared>>>>;

pub struct Catalog {
    plan: Plan,
    /// The plan for programs that are passed over.
    following: OnceLock<Plan>,
    /// By the file, and whether it is for those.
    entries: Mutex<HashMap<(FileId, bool), Entry>>,
}

impl Catalog {
    pub fn new(plan: Plan) -> Self {
        Self { plan, following: OnceLock::new(), entries: Mutex::default() }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Prepares this process's own C library, which is most likely the program's too, before that is asked for.
    pub fn anticipate(&self) {
        let own = Pid::own().leader();
        if let Ok(maps) = Maps::read(own)
            && let Some(library) = maps.iter().find(|mapping| mapping.path.ends_with("libc.so.6"))
        {
            let _ = self.mapped(own, &library, false);
        }
    }

    /// The module that a task has mapped; `None` if the file is something else, such as a compiler's output buffer.
    pub fn module_of(&self, tid: Tid, mapping: &Mapping, is_passed_over: bool) -> io::Result<Option<Arc<Prepared>>> {
        let program = || {
            let path = procfs::path(tid, "exe");
            self.module_at(&path, &fs::metadata(&path).ok()?, &fs::read_link(&path).ok()?, false).ok()?
        };
        Ok(self.mapped(tid, mapping, is_passed_over)?.map(|prepared| prepared.for_program(&self.plan, program)))
    }

    fn mapped(&self, tid: Tid, mapping: &Mapping, is_passed_over: bool) -> io::Result<Option<Arc<Prepared>>> {
        // The task may have another root, and the file may have been deleted or replaced.
        let inside = procfs::path(tid, "root").join(mapping.path.strip_prefix("/").unwrap_or(mapping.path));
        let by_address = procfs::path(tid, &format!("map_files/{:x}-{:x}", mapping.range.start, mapping.range.end));
        let is_it = |path: PathBuf| Some((fs::metadata(&path).ok().filter(|file| file.ino() == mapping.inode)?, path));
        let ways = [inside, mapping.path.to_owned(), procfs::path(tid, "exe"), by_address].into_iter();
        let mut tries =
            ways.filter_map(is_it).map(|(it, path)| self.module_at(&path, &it, mapping.path, is_passed_over));
        // A way through `/proc` may close, with the task's end, before the file is open.
        match tries.find(|tried| !tried.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)) {
            Some(tried) => tried,
            None if ["/memfd:", "/dev/", "/SYSV"]
                .iter()
                .any(|kind| mapping.path.to_string_lossy().starts_with(kind)) =>
            {
                Ok(None)
            }
            None => Err(io::Error::other("it was deleted or replaced")),
        }
    }

    fn module_at(
        &self,
        path: &Path,
        metadata: &Metadata,
        name: &Path,
        is_passed_over: bool,
    ) -> io::Result<Option<Arc<Prepared>>> {
        if !metadata.is_file() {
            return Ok(None);
        }
        let entry = self.entry(metadata, is_passed_over);
        if let Some(known) = entry.get() {
            return Ok(known.clone());
        }
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
        let module = match Module::open(&file, name) {
            Ok(module) => Some(module),
            Err(ModuleError::NotElf) => None,
            Err(ModuleError::Io(error)) => return Err(error),
            Err(error) => return Err(io::Error::other(error)),
        };
        let prepare = |module| {
            let mut prepared = match is_passed_over {
                true => Prepared::new(self.following.get_or_init(|| self.plan.following()), Arc::new(module)).silent(),
                false => Prepared::new(&self.plan, Arc::new(module)),
            };
            prepared.file = (self.plan.backend() == Backend::Ebpf).then_some(file);
            Arc::new(prepared)
        };
        Ok(entry.get_or_init(|| module.map(prepare)).clone())
    }

    fn entry(&self, file: &Metadata, is_passed_over: bool) -> Entry {
        let mut entries = lock(&self.entries);
        if entries.len() >= MOST_KEPT && entries.len() == entries.capacity() {
            entries.retain(|_, entry| {
                entry.get().and_then(Option::as_ref).is_some_and(|kept| Arc::strong_count(kept) > 1)
            });
        }
        let id = FileId {
            device: file.dev(),
            inode: file.ino(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        };
        entries.entry((id, is_passed_over)).or_default().clone()
    }
}

/// Where a module is, given a mapping of its code; `None` if that is no part of what a loader maps.
pub fn place(module: &Arc<Module>, mapping: &Mapping) -> Option<LoadedModule> {
    let page = PAGE as u64;
    let segments = module.segments();
    let code = segments.iter().find(|segment| {
        segment.executable
            && (segment.file_offset / page * page..segment.file_offset + segment.file_size).contains(&mapping.offset)
    })?;
    let bias =
        mapping.range.start.wrapping_sub(mapping.offset).wrapping_add(code.file_offset).wrapping_sub(code.address.0);
    let start = segments.iter().map(|segment| segment.address.0 / page * page).min()?;
    let end = segments.iter().map(|segment| segment.address.0 + segment.memory_size).max()?;
    let range: Range<u64> = bias.wrapping_add(start)..bias.wrapping_add(end);
    range.contains(&mapping.range.start).then(|| LoadedModule { module: module.clone(), bias, range })
}
