//! The locks of `flock` and `fcntl`: which one a thread waits for, and which ones a process has.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use abi::call::{file_hash, file_id};

use super::Hold;
use crate::procfs::{self, Memory, SystemCall};
use crate::{Pid, Tid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Flock,
    /// It belongs to a process.
    Posix,
    /// It belongs to an open file, and meets those of processes.
    OpenFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileLock {
    /// The device and the inode.
    pub file: (u64, u64),
    class: Class,
    pub shared: bool,
    /// The first byte and the last.
    bytes: [u64; 2],
}

#[derive(PartialEq)]
pub struct FileWait {
    pub wanted: FileLock,
    pub path: PathBuf,
    /// Those that it has through the same open file, which a new one replaces.
    own: Vec<FileLock>,
}

impl FileLock {
    /// Whether a hold is of some lock on the same file.
    pub fn shares_file_with(&self, hold: &Hold) -> bool {
        hold.address as u32 == file_hash(file_id(self.file.0, self.file.1))
    }

    /// Whether a hold is of this very lock. The kernel joins a process's ranges that touch.
    pub fn is(&self, hold: &Hold) -> bool {
        let start = hold.address >> 32;
        self.shares_file_with(hold)
            && hold.is_shared() == self.shared
            && (self.bytes[0]..=self.bytes[1]).contains(&start)
    }
}

impl FileWait {
    /// `None` if it may time out, for which programs have `SIGALRM` interrupt the call.
    pub fn of(tid: Tid, call: &SystemCall, memory: &Memory) -> Option<Self> {
        let [command, request, _] = call.more_arguments;
        let (class, shared, bytes) = match (call.number, command as i32) {
            (libc::SYS_flock, mode @ (libc::LOCK_SH | libc::LOCK_EX)) => {
                (Class::Flock, mode == libc::LOCK_SH, [0, u64::MAX])
            }
            (libc::SYS_fcntl, command @ (libc::F_SETLKW | libc::F_OFD_SETLKW)) => {
                let (shared, bytes) = requested(memory, request)?;
                (if command == libc::F_SETLKW { Class::Posix } else { Class::OpenFile }, shared, bytes)
            }
            _ => return None,
        };
        let descriptor = Some(call.first_argument as i32).filter(|_| !procfs::catches(tid, libc::SIGALRM))?;
        let wanted = FileLock { file: identity(tid, descriptor)?, class, shared, bytes };
        let path = fs::read_link(procfs::path(tid, &format!("fd/{descriptor}"))).ok()?;
        let mut own = held_through(tid, descriptor, procfs::process_of(tid)?);
        own.retain(|own| own.class == class);
        Some(Self { wanted, path, own })
    }

    pub fn is_blocked_by(&self, held: &FileLock, is_of_own_process: bool) -> bool {
        let wanted = &self.wanted;
        let is_own = self.own.contains(held) || (wanted.class, held.class) == (Class::Posix, Class::Posix);
        wanted.file == held.file
            && (wanted.class == Class::Flock) == (held.class == Class::Flock)
            && !(wanted.shared && held.shared)
            && wanted.bytes[0] <= held.bytes[1]
            && held.bytes[0] <= wanted.bytes[1]
            && !(is_of_own_process && is_own)
    }
}

/// Reads a `struct flock` whose bytes count from the start of the file.
fn requested(memory: &Memory, address: u64) -> Option<(bool, [u64; 2])> {
    let field = |offset, bytes| memory.read_number(address.wrapping_add(offset), bytes).ok();
    let (mode, whence, start, length) = (field(0, 2)?, field(2, 2)?, field(8, 8)?, field(16, 8)? as i64);
    let bytes = match length {
        0 => [start, u64::MAX],
        1.. => [start, start.checked_add_signed(length - 1)?],
        _ => [start.checked_add_signed(length)?, start.checked_sub(1)?],
    };
    (whence == libc::SEEK_SET as u64).then_some((mode == libc::F_RDLCK as u64, bytes))
}

fn identity(tid: Tid, descriptor: i32) -> Option<(u64, u64)> {
    fs::metadata(procfs::path(tid, &format!("fd/{descriptor}"))).ok().map(|file| (file.dev(), file.ino()))
}

/// Those that the thread's process has taken and still has open. `/proc/locks` does not say who has an open file's.
/// Those that a child has inherited are left out, since it may unlock them, unless it waits for a file too.
pub fn held_by(tid: Tid) -> Vec<FileLock> {
    let Some(pid) = procfs::process_of(tid) else { return Vec::new() };
    let all = |tid| procfs::descriptors(tid).flat_map(move |descriptor| held_through(tid, descriptor, pid));
    let mut held = Vec::from_iter(all(tid));
    let waits = |tid| SystemCall::of(tid).is_some_and(|call| matches!(call.number, libc::SYS_flock | libc::SYS_fcntl));
    if held.iter().any(|lock| lock.class != Class::Posix) {
        let heirs = procfs::descendants(pid).into_iter().filter(|&heir| heir != pid && !procfs::tasks(heir).any(waits));
        let inherited = Vec::from_iter(heirs.flat_map(|heir| all(heir.leader())));
        held.retain(|lock| lock.class == Class::Posix || !inherited.contains(lock));
    }
    held
}

/// Of the locks of `flock`, only those that `process` took.
fn held_through(tid: Tid, descriptor: i32, process: Pid) -> Vec<FileLock> {
    let text = fs::read_to_string(procfs::path(tid, &format!("fdinfo/{descriptor}"))).unwrap_or_default();
    let held = |line: &str| {
        let (taker, lock) = parse(line)?;
        let is_taker = lock.class != Class::Flock || process.0 == taker;
        is_taker.then_some(FileLock { file: identity(tid, descriptor)?, ..lock })
    };
    text.lines().filter_map(held).collect()
}

/// The process that took it, and the lock without its file.
fn parse(line: &str) -> Option<(i32, FileLock)> {
    let [_, class, _, mode, taker, _, first, last] = Vec::from_iter(line.strip_prefix("lock:")?.split_whitespace())[..]
    else {
        return None;
    };
    let class = match class {
        "FLOCK" => Class::Flock,
        "POSIX" => Class::Posix,
        "OFDLCK" => Class::OpenFile,
        _ => return None,
    };
    let bytes = [first.parse().ok()?, if last == "EOF" { u64::MAX } else { last.parse().ok()? }];
    Some((taker.parse().ok()?, FileLock { file: (0, 0), class, shared: mode == "READ", bytes }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lock(words: &str, bytes: &str) -> FileLock {
        let (class, mode) = words.split_once(' ').unwrap();
        parse(&format!("lock:\t1: {class}  ADVISORY  {mode} 7 fe:01:456 {bytes}")).unwrap().1
    }

    #[test]
    fn locks_meet_by_class_mode_bytes_and_owner() {
        let wait = FileWait { wanted: lock("POSIX READ", "10 19"), path: PathBuf::new(), own: Vec::new() };
        for (words, bytes, is_own, expected) in [
            ("POSIX WRITE", "19 EOF", false, true),
            ("POSIX WRITE", "20 EOF", false, false),
            ("POSIX WRITE", "0 EOF", true, false),
            ("POSIX READ", "0 EOF", false, false),
            ("OFDLCK WRITE", "0 10", true, true),
            ("FLOCK WRITE", "0 EOF", false, false),
        ] {
            assert_eq!(wait.is_blocked_by(&lock(words, bytes), is_own), expected, "{words} {bytes}");
        }
    }
}
