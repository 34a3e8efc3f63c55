//! What this process was started with, and has to hand on unchanged.

use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io};

use super::signal::{self, SignalSet};

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);
static STREAM_WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

/// Before `main`, Rust ignores `SIGPIPE` and opens standard streams that were closed.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn remember() {
        SIGPIPE_WAS_IGNORED.store(signal::is_ignored(libc::SIGPIPE), Relaxed);
        (0..).zip(&STREAM_WAS_CLOSED).for_each(|(stream, closed)| closed.store(flags_of(stream) == -1, Relaxed));
    }
    remember
};

/// The state that the agent changes for its own sake.
#[derive(Clone, Copy)]
pub struct Inherited {
    mask: SignalSet,
    ignores_children: bool,
}

impl Inherited {
    /// Blocks all signals, and lets this process learn how its children end. A later call gives what the first did.
    pub fn set_aside() -> Self {
        static FIRST: OnceLock<Inherited> = OnceLock::new();
        let inherited =
            Self { mask: SignalSet::all().block_exactly(), ignores_children: signal::is_ignored(libc::SIGCHLD) };
        signal::set_ignored(libc::SIGCHLD, false);
        *FIRST.get_or_init(|| inherited)
    }

    /// For a process that is about to become the program.
    pub fn restore(self) {
        signal::set_ignored(libc::SIGCHLD, self.ignores_children);
        signal::set_ignored(libc::SIGPIPE, SIGPIPE_WAS_IGNORED.load(Relaxed));
        for (stream, _) in (0..).zip(&STREAM_WAS_CLOSED).filter(|(_, closed)| closed.load(Relaxed)) {
            // SAFETY: the child uses no stream before `exec`.
            unsafe { libc::close(stream) };
        }
        self.mask.block_exactly();
    }
}

/// Lets go of all inherited descriptors but standard error, so that a pipe ends when the program closes it.
pub fn release_descriptors() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let open = fs::read_dir("/proc/self/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    for descriptor in open.collect::<Vec<RawFd>>().into_iter().filter(|&descriptor| flags_of(descriptor) == 0) {
        // SAFETY: all that Rust opens is closed on `exec`, so nothing owns these. The standard streams stay open.
        unsafe {
            match descriptor {
                libc::STDERR_FILENO => 0,
                libc::STDIN_FILENO | libc::STDOUT_FILENO => libc::dup2(null.as_raw_fd(), descriptor),
                _ => libc::close(descriptor),
            }
        };
    }
    Ok(())
}

fn flags_of(descriptor: RawFd) -> libc::c_int {
    // SAFETY: it only asks.
    unsafe { libc::fcntl(descriptor, libc::F_GETFD) }
}
