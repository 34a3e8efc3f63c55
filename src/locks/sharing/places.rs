//! Which of a process's locks are the same for other processes: those in shared memory, and those on files.

use std::ops::Range;
use std::sync::Arc;

use agent::SharedMapping;
use foldhash::HashMap;

use crate::report::{Whereabouts, fingerprint};

/// When the first table has this many files it replaces the second. A process has far fewer open.
const MOST_FILES: usize = 1 << 15;
/// What the kernel calls memory that is shared without a file.
const ANONYMOUS: [&str; 2] = ["/dev/zero", "[anon_shmem:"];

#[derive(Default)]
pub struct Places {
    /// In order of address, each with the offset of its start in its file.
    mappings: Vec<(Range<u64>, u64, File)>,
    /// By the hashes that probes know them by.
    files: [HashMap<u32, File>; 2],
}

#[derive(Clone)]
struct File {
    identity: u64,
    path: Arc<str>,
}

/// A lock that processes may share.
#[derive(Clone)]
pub struct Shared {
    /// The same in each of them.
    pub identity: u64,
    pub whereabouts: Whereabouts,
}

impl File {
    /// Inodes are used again, so the name counts too. The folders do not, as they depend on the mount namespace.
    fn new(inode: [u64; 2], path: &[u8]) -> Self {
        let path = String::from_utf8_lossy(path);
        let path = path.strip_suffix(" (deleted)").unwrap_or(&path);
        Self { identity: identity((inode, path.rsplit('/').next())), path: path.into() }
    }
}

impl Places {
    pub fn forget_mappings(&mut self) {
        self.mappings.clear();
    }

    pub fn add_mapping(&mut self, SharedMapping { start, end, offset, file, path }: SharedMapping) {
        self.mappings.push((start..end, offset, File::new(file, path)));
    }

    pub fn name_file(&mut self, hash: u32, path: &[u8]) {
        if self.files[0].len() == MOST_FILES {
            self.files = [HashMap::default(), std::mem::take(&mut self.files[0])];
        }
        self.files[0].insert(hash, File::new([hash.into(), 0], path));
    }

    pub fn is_empty(&self) -> bool {
        self.mappings.is_empty() && self.files[0].is_empty()
    }

    pub fn in_memory(&self, address: u64) -> Option<Shared> {
        let next = self.mappings.partition_point(|(range, ..)| range.end <= address);
        let (range, start, file) = self.mappings.get(next).filter(|(range, ..)| range.contains(&address))?;
        let offset = start.wrapping_add(address - range.start);
        let path = Some(Arc::clone(&file.path)).filter(|path| !ANONYMOUS.iter().any(|name| path.starts_with(name)));
        Some(Shared { identity: identity((file.identity, offset)), whereabouts: Whereabouts::Memory { path, offset } })
    }

    /// `None` for a lock that the process has only inherited.
    pub fn on_file(&self, lock: u64) -> Option<Shared> {
        let (file, byte) = (self.files.iter().find_map(|files| files.get(&(lock as u32)))?, lock >> 32);
        let whereabouts = Whereabouts::File { path: Arc::clone(&file.path), byte };
        Some(Shared { identity: identity((file.identity, byte)), whereabouts })
    }
}

/// It is no address of a program's.
pub fn identity(parts: impl std::hash::Hash) -> u64 {
    fingerprint(parts) | 1 << 63
}
