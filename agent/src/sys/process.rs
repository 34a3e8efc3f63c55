//! Asking about processes, and about this one's limits.

use std::ffi::CString;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::check;
use super::signal::Signal;
use crate::{Pid, Tid};

/// What has become of a child or a tracee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Exited(u8),
    Killed(Signal),
    Stopped(Signal),
    /// It stopped for its tracer, with this signal and, above its low byte, this event.
    Trapped(i32),
}

/// Looks at this thread's own children and tracees only.
fn wait_once(pid: Option<Pid>, flags: libc::c_int) -> io::Result<Option<(Pid, Change)>> {
    let (kind, id) = pid.map_or((libc::P_ALL, 0), |pid| (libc::P_PID, pid.0 as libc::id_t));
    // SAFETY: zeros are a valid `siginfo_t`, and the kernel fills in a child's fields.
    let (pid, code, status) = unsafe {
        let mut info: libc::siginfo_t = zeroed();
        check(libc::waitid(kind, id, &raw mut info, flags | libc::__WALL | libc::__WNOTHREAD))?;
        (Pid(info.si_pid()), info.si_code, info.si_status())
    };
    Ok(match code {
        libc::CLD_EXITED => Some((pid, Change::Exited(status as u8))),
        libc::CLD_KILLED | libc::CLD_DUMPED => Some((pid, Change::Killed(status))),
        libc::CLD_STOPPED => Some((pid, Change::Stopped(status))),
        libc::CLD_TRAPPED => Some((pid, Change::Trapped(status))),
        _ => None,
    })
}

pub(super) fn wait(pid: Option<Pid>, flags: libc::c_int) -> Option<(Pid, Change)> {
    loop {
        match wait_once(pid, flags) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result.ok()?,
        }
    }
}

/// Waits until a tracee stops or ends, and leaves that for a later wait. An error if there is none, or on a nudge.
pub fn await_tracee() -> io::Result<Option<(Pid, Change)>> {
    wait_once(None, libc::WEXITED | libc::WNOWAIT)
}

/// A tracee that has stopped, with its status. No later wait tells of that stop.
pub fn take_trap(task: Option<Pid>) -> Option<(Tid, i32)> {
    let (task, Change::Trapped(status)) = wait(task, libc::WSTOPPED | libc::WNOHANG)? else { return None };
    Some((task.leader(), status))
}

/// The state of a child, unless it runs. It is left for a later wait, as a trap is another thread's to take.
pub fn peek(pid: Pid) -> Option<Change> {
    wait(Some(pid), libc::WEXITED | libc::WSTOPPED | libc::WNOHANG | libc::WNOWAIT).map(|(_, change)| change)
}

/// As [`peek`], for a tracee. An error if it is none any longer.
pub fn peek_tracee(tid: Tid) -> io::Result<Option<Change>> {
    Ok(wait_once(Some(Pid(tid.0)), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT)?.map(|(_, change)| change))
}

/// For a task that is not alive, and that any thread of this process may be tracing.
pub fn reap_if_ended(tid: Tid) {
    // SAFETY: it takes a null pointer for the status.
    unsafe { libc::waitpid(tid.0, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) };
}

/// A child that has ended and is yet to be reaped.
pub fn any_zombie() -> Option<Pid> {
    let (pid, change) = wait(None, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT)?;
    matches!(change, Change::Exited(_) | Change::Killed(_)).then_some(pid)
}

/// Waits for the end of a child.
pub fn reap(pid: Pid) {
    while let Some((_, Change::Trapped(_))) = wait(Some(pid), libc::WEXITED) {}
}

/// Keeps orphans among this process's descendants, which are all that it may trace on many systems.
pub fn adopt_orphans() {
    // SAFETY: it touches no memory.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
}

pub fn is_in_own_group(pid: Pid) -> bool {
    // SAFETY: they only ask.
    unsafe { libc::getpgid(pid.0) == libc::getpgrp() }
}

pub fn share_memory(one: Tid, other: Tid) -> bool {
    const KCMP_VM: libc::c_int = 1;
    // SAFETY: it only asks.
    unsafe { libc::syscall(libc::SYS_kcmp, one.0, other.0, KCMP_VM, 0, 0) == 0 }
}

/// Gives the calling thread the highest priority until it is dropped, if that is allowed. It keeps the former one.
pub struct Haste(libc::c_int);

impl Haste {
    pub fn new() -> Self {
        // SAFETY: they touch no memory. On Linux they concern one thread.
        unsafe {
            let before = libc::getpriority(libc::PRIO_PROCESS, 0);
            libc::setpriority(libc::PRIO_PROCESS, 0, -20);
            Self(before)
        }
    }
}

impl Drop for Haste {
    fn drop(&mut self) {
        // SAFETY: it touches no memory.
        unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, self.0) };
    }
}

pub fn own_thread() -> Tid {
    // SAFETY: it only asks.
    Tid(unsafe { libc::gettid() })
}

/// The effective user and group.
pub fn identity() -> (u32, u32) {
    // SAFETY: they only ask.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// Whether running a file would change the privileges of a process like this one.
pub fn is_privileged(file: &Path) -> io::Result<bool> {
    let (status, (user, group)) = (std::fs::metadata(file)?, identity());
    let file_ids = abi::call::FileIds { mode: status.mode(), user: status.uid(), group: status.gid() };
    Ok(file_ids.change(|| user, || group) || (user != 0 && grants_capabilities(file)))
}

fn grants_capabilities(file: &Path) -> bool {
    let Ok(path) = CString::new(file.as_os_str().as_bytes()) else { return false };
    // SAFETY: both are strings, and with a size of 0 nothing is written.
    unsafe { libc::getxattr(path.as_ptr(), c"security.capability".as_ptr(), std::ptr::null_mut(), 0) > 0 }
}

/// Whether programs may use `rdfsbase` and `wrgsbase`.
pub fn has_segment_base_instructions() -> bool {
    const HWCAP2_FSGSBASE: u64 = 2;
    // SAFETY: it only asks.
    unsafe { libc::getauxval(libc::AT_HWCAP2) & HWCAP2_FSGSBASE != 0 }
}

/// Raises this process's limits on open files and on their size as far as it may, and returns the latter.
pub fn raise_limits() -> u64 {
    let raise = |resource| {
        let most = limit_on(resource).map_or(0, |limit| limit.rlim_max);
        // SAFETY: the pointer is valid.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        most
    };
    raise(libc::RLIMIT_NOFILE);
    raise(libc::RLIMIT_FSIZE)
}

/// Refuses a descriptor that is to be kept if it is among the last few. Without those the tracer could not read `/proc`,
/// and so would leave tasks stopped. The kernel gives out the lowest that is free.
pub fn keepable<T: AsRawFd>(descriptor: T) -> io::Result<T> {
    let limit = limit_on(libc::RLIMIT_NOFILE)?.rlim_cur;
    let is_spare = descriptor.as_raw_fd() as u64 >= limit - (limit / 4).min(16);
    if is_spare { Err(io::Error::from_raw_os_error(libc::EMFILE)) } else { Ok(descriptor) }
}

fn limit_on(resource: libc::__rlimit_resource_t) -> io::Result<libc::rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is valid.
    check(unsafe { libc::getrlimit(resource, &raw mut limit) }).map(|_| limit)
}

/// glibc grows a thread's heap by one page and one system call at a time, unless it starts out large.
pub fn grow_heaps_in_large_steps() {
    // SAFETY: it only sets a number.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 2 << 20) };
}

/// Names one process, even once its pid is reused.
pub struct PidFd(OwnedFd);

impl PidFd {
    pub fn open(pid: Pid) -> io::Result<Self> {
        Self::open_with(pid.0, 0)
    }

    /// One that names a thread, from Linux 6.9 on.
    pub fn open_thread(tid: Tid) -> io::Result<Self> {
        const PIDFD_THREAD: libc::c_int = libc::O_EXCL;
        Self::open_with(tid.0, PIDFD_THREAD)
    }

    fn open_with(id: i32, flags: libc::c_int) -> io::Result<Self> {
        // SAFETY: the descriptor is new.
        let descriptor = unsafe { OwnedFd::from_raw_fd(check(libc::syscall(libc::SYS_pidfd_open, id, flags))? as _) };
        keepable(descriptor).map(Self)
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        self.send(signal, 0)
    }

    /// Signals the whole process of a thread. The kernel wakes that thread for it, unless it has the signal blocked.
    pub fn signal_process_by_thread(&self, signal: Signal) -> io::Result<()> {
        const PIDFD_SIGNAL_THREAD_GROUP: libc::c_int = 2;
        self.send(signal, PIDFD_SIGNAL_THREAD_GROUP)
    }

    fn send(&self, signal: Signal, flags: libc::c_int) -> io::Result<()> {
        // SAFETY: it takes a null pointer for the signal's details.
        check(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, self.0.as_raw_fd(), signal, 0_usize, flags) })
            .map(drop)
    }

    pub fn has_ended(&self) -> bool {
        let mut poll = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is valid.
        unsafe { libc::poll(&raw mut poll, 1, 0) == 1 }
    }
}

impl AsFd for PidFd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Drops the private copies of this process's pages of code, so that they are as their files have them.
pub fn reread_own_code() {
    let Ok(maps) = crate::procfs::Maps::read(Pid::own().leader()) else { return };
    for code in maps.iter().filter(|mapping| mapping.executable && mapping.inode != 0).map(|mapping| mapping.range) {
        // SAFETY: nothing here writes to code, which needs no relocation on x86-64.
        unsafe { libc::madvise(code.start as _, (code.end - code.start) as usize, libc::MADV_DONTNEED) };
    }
}
