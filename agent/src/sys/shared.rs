//! Mapping files: the arena's, a map of eBPF, and those that the kernel never changes.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsRawFd, BorrowedFd};

use abi::arena::{Header, Ring};
use memmap2::{Mmap, MmapOptions, MmapRaw};
use probes::bpf::Shared;

use super::check;

/// # Safety
/// The type consists of atomic integers, and is aligned to a page at most.
pub unsafe trait Atomics: Sync {}
// SAFETY: it is.
unsafe impl Atomics for Header {}
// SAFETY: it is.
unsafe impl Atomics for Ring {}
// SAFETY: it is.
unsafe impl Atomics for Shared {}

/// A file that nobody can shrink, so that reading a mapping of it never faults.
pub struct Sealed {
    file: File,
    length: u64,
}

/// Values in a [`Sealed`] file, or in a map of eBPF.
pub struct Mapped<T>(MmapRaw, PhantomData<T>);

impl Sealed {
    pub fn new(file: File, length: u64) -> io::Result<Self> {
        file.set_len(length)?;
        let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_SEAL;
        // SAFETY: the descriptor is open.
        check(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
        Ok(Self { length: file.metadata()?.len(), file })
    }

    /// Frees the memory of all from `offset` on, which then reads as zeros.
    pub fn discard_from(&self, offset: usize) {
        let (mode, length) =
            (libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE, self.length as i64 - offset as i64);
        // SAFETY: the descriptor is open, and zeros are valid atomics.
        unsafe { libc::fallocate(self.file.as_raw_fd(), mode, offset as i64, length) };
    }

    /// Maps those of `count` values from `offset` on that the file has room for.
    pub fn map<T: Atomics>(&self, offset: usize, count: usize) -> io::Result<Mapped<T>> {
        assert!(offset.is_multiple_of(abi::PAGE));
        let count = count.min((self.length as usize).saturating_sub(offset) / size_of::<T>());
        let map = MmapOptions::new().offset(offset as u64).len(count * size_of::<T>()).map_raw(&self.file)?;
        Ok(Mapped(map, PhantomData))
    }
}

impl<T: Atomics> Mapped<T> {
    /// The first value of an array that may be mapped. The kernel refuses one that is too short.
    pub fn of_map(map: BorrowedFd) -> io::Result<Self> {
        Ok(Self(MmapOptions::new().len(size_of::<T>()).map_raw(map.as_raw_fd())?, PhantomData))
    }

    pub fn values(&self) -> &[T] {
        // SAFETY: the mapping is aligned and backed, and any bytes are valid atomics whoever changes them.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / size_of::<T>()) }
    }
}

/// For a file of the kernel's own that never changes.
pub fn map_constant(file: &File) -> io::Result<Mmap> {
    // SAFETY: nobody can write or shrink it.
    unsafe { MmapOptions::new().map_copy_read_only(file) }
}

/// A file such as the bootstrap makes.
#[cfg(test)]
pub fn anonymous_file() -> File {
    // SAFETY: the descriptor is new.
    unsafe { std::os::fd::FromRawFd::from_raw_fd(libc::memfd_create(c"test".as_ptr(), libc::MFD_ALLOW_SEALING)) }
}
