//! Calling the agent back for an `execve`, so that it can put the runtime into the next program.

use abi::call::{Registers, syscall};
use abi::record::Kind;

use crate::{sys, thread};

const AT_FDCWD: u64 = -100_i64 as u64;
const SET_UID: u32 = 0o4000;
/// Without the group's execute bit, the set-group-id bit means something else.
const SET_GID: u32 = 0o2010;

pub fn before(registers: &Registers) {
    let (directory, path, flags) = match registers.rax as u32 {
        syscall::EXECVE => (None, registers.rdi, 0),
        _ => (Some(registers.rdi), registers.rsi, registers.r8),
    };
    // Only this process can tell what the path means. A search of PATH mostly ends here.
    let Some(mode) = sys::file_mode(directory.unwrap_or(AT_FDCWD), path, flags) else { return };
    // The kernel withholds such a file's privileges from a process that is being traced.
    let is_privileged = mode & SET_UID != 0 || mode & SET_GID == SET_GID || sys::has_capabilities(path, directory);
    let request = [sys::tid().into(), path, is_privileged.into()];
    thread::with(registers.rsp, |thread| thread.sender().ask(Kind::Exec, &request));
}
