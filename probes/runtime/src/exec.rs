//! Calling the agent back for an `execve`, so that it can put the runtime into the next program.

use abi::call::{Registers, syscall};
use abi::record::Kind;

use crate::{confinement, patience, service, sys, thread};

const AT_FDCWD: u64 = -100_i64 as u64;

pub fn before(registers: &Registers) {
    let (directory, path, flags) = match registers.rax as u32 {
        syscall::EXECVE => (None, registers.rdi, 0),
        _ => (Some(registers.rdi), registers.rsi, registers.r8),
    };
    // Only this process can tell what the path means. A search of PATH mostly ends here.
    let Some(file) = sys::file_ids(directory.unwrap_or(AT_FDCWD), path, flags) else { return };
    // The kernel withholds such a file's privileges from a process that is being traced.
    let is_privileged =
        file.change(sys::user, sys::group) || (sys::has_capabilities(path, directory) && sys::user() != 0);
    service::admit_agent_for_exec();
    let request = [sys::tid().into(), path, is_privileged.into(), confinement::filters().0];
    thread::with(registers.rsp, |thread| patience::ask(thread.sender(), Kind::Exec, &request));
}
