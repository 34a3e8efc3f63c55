//! The system calls that the runtime makes, each unless a seccomp filter forbids it.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use abi::PAGE;
use abi::call::FileIds;
use abi::own_calls::OwnCall;

use crate::attachment::note_mapping;
use crate::own_code::note_room;
use crate::x86_64::system_call;
use crate::{confinement, lifecycle, process};

pub const RT_SIGRETURN: u32 = 15;

/// `None` if the call is forbidden.
///
/// # Safety
/// The arguments must be right for the call.
#[inline(always)]
unsafe fn attempt(call: OwnCall, varying: &[u64]) -> Option<i64> {
    // SAFETY: the caller's promise.
    confinement::if_allowed(call, || unsafe { system_call(call.number(), call.with(varying)) })
}

/// For a call without which something goes unseen.
///
/// # Safety
/// As for [`attempt`].
#[inline(always)]
unsafe fn need(call: OwnCall, varying: &[u64]) -> Option<i64> {
    // SAFETY: the caller's promise.
    unsafe { attempt(call, varying) }.or_else(|| {
        confinement::miss(call);
        None
    })
}

fn address(result: Option<i64>) -> Option<u64> {
    result.filter(|&result| result > 0).map(|result| result as u64)
}

/// Maps zeroed private memory.
pub fn map(length: usize) -> Option<u64> {
    // SAFETY: a new mapping at an address of the kernel's choice.
    address(unsafe { need(OwnCall::MapData, &[length as u64]) }).inspect(|&at| note_mapping(at, length as u64))
}

/// # Safety
/// The pages must be the runtime's, and their users must cope with zeros.
pub unsafe fn replace_with_zeros(at: u64, length: usize) {
    // SAFETY: the caller's promise.
    address(unsafe { need(OwnCall::MapOver, &[at, length as u64]) }).inspect(|&at| note_mapping(at, length as u64));
}

/// Maps room for the agent to write code to, unless something is there.
pub fn map_code(at: u64, length: u64) -> Option<u64> {
    // SAFETY: it replaces nothing.
    address(unsafe { need(OwnCall::MapCode, &[at, length]) })
        .inspect(|&at| note_mapping(at, length))
        .inspect(|&at| note_room(at, length))
}

/// Maps the `length` bytes of a shared file that follow a mapping's `end`, with no descriptor.
pub fn map_following(end: u64, length: usize) -> Option<u64> {
    let page = PAGE as u64;
    // SAFETY: an old size of 0 makes a second mapping and leaves the first alone.
    Some(address(unsafe { need(OwnCall::MapRings, &[end - page, page + length as u64]) })? + page)
}

/// `advice` is a call of `madvise`. Says whether it was taken.
///
/// # Safety
/// The pages must be the runtime's, and their users must cope with the advice.
#[inline(always)]
pub unsafe fn advise(at: u64, length: usize, advice: OwnCall) -> bool {
    // SAFETY: the caller's promise.
    unsafe { attempt(advice, &[at, length as u64]) == Some(0) }
}

macro_rules! ids {
    ($($name:ident => $call:ident or $otherwise:expr,)*) => {$(
        pub fn $name() -> u32 {
            // SAFETY: it takes no arguments.
            unsafe { attempt(OwnCall::$call, &[]) }.map_or_else(|| $otherwise, |id| id as u32)
        }
    )*};
}

// With no user or group, any set-id file seems to change them.
ids! {
    pid => Pid or process::PID.load(Relaxed),
    parent_pid => ParentPid or u32::MAX,
    tid => Tid or lifecycle::known_tid(),
    user => User or u32::MAX,
    group => Group or u32::MAX,
}

pub fn thread_name() -> Option<[u64; 2]> {
    let mut name = [0; 2];
    // SAFETY: the kernel writes sixteen bytes.
    unsafe { attempt(OwnCall::ThreadName, &[&raw mut name as u64]) }.map(|_| name)
}

pub fn set_ptracer(pid: u32) {
    // SAFETY: it touches no memory.
    unsafe { attempt(OwnCall::SetPtracer, &[pid.into()]) };
}

pub fn may_be_on_alternate_signal_stack() -> bool {
    const SS_ONSTACK: u64 = 1;
    let mut stack = [0_u64; 3];
    // SAFETY: the kernel writes a `stack_t`.
    unsafe { attempt(OwnCall::SignalStack, &[&raw mut stack as u64]) }.is_none() || stack[1] & SS_ONSTACK != 0
}

/// Whether the page of an address can be read.
pub fn is_readable(at: u64) -> bool {
    test_page(at).unwrap_or_else(|| {
        confinement::miss(OwnCall::TestPage);
        false
    })
}

/// Likewise, for a caller that can do without the answer.
pub fn is_known_readable(at: u64) -> bool {
    test_page(at) == Some(true)
}

fn test_page(at: u64) -> Option<bool> {
    const EINVAL: i64 = -22;
    // SAFETY: the kernel reads the set first and then refuses the `how`, so nothing changes.
    Some(at >= PAGE as u64 && unsafe { attempt(OwnCall::TestPage, &[at & !7]) }? == EINVAL)
}

/// Has the kernel copy this process's own memory. Says whether all of it was readable, unless the kernel refuses.
pub fn copy(from: u64, to: *mut [u8]) -> Option<bool> {
    const EFAULT: i64 = -14;
    let pieces = [[to.addr() as u64, to.len() as u64], [from, to.len() as u64]];
    let [local, remote] = pieces.each_ref().map(|piece| piece.as_ptr() as u64);
    // SAFETY: the kernel checks both pieces, and writes only to the first.
    let copied = unsafe { attempt(OwnCall::Copy, &[tid().into(), local, remote]) }?;
    (copied >= 0 || copied == EFAULT).then_some(copied == to.len() as i64)
}

/// Lets other threads run for a moment.
pub fn nap() {
    wait_for(&AtomicU32::new(0), 0, 100_000);
}

pub fn nap_until(most_naps: usize, is_done: impl Fn() -> bool) {
    (0..most_naps).take_while(|_| !is_done()).for_each(|_| nap());
}

/// Waits while a shared futex has this value, for less than a second. It spins if it may not sleep.
pub fn wait_for(futex: &AtomicU32, value: u32, nanoseconds: u64) {
    const NANOSECONDS_A_SPIN: u64 = 16;
    let timeout = [0, nanoseconds];
    // SAFETY: both pointers are valid.
    let sleep = || unsafe { attempt(OwnCall::Wait, &[futex.as_ptr() as u64, value.into(), &raw const timeout as u64]) };
    // That is how the kernel goes on with the wait after a stop.
    if !confinement::allows(OwnCall::Restart) || sleep().is_none() {
        let spins = (0..nanoseconds / NANOSECONDS_A_SPIN).take_while(|_| futex.load(Relaxed) == value);
        spins.for_each(|_| core::hint::spin_loop());
    }
}

pub fn wake(futex: &AtomicU32) {
    // SAFETY: the pointer is valid.
    unsafe { attempt(OwnCall::Wake, &[futex.as_ptr() as u64]) };
}

/// The first words of a `struct stat`. The file is named as for `execveat`.
fn status(directory: u64, path: u64, flags: u64) -> Option<[u64; 5]> {
    let mut status = [0_u64; 18];
    // SAFETY: the kernel checks `path`, and writes a `struct stat`.
    let result = unsafe { need(OwnCall::FileStatus, &[directory, path, &raw mut status as u64, flags]) }?;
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
    let arguments = [link.as_ptr() as u64, buffer.as_mut_ptr() as u64, buffer.len() as u64];
    // SAFETY: the kernel writes within the buffer.
    usize::try_from(unsafe { need(OwnCall::ReadLink, &arguments) }?).ok()
}

/// In nanoseconds.
pub fn monotonic() -> Option<u64> {
    let mut time = [0_u64; 2];
    // SAFETY: the kernel writes a `timespec`.
    unsafe { attempt(OwnCall::Clock, &[time.as_mut_ptr() as u64]) }?;
    Some(time[0].wrapping_mul(1_000_000_000).wrapping_add(time[1]))
}

/// The kernel's `sigaction`: the handler, flags, restorer and mask.
pub type Action = [u64; 4];

/// The action of a signal, before it becomes `new`.
pub fn action(signal: u64, new: Option<&Action>) -> Action {
    let (mut old, new) = ([0; 4], new.map_or(0, |new| new.as_ptr() as u64));
    // SAFETY: both pointers are valid.
    unsafe { attempt(OwnCall::SignalAction, &[signal, new, &raw mut old as u64]) };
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
    unsafe { attempt(OwnCall::BlockSignals, &[&raw const set as u64]) };
}

pub fn raise(signal: u64) {
    // SAFETY: it touches no memory.
    unsafe { attempt(OwnCall::Raise, &[tid().into(), signal]) };
}

/// Says whether the signal was sent.
pub fn signal_thread(pid: u32, tid: u32, signal: u64) -> bool {
    // SAFETY: it touches no memory.
    unsafe { attempt(OwnCall::SignalThread, &[pid.into(), tid.into(), signal]) == Some(0) }
}

/// Whether the file at `path`, or else the open file `descriptor`, grants capabilities.
pub fn has_capabilities(path: u64, descriptor: Option<u64>) -> bool {
    let name = c"security.capability".as_ptr() as u64;
    // SAFETY: the kernel checks `path` and `descriptor`, and with a size of 0 writes nothing.
    let has = |call, file| unsafe { attempt(call, &[file, name]) } > Some(0);
    has(OwnCall::PathAttribute, path) || descriptor.is_some_and(|descriptor| has(OwnCall::FileAttribute, descriptor))
}
