//! The system calls that the runtime makes. They are ones that seccomp filters commonly allow, and each is listed in
//! [`syscall::OF_ATTACHMENT`].

use core::sync::atomic::AtomicU32;

use abi::PAGE;
use abi::call::{FileIds, syscall};

use crate::attachment::note_mapping;
use crate::own_code::note_room;
use crate::x86_64::system_call;

pub const RT_SIGRETURN: u32 = 15;
pub const RT_SIGPROCMASK: u32 = 14;
const MREMAP: u32 = 25;
const MADVISE: u32 = 28;
pub const GETPID: u32 = 39;
const GETEUID: u32 = 107;
const GETEGID: u32 = 108;
const GETPPID: u32 = 110;
const SIGALTSTACK: u32 = 131;
const PRCTL: u32 = 157;
const GETTID: u32 = 186;
const GETXATTR: u32 = 191;
const FGETXATTR: u32 = 193;
const FUTEX: u32 = 202;
const TKILL: u32 = 200;
const CLOCK_GETTIME: u32 = 228;
const NEWFSTATAT: u32 = 262;
const READLINK: u32 = 89;
const PROCESS_VM_READV: u32 = 310;

const READ_WRITE: u64 = 3;
const PRIVATE_ANONYMOUS: u64 = 0x22;

/// What to tell the kernel about some pages.
#[derive(Clone, Copy)]
pub enum Advice {
    Discard = 4,
    UseHugePages = 14,
    LeaveOutOfCores = 16,
    WipeOnFork = 18,
}

fn address(result: i64) -> Option<u64> {
    (result > 0).then_some(result as u64)
}

/// Maps zeroed private memory.
pub fn map(length: usize) -> Option<u64> {
    // SAFETY: a new mapping at an address of the kernel's choice.
    address(unsafe { system_call(syscall::MMAP, [0, length as u64, READ_WRITE, PRIVATE_ANONYMOUS, u64::MAX, 0]) })
        .inspect(|&at| note_mapping(at, length as u64))
}

/// # Safety
/// The pages must be the runtime's, and their users must cope with zeros.
pub unsafe fn replace_with_zeros(at: u64, length: usize) {
    const FIXED: u64 = 0x10;
    // SAFETY: the caller's promise.
    address(unsafe {
        system_call(syscall::MMAP, [at, length as u64, READ_WRITE, PRIVATE_ANONYMOUS | FIXED, u64::MAX, 0])
    })
    .inspect(|&at| note_mapping(at, length as u64));
}

/// Maps room for the agent to write code to, unless something is there.
pub fn map_code(at: u64, length: u64) -> Option<u64> {
    const READ_EXECUTE: u64 = 5;
    const FIXED_NOREPLACE: u64 = 0x10_0000;
    // SAFETY: it replaces nothing.
    address(unsafe {
        system_call(syscall::MMAP, [at, length, READ_EXECUTE, PRIVATE_ANONYMOUS | FIXED_NOREPLACE, u64::MAX, 0])
    })
    .inspect(|&at| note_mapping(at, length))
    .inspect(|&at| note_room(at, length))
}

/// Maps the `length` bytes of a shared file that follow a mapping's `end`, with no descriptor.
pub fn map_following(end: u64, length: usize) -> Option<u64> {
    const MAY_MOVE: u64 = 1;
    let page = PAGE as u64;
    // SAFETY: an old size of 0 makes a second mapping and leaves the first alone.
    Some(address(unsafe { system_call(MREMAP, [end - page, 0, page + length as u64, MAY_MOVE, 0, 0]) })? + page)
}

/// # Safety
/// The pages must be the runtime's, and their users must cope with the advice.
pub unsafe fn advise(at: u64, length: usize, advice: Advice) {
    // SAFETY: the caller's promise.
    unsafe { system_call(MADVISE, [at, length as u64, advice as u64, 0, 0, 0]) };
}

macro_rules! ids {
    ($($name:ident => $number:ident,)*) => {$(
        pub fn $name() -> u32 {
            // SAFETY: it takes no arguments.
            unsafe { system_call($number, [0; 6]) as u32 }
        }
    )*};
}

ids! {
    pid => GETPID,
    parent_pid => GETPPID,
    tid => GETTID,
    user => GETEUID,
    group => GETEGID,
}

pub fn thread_name() -> [u64; 2] {
    const PR_GET_NAME: u64 = 16;
    let mut name = [0; 2];
    // SAFETY: the kernel writes sixteen bytes.
    unsafe { system_call(PRCTL, [PR_GET_NAME, &raw mut name as u64, 0, 0, 0, 0]) };
    name
}

pub fn set_ptracer(pid: u32) {
    const PR_SET_PTRACER: u64 = 0x5961_6d61;
    // SAFETY: it touches no memory.
    unsafe { system_call(PRCTL, [PR_SET_PTRACER, pid.into(), 0, 0, 0, 0]) };
}

pub fn on_alternate_signal_stack() -> bool {
    const SS_ONSTACK: u64 = 1;
    let mut stack = [0_u64; 3];
    // SAFETY: the kernel writes a `stack_t`.
    unsafe { system_call(SIGALTSTACK, [0, &raw mut stack as u64, 0, 0, 0, 0]) };
    stack[1] & SS_ONSTACK != 0
}

/// Whether the page of an address can be read.
pub fn is_readable(at: u64) -> bool {
    const EINVAL: i64 = -22;
    // SAFETY: the kernel reads the set first and then refuses the `how`, so nothing changes.
    at >= PAGE as u64 && unsafe { system_call(RT_SIGPROCMASK, [u64::MAX, at & !7, 0, 8, 0, 0]) } == EINVAL
}

/// Has the kernel copy this process's own memory. Says whether all of it was readable, unless the kernel refuses.
pub fn copy(from: u64, to: *mut [u8]) -> Option<bool> {
    const EFAULT: i64 = -14;
    let pieces = [[to.addr() as u64, to.len() as u64], [from, to.len() as u64]];
    let [local, remote] = pieces.each_ref().map(|piece| piece.as_ptr() as u64);
    // SAFETY: the kernel checks both pieces, and writes only to the first.
    let copied = unsafe { system_call(PROCESS_VM_READV, [tid().into(), local, 1, remote, 1, 0]) };
    (copied >= 0 || copied == EFAULT).then_some(copied == to.len() as i64)
}

/// Lets other threads run for a moment.
pub fn nap() {
    wait_for(&AtomicU32::new(0), 0, 100_000);
}

/// Sleeps while a shared futex has this value, for less than a second.
pub fn wait_for(futex: &AtomicU32, value: u32, nanoseconds: u64) {
    let timeout = [0, nanoseconds];
    // SAFETY: both pointers are valid.
    unsafe { system_call(FUTEX, [futex.as_ptr() as u64, 0, value.into(), &raw const timeout as u64, 0, 0]) };
}

pub fn wake(futex: &AtomicU32) {
    // SAFETY: the pointer is valid.
    unsafe { system_call(FUTEX, [futex.as_ptr() as u64, 1, 1, 0, 0, 0]) };
}

/// The first words of a `struct stat`. The file is named as for `execveat`.
fn status(directory: u64, path: u64, flags: u64) -> Option<[u64; 5]> {
    let mut status = [0_u64; 18];
    // SAFETY: the kernel checks `path`, and writes a `struct stat`.
    let result = unsafe { system_call(NEWFSTATAT, [directory, path, &raw mut status as u64, flags, 0, 0]) };
    status.first_chunk().copied().filter(|_| result == 0)
}

pub fn file_ids(directory: u64, path: u64, flags: u64) -> Option<FileIds> {
    let [.., mode_and_user, group] = status(directory, path, flags)?;
    Some(FileIds { mode: mode_and_user as u32, user: (mode_and_user >> 32) as u32, group: group as u32 })
}

/// A number for a regular file's device and inode. An empty path means the descriptor's own file.
pub fn regular_file_id(descriptor: u64, path: u64) -> Option<u64> {
    const AT_EMPTY_PATH_SYMLINK_NOFOLLOW: u64 = 0x1100;
    const S_IFMT: u64 = 0o17_0000;
    const S_IFREG: u64 = 0o10_0000;
    let [device, inode, _, mode, _] = status(descriptor, path, AT_EMPTY_PATH_SYMLINK_NOFOLLOW)?;
    (mode & S_IFMT == S_IFREG).then_some(abi::call::file_id(device, inode))
}

/// How many bytes it wrote. `link` ends in a zero.
pub fn read_link(link: &[u8], buffer: &mut [u8]) -> Option<usize> {
    // SAFETY: the kernel writes within the buffer.
    let length = unsafe {
        system_call(READLINK, [link.as_ptr() as u64, buffer.as_mut_ptr() as u64, buffer.len() as u64, 0, 0, 0])
    };
    usize::try_from(length).ok()
}

pub const CLOCK_MONOTONIC: i32 = 1;

/// In nanoseconds.
pub fn monotonic() -> u64 {
    let mut time = [0_u64; 2];
    // SAFETY: the kernel writes a `timespec`.
    unsafe { system_call(CLOCK_GETTIME, [CLOCK_MONOTONIC as u64, time.as_mut_ptr() as u64, 0, 0, 0, 0]) };
    time[0].wrapping_mul(1_000_000_000).wrapping_add(time[1])
}

/// The kernel's `sigaction`: the handler, flags, restorer and mask.
pub type Action = [u64; 4];

/// The action of a signal, before it becomes `new`.
pub fn action(signal: u64, new: Option<&Action>) -> Action {
    let (mut old, new) = ([0; 4], new.map_or(0, |new| new.as_ptr() as u64));
    // SAFETY: both pointers are valid.
    unsafe { system_call(syscall::RT_SIGACTION, [signal, new, &raw mut old as u64, 8, 0, 0]) };
    old
}

pub fn block(signal: u64) {
    block_set(1 << (signal - 1));
}

pub fn block_all() {
    block_set(u64::MAX);
}

fn block_set(set: u64) {
    // SAFETY: the pointer is valid.
    unsafe { system_call(RT_SIGPROCMASK, [0, &raw const set as u64, 0, 8, 0, 0]) };
}

pub fn raise(signal: u64) {
    // SAFETY: it touches no memory.
    unsafe { system_call(TKILL, [tid().into(), signal, 0, 0, 0, 0]) };
}

/// Says whether the signal was sent.
pub fn signal_thread(pid: u32, tid: u32, signal: u64) -> bool {
    // SAFETY: it touches no memory.
    unsafe { system_call(syscall::TGKILL, [pid.into(), tid.into(), signal, 0, 0, 0]) == 0 }
}

/// Whether the file at `path`, or else the open file `descriptor`, grants capabilities.
pub fn has_capabilities(path: u64, descriptor: Option<u64>) -> bool {
    let name = c"security.capability".as_ptr() as u64;
    // SAFETY: the kernel checks `path` and `descriptor`, and with a size of 0 writes nothing.
    let has = |number, file| unsafe { system_call(number, [file, name, 0, 0, 0, 0]) } > 0;
    has(GETXATTR, path) || descriptor.is_some_and(|descriptor| has(FGETXATTR, descriptor))
}
