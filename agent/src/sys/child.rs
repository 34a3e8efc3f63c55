//! The children that the agent forks: the program, a bystander that shares its signals, a waker and an heir.

use std::ffi::{CString, OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::inherited::Inherited;
use super::signal::{self, Signal, SignalSet};
use super::{check, process};
use crate::Pid;

/// Forks a child that runs `work`, which must not allocate or lock, and then exits.
fn fork(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: the child makes only system calls.
    let pid = check(unsafe { libc::fork() })?;
    if pid == 0 {
        work();
        // SAFETY: it ends the child.
        unsafe { libc::_exit(127) };
    }
    Ok(Pid(pid))
}

/// A program and its arguments, ready to be run with no allocation.
pub struct Words {
    pointers: Vec<*const libc::c_char>,
    _strings: Vec<CString>,
}

impl Words {
    pub fn new(program: &OsStr, arguments: &[OsString]) -> io::Result<Self> {
        let words = std::iter::once(program).chain(arguments.iter().map(OsString::as_os_str));
        let strings = words.map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { pointers, _strings: strings })
    }

    /// Returns only if it fails.
    pub fn execute(&self) -> io::Error {
        // SAFETY: the pointers are strings, and end with a null.
        unsafe { libc::execvp(self.pointers[0], self.pointers.as_ptr()) };
        io::Error::last_os_error()
    }
}

/// A child that becomes the program once `gate` is closed, whether by the agent or by its death.
pub struct Waiting {
    pub pid: Pid,
    pub gate: PipeWriter,
    pub failure: ExecFailure,
}

pub struct ExecFailure(PipeReader);

/// Where a program runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surroundings {
    /// With this process's terminal and streams.
    Shared,
    /// In a session of its own, with `/dev/null` for its streams. It ends with the calling thread.
    Apart,
}

impl Waiting {
    pub fn fork(
        program: &OsStr,
        arguments: &[OsString],
        inherited: Inherited,
        surroundings: Surroundings,
    ) -> io::Result<Self> {
        let null = || std::fs::File::options().read(true).write(true).open("/dev/null");
        let null = (surroundings == Surroundings::Apart).then(null).transpose()?;
        let words = Words::new(program, arguments)?;
        let ((mut closing, gate), (failure, mut report)) = (io::pipe()?, io::pipe()?);
        let pid = fork(|| {
            // SAFETY: the child never drops `gate`.
            unsafe { libc::close(gate.as_raw_fd()) };
            if let Some(null) = &null {
                // SAFETY: they touch no memory, and the child uses no stream before `exec`.
                unsafe {
                    libc::setsid();
                    libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                    (0..3).for_each(|stream| _ = libc::dup2(null.as_raw_fd(), stream));
                }
            }
            let _ = closing.read(&mut [0]);
            inherited.restore();
            let _ = report.write(&words.execute().raw_os_error().unwrap_or(0).to_ne_bytes());
        })?;
        Ok(Self { pid, gate, failure: ExecFailure(failure) })
    }
}

impl ExecFailure {
    /// Why `exec` failed, if it did. Ask once the child has ended.
    pub fn read(mut self) -> Option<io::Error> {
        let mut number = [0; 4];
        self.0.read_exact(&mut number).ok()?;
        Some(io::Error::from_raw_os_error(i32::from_ne_bytes(number)))
    }
}

/// A process that only collects signals. Nothing in a signal says whether it went to a whole process group, and so
/// has reached the program already; but then it has reached the bystander too.
pub struct Bystander {
    pub pid: Pid,
    socket: UnixStream,
}

impl Bystander {
    /// All signals must be blocked.
    pub fn fork() -> io::Result<Self> {
        let (socket, mut own) = UnixStream::pair()?;
        let command_bytes = std::env::args_os().map(|word| word.len() + 1).sum();
        let pid = fork(|| {
            become_anonymous(command_bytes);
            let kept = own.as_raw_fd() as u32;
            // SAFETY: the child uses no other descriptor, and drops none.
            unsafe {
                libc::close(socket.as_raw_fd());
                libc::syscall(libc::SYS_close_range, 0, kept - 1, 0);
                libc::syscall(libc::SYS_close_range, kept + 1, u32::MAX, 0);
            }
            let mut signal = [0];
            while own.read_exact(&mut signal).is_ok() {
                let _ = own.write(&[SignalSet::only(signal[0].into()).take().is_some().into()]);
            }
        })?;
        Ok(Self { pid, socket })
    }

    /// Whether it has received this signal since it was last asked.
    pub fn received(&mut self, signal: Signal) -> bool {
        let mut answer = [0];
        self.socket.write_all(&[signal as u8]).and_then(|()| self.socket.read_exact(&mut answer)).is_ok()
            && answer == [1]
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        end(self.pid);
    }
}

/// A process that continues the stopped agent if someone continues the program alone.
pub struct Waker(pub Pid);

impl Waker {
    /// `is_stopped` tells of the program, and must not allocate or lock.
    pub fn fork(is_stopped: impl Fn() -> bool) -> io::Result<Self> {
        let (agent, (objects, _)) = (Pid::own(), kernel_objects_and_others().unwrap_or_default());
        let pid = fork(|| {
            // SAFETY: it touches no memory.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
            // Whoever closes a link last takes long to do so.
            close_in_child(objects.iter().copied());
            while std::os::unix::process::parent_id() == agent.0 as u32 {
                std::thread::sleep(Duration::from_millis(50));
                if !is_stopped() {
                    signal::send(agent, libc::SIGCONT);
                }
            }
        })?;
        Ok(Self(pid))
    }
}

impl Drop for Waker {
    fn drop(&mut self) {
        end(self.0);
    }
}

fn end(child: Pid) {
    signal::send(child, libc::SIGKILL);
    process::reap(child);
}

/// Whoever signals rvtrace by name must not hit the bystander.
fn become_anonymous(command_bytes: usize) {
    unsafe extern "C" {
        static program_invocation_name: *mut u8;
    }
    // SAFETY: the kernel puts the words of the command one after another, and this process reads them no more.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"bystander".as_ptr());
        program_invocation_name.write_bytes(0, command_bytes);
    }
}

/// Leaves the closing of eBPF's links to a child that ends just after this process, so that this one ends at once.
pub fn bequeath_kernel_objects() -> io::Result<()> {
    let (mut closing, kept_open) = io::pipe()?;
    let (own, (_, others)) = (closing.as_raw_fd(), kernel_objects_and_others()?);
    fork(|| {
        close_in_child(others.iter().copied().filter(|&other| other != own));
        let _ = closing.read(&mut [0]);
    })?;
    std::mem::forget(kept_open);
    Ok(())
}

/// This process's descriptors.
fn kernel_objects_and_others() -> io::Result<(Vec<i32>, Vec<i32>)> {
    let all =
        std::fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let target = |descriptor: &i32| std::fs::read_link(format!("/proc/self/fd/{descriptor}"));
    Ok(all.partition(|descriptor| target(descriptor).is_ok_and(|it| it.to_string_lossy().starts_with("anon_inode:"))))
}

fn close_in_child(descriptors: impl Iterator<Item = i32>) {
    // SAFETY: the child uses none of them again.
    descriptors.for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
}
