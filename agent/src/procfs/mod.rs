//! What `/proc` says of a task: its memory, its mappings and its relatives.

mod task;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use task::*;

use crate::sys::process::keepable;
use crate::{Pid, Tid};

/// Whether an error from `/proc` or ptrace says that the task has ended.
pub fn is_gone(error: &io::Error) -> bool {
    use io::ErrorKind::{NotFound, UnexpectedEof, WriteZero};
    matches!(error.kind(), NotFound | UnexpectedEof | WriteZero) || error.raw_os_error() == Some(libc::ESRCH)
}

/// An error that says so.
pub fn gone() -> io::Error {
    io::Error::from_raw_os_error(libc::ESRCH)
}

/// How far the Yama security module restricts ptrace, from 0 for not at all.
pub fn yama_scope() -> u8 {
    let setting = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    setting.trim().parse().unwrap_or(0)
}

/// An error if `/proc` is that of another pid namespace, where the id of a task means a stranger.
pub fn require_own_ids() -> io::Result<()> {
    match std::fs::read_link("/proc/self")? == Path::new(&std::process::id().to_string()) {
        true => Ok(()),
        false => Err(io::Error::other("that shows another pid namespace")),
    }
}

/// An entry of a task's folder.
pub fn path(tid: Tid, entry: &str) -> PathBuf {
    format!("/proc/{}/{entry}", tid.0).into()
}

fn read(tid: Tid, entry: &str) -> io::Result<Vec<u8>> {
    text_of(&File::open(path(tid, entry))?)
}

/// These files have no size, so `fs::read` would feel its way with many small reads.
fn text_of(file: &File) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(16 * 1024);
    file.take(u64::MAX).read_to_end(&mut text).map(|_| text)
}

/// The memory of one program. It never becomes that of a later one, and writes reach read-only pages.
pub struct Memory(File);

impl Memory {
    pub fn open(tid: Tid) -> io::Result<Self> {
        let open = || File::options().read(true).write(true).open(path(tid, "mem")).and_then(keepable).map(Self);
        // The file of a task that is ending belongs to root. By now a thread in `execve` may have taken over its id.
        open().or_else(|_| if is_ending(tid) { Err(gone()) } else { open() })
    }

    pub fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact_at(&mut bytes, address).map(|()| bytes)
    }

    /// As many of `length` bytes as are mapped.
    pub fn read_up_to(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let count = self.0.read_at(&mut bytes, address).unwrap_or(0);
        bytes.truncate(count);
        bytes
    }

    /// A little-endian number of at most eight bytes.
    pub fn read_number(&self, address: u64, bytes: usize) -> io::Result<u64> {
        let mut number = [0; 8];
        self.0.read_exact_at(&mut number[..bytes], address).map(|()| u64::from_le_bytes(number))
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all_at(bytes, address)
    }

    /// The path at an address, or as much of it as can be read.
    pub fn read_path(&self, address: u64) -> PathBuf {
        let bytes = self.read_up_to(address, libc::PATH_MAX as usize);
        OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
    }
}

/// A line of `maps`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub range: Range<u64>,
    pub executable: bool,
    pub shares_writes: bool,
    pub offset: u64,
    /// Its major number above its minor one.
    pub device: u64,
    /// 0 if no file is mapped.
    pub inode: u64,
    pub path: &'a Path,
}

/// The mappings of a process at one moment.
pub struct Maps(Vec<u8>);

impl Maps {
    pub fn read(tid: Tid) -> io::Result<Self> {
        let file = File::open(path(tid, "maps"))?;
        let text = text_of(&file)?;
        // The text just stops where the process lost its memory, as if all else had been unloaded.
        let is_whole = file.read_at(&mut [0], 0)? == 1 || is_kernel_thread(Pid(tid.0));
        if is_whole { Ok(Self(text)) } else { Err(gone()) }
    }

    /// In order of address.
    pub fn iter(&self) -> impl Iterator<Item = Mapping<'_>> {
        self.0.split(|&byte| byte == b'\n').filter_map(Mapping::parse)
    }

    /// The vDSO ends in section headers or padding, which nothing reads, so a little code can borrow the place.
    pub fn end_of_vdso(&self) -> Option<u64> {
        self.iter().find(|mapping| mapping.path == "[vdso]").map(|mapping| mapping.range.end)
    }

    /// The highest free `length` bytes that lie within `bounds` and below some mapping.
    pub fn gap_within(&self, bounds: Range<u64>, length: u64) -> Option<u64> {
        let ends = std::iter::once(0).chain(self.iter().map(|mapping| mapping.range.end));
        let fit = |(start, next): (u64, Mapping)| {
            next.range.start.min(bounds.end).checked_sub(length).filter(|&at| at >= start.max(bounds.start))
        };
        ends.zip(self.iter()).filter_map(fit).last()
    }

    /// The lowest such bytes that follow some mapping, and so leave a stack the most room to grow.
    pub fn lowest_gap_within(&self, bounds: Range<u64>, length: u64) -> Option<u64> {
        let mut gaps = self.iter().zip(self.iter().skip(1)).map(|(before, after)| before.range.end..after.range.start);
        gaps.find(|gap| gap.start >= bounds.start && gap.start + length <= gap.end.min(bounds.end)).map(|gap| gap.start)
    }
}

impl<'a> Mapping<'a> {
    /// Whether it is memory that rvtrace shares with the process.
    pub fn is_rvtraces(&self) -> bool {
        self.path.as_os_str().as_bytes().starts_with(b"/memfd:rvtrace")
    }

    /// Whether it is that code. musl's loader is its C library too.
    pub fn is_glibc_loader(&self) -> bool {
        // Before 2.34 its usual name is a link to one with the version.
        let is_named =
            |name: &str| name == "ld-linux-x86-64.so.2" || name.starts_with("ld-2.") && name.ends_with(".so");
        self.executable && self.path.file_name().and_then(OsStr::to_str).is_some_and(is_named)
    }

    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let ((start, end), permissions, offset) = (text()?.split_once('-')?, text()?, hex(text()?)?);
        let ((major, minor), inode) = (text()?.split_once(':')?, text()?.parse().ok()?);
        let (range, device) = (hex(start)?..hex(end)?, hex(major)? << 32 | hex(minor)?);
        let (executable, shares_writes) =
            (permissions.contains('x'), matches!(permissions.as_bytes(), [_, b'w', _, b's']));
        let path = Path::new(OsStr::from_bytes(fields.next().unwrap_or_default().trim_ascii_start()));
        Some(Self { range, executable, shares_writes, offset, device, inode, path })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAPS: &[u8] = b"00400000-00402000 r-xp 00001000 fe:01 77       /tmp/my \xffapp (deleted)\n\
                          00410000-00420000 rw-p 00000000 00:00 0 \n\
                          00421000-00430000 rw-p 00000000 00:00 0        [heap]\n";

    #[test]
    fn paths_keep_their_spaces_and_bytes() {
        let maps = Maps(MAPS.into());
        let path = Path::new(OsStr::from_bytes(b"/tmp/my \xffapp (deleted)"));
        let first = Mapping {
            range: 0x40_0000..0x40_2000,
            executable: true,
            shares_writes: false,
            offset: 0x1000,
            device: 0xfe_0000_0001,
            inode: 77,
            path,
        };
        assert_eq!((maps.iter().next(), maps.iter().count()), (Some(first), 3));
    }

    #[test]
    fn a_process_that_has_ended_is_gone_and_not_empty() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        let tid = Tid(child.id() as i32);
        while is_alive(tid) {
            std::thread::yield_now();
        }
        assert!(is_ending(tid) && !is_ending(Pid::own().leader()));
        assert!(Maps::read(tid).is_err_and(|error| is_gone(&error)));
        child.wait().unwrap();
    }

    #[test]
    fn old_loaders_are_known_by_their_version() {
        let is_loader = |name| {
            Mapping::parse(format!("1000-2000 r-xp 0 fe:01 7 /lib/{name}").as_bytes()).unwrap().is_glibc_loader()
        };
        assert_eq!(["ld-linux-x86-64.so.2", "ld-2.28.so", "ld-musl-x86_64.so.1"].map(is_loader), [true, true, false]);
    }

    #[test]
    fn the_highest_gap_that_fits_is_chosen() {
        let maps = Maps(MAPS.into());
        assert_eq!(maps.gap_within(0..0x42_1000, 0x1000), Some(0x42_0000));
        assert_eq!(maps.gap_within(0..0x42_1000, 0x2000), Some(0x40_e000));
        assert_eq!(maps.gap_within(0..0x40_0000, 0x2000), Some(0x3f_e000));
        assert_eq!(maps.gap_within(0x3f_f000..0x40_0000, 0x2000), None);
        assert_eq!(maps.lowest_gap_within(0x40_1000..0x50_0000, 0x2000), Some(0x40_2000));
        assert_eq!(maps.lowest_gap_within(0x41_0000..0x50_0000, 0x2000), None);
    }
}
