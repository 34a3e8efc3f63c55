//! The system calls that `syscall:` can name.

use syscalls::x86_64::Sysno;

/// How many arguments one can have.
pub const ARGUMENTS: usize = 6;

/// Each with its number. Unwinders know the end of a signal handler by its bytes, so `rt_sigreturn` is not among them.
pub fn all() -> impl Iterator<Item = (&'static str, u32)> {
    Sysno::iter().filter(|&call| call != Sysno::rt_sigreturn).map(|call| (call.name(), call.id() as u32))
}

/// The name of the one with this number.
pub fn name(number: u32) -> Option<&'static str> {
    Sysno::new(number as usize).map(|call| call.name())
}
