//! How a program was started, and whether the run is about it.

mod names;
mod quoting;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use probes::Reach;

use crate::run::Run;
use crate::{Notice, Pid, Tid, procfs};

/// `cargo test` runs these for every example in the documentation. They take long to search, and their locks cannot be
/// probed even so.
const COMPILER: [&str; 5] = ["rustc", "rustdoc", "clippy-driver", "rust-lld", "gcc-ld/ld.lld"];

/// How a program was started. A fork has its parent's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// Its arguments as a shell would take them, with an ellipsis past [`Self::LONGEST`] bytes. Empty if unknown.
    pub command: Arc<str>,
    /// Whether that is the command which the run began with, so that its user knows it.
    pub is_first: bool,
    /// Whether the run's [`Choice`] leaves it out. All that is told of it then is what orders its children.
    pub is_passed_over: bool,
}

/// Which programs a run is about.
pub trait Choice: Send + Sync {
    /// Whether a program that goes by this path would be among them.
    fn matches(&self, name: &Path) -> bool;
    /// Hears of a program that runs, by all its names with the best known first, and says whether it is.
    fn admits(&self, names: &[PathBuf]) -> bool;
}

impl Invocation {
    /// No more of a command is read.
    pub const LONGEST: usize = 1000;
}

impl Run {
    /// That of a task which is stopped in `execve`, or has been running. One that is gone has only its `name`.
    pub fn invocation(&self, tid: Tid, name: &Path) -> Invocation {
        let read = procfs::arguments(tid, 4 * Invocation::LONGEST);
        let arguments = if read.is_empty() { name.as_os_str().as_encoded_bytes() } else { &read };
        let command: Arc<str> = quoting::command(arguments, Invocation::LONGEST).into();
        let is_one_tree = self.catalog.plan().reach() == Reach::Process;
        let is_first = is_one_tree && *self.first_command.get_or_init(|| command.clone()) == command;
        let is_left_out = |choice: &dyn Choice| !choice.admits(&names::of_task(tid, name, &read, choice));
        let is_passed_over = self.observer.choice().map_or_else(|| self.passes_over_compiler(name), is_left_out);
        Invocation { command, is_first, is_passed_over }
    }

    /// Whether a program is a part of Rust's compiler that the first command does not name, which is then told.
    fn passes_over_compiler(&self, program: &Path) -> bool {
        let is_named = |name: &&str| {
            self.first_command.get().is_none_or(|first| first.split(' ').any(|word| Path::new(word).ends_with(name)))
        };
        let is_compiler = COMPILER.iter().any(|name| program.ends_with(name)) && !COMPILER.iter().any(is_named);
        let is_passed_over = is_compiler && !self.catalog.plan().has_kernel_probes();
        if is_passed_over {
            self.observer.notice(Notice::CompilerPassedOver);
        }
        is_passed_over
    }

    /// Tells that a process, or its library `file`, lacks some probes.
    pub fn unwatched(&self, pid: Pid, file: impl Into<PathBuf>, reason: impl ToString, help: impl Into<String>) {
        let file = file.into();
        self.tell_unwatched(self.passes_over(pid, &file), file, false, reason.to_string(), help.into());
    }

    /// Likewise for a program whose probes see the rest.
    pub fn partly_watched(&self, pid: Pid, program: &Path, reason: impl ToString, help: impl Into<String>) {
        self.tell_unwatched(self.passes_over(pid, program), program.into(), true, reason.to_string(), help.into());
    }

    fn passes_over(&self, pid: Pid, file: &Path) -> bool {
        let task = self.observer.choice().and_then(|_| procfs::living_task(pid));
        task.is_some_and(|tid| self.invocation(tid, file).is_passed_over)
    }

    /// Tells that a task runs the program at `path`, as it gave that to `execve`, with no probes at all.
    pub fn unentered(&self, tid: Tid, path: PathBuf, reason: impl ToString, help: impl Into<String>) {
        let is_passed_over = self.observer.choice().is_some_and(|choice| !choice.admits(&names::of_path(tid, &path)));
        self.tell_unwatched(is_passed_over, path, false, reason.to_string(), help.into());
    }

    fn tell_unwatched(&self, is_passed_over: bool, program: PathBuf, is_partial: bool, reason: String, help: String) {
        if !is_passed_over {
            self.observer.notice(Notice::Unwatched { program, is_partial, reason, help });
        } else if self.catalog.plan().reach() == Reach::Process {
            self.observer.notice(Notice::Unfollowed { program, reason });
        }
    }

    /// Whether the run is about a process that is running.
    pub fn is_about(&self, pid: Pid) -> bool {
        let task = self.observer.choice().and_then(|_| procfs::living_task(pid));
        task.is_none_or(|tid| !self.invocation(tid, Path::new("")).is_passed_over)
    }
}
