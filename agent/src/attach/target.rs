//! Refuses a pid that cannot be attached to, before anything is done to it.

use std::fs::File;
use std::io::{self, Read};

use super::Unattachable;
use crate::error::Unwatchable;
use crate::sys::process::{self, PidFd};
use crate::{Pid, Tid, procfs};

/// The checks that hold for every back end.
pub fn open(pid: Pid) -> Result<PidFd, Unattachable> {
    match procfs::process_of(pid.leader()).ok_or(Unattachable::Missing)? {
        _ if pid == Pid::own() => return Err(Unattachable::Itself),
        process if process != pid => return Err(Unattachable::Thread(process)),
        _ if procfs::is_kernel_thread(pid) => return Err(Unattachable::KernelThread),
        _ => {}
    }
    let handle = PidFd::open(pid)?;
    let tid = procfs::living_task(pid).ok_or(Unattachable::Zombie)?;
    if is_narrow(tid).map_err(|error| denied(tid, error))? {
        return Err(Unwatchable::Narrow.into());
    }
    Ok(handle)
}

/// The checks for the back ends that use ptrace.
pub fn require_traceable(pid: Pid) -> Result<(), Unattachable> {
    if let Some(tracer) = procfs::tasks(pid).find_map(procfs::tracer) {
        let tracer = procfs::process_of(tracer).unwrap_or(Pid(tracer.0));
        return Err(Unattachable::Traced(tracer, procfs::name(tracer)));
    }
    let tid = procfs::living_task(pid).ok_or(Unattachable::Zombie)?;
    // The kernel makes the same checks as for `PTRACE_SEIZE`.
    procfs::Memory::open(tid).map(drop).map_err(|error| denied(tid, error))
}

fn is_narrow(tid: Tid) -> io::Result<bool> {
    const ELF_CLASS_32: u8 = 1;
    let mut identity = [0; 5];
    File::open(procfs::path(tid, "exe"))?.read_exact(&mut identity).map(|()| identity[4] == ELF_CLASS_32)
}

fn denied(tid: Tid, error: io::Error) -> Unattachable {
    let own = process::identity().0;
    let other = procfs::users(tid).into_iter().find(|&user| own != 0 && user != own);
    match (other, procfs::yama_scope()) {
        _ if error.kind() != io::ErrorKind::PermissionDenied => error.into(),
        (Some(user), _) => Unattachable::OtherUser(user),
        (None, scope @ 1..) => Unattachable::Yama(scope),
        (None, 0) => Unattachable::Shut,
    }
}
