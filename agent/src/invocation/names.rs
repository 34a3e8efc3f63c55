//! The paths that a user may know a program by: the one that started it, its executable, and its script.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use symbols::without_dots;

use super::Choice;
use crate::Tid;
use crate::procfs::{self, Memory};

/// The kernel reads no more of a `#!` line.
const LONGEST_LINE: u64 = 256;

/// A task that is gone, or belongs to the kernel, has only its `name`.
pub fn of_task(tid: Tid, name: &Path, arguments: &[u8], choice: &dyn Choice) -> Vec<PathBuf> {
    let Ok(executable) = fs::read_link(procfs::path(tid, "exe")) else { return vec![name.into()] };
    let executable = executable.as_os_str().as_bytes();
    let executable = as_path(executable.strip_suffix(b" (deleted)").unwrap_or(executable));
    let place = Place::of(tid);
    let started = started_as(tid).map(|path| place.whole(&path));
    let mut names = Vec::from_iter(started.into_iter().chain([executable.into()]));

    // An argument is believed only if its file bears that out, which is not looked up in vain.
    let mut words = arguments.split(|&byte| byte == 0);
    let own = as_path(words.next().unwrap_or_default());
    let script = words.find(|word| !word.starts_with(b"-")).map(as_path);
    let matching = |path: &Path| Some(place.whole(path)).filter(|path| choice.matches(path));
    names.extend(matching(own).filter(|path| place.is_executable(path)));
    names.extend(script.and_then(matching).filter(|path| place.is_script_for(path, own)));
    names
}

/// Those of the program that a task names in `execve`.
pub fn of_path(tid: Tid, path: &Path) -> Vec<PathBuf> {
    let path = Place::of(tid).whole(path);
    let resolved = path.canonicalize();
    [path].into_iter().chain(resolved).collect()
}

/// The path that `execve` was given, which may be a link or a script.
fn started_as(tid: Tid) -> Option<PathBuf> {
    let vector = procfs::auxiliary_vector(tid)?;
    let [_, address] =
        vector.as_chunks().0.as_chunks().0.iter().find(|[key, _]| u64::from_ne_bytes(*key) == libc::AT_EXECFN)?;
    let path = Memory::open(tid).ok()?.read_path(u64::from_ne_bytes(*address));
    path.file_name().is_some().then_some(path)
}

fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// A task, whose root and working folder may not be rvtrace's.
struct Place {
    tid: Tid,
    folder: PathBuf,
}

impl Place {
    fn of(tid: Tid) -> Self {
        Self { tid, folder: fs::read_link(procfs::path(tid, "cwd")).unwrap_or_default() }
    }

    fn whole(&self, path: &Path) -> PathBuf {
        without_dots(&self.folder.join(path))
    }

    fn inside(&self, whole: &Path) -> PathBuf {
        procfs::path(self.tid, "root").join(whole.strip_prefix("/").unwrap_or(whole))
    }

    fn is_executable(&self, whole: &Path) -> bool {
        let id = |path: PathBuf| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        id(self.inside(whole)).is_some_and(|file| Some(file) == id(procfs::path(self.tid, "exe")))
    }

    /// As after `#!/usr/bin/env python3`, where the script's own `execve` was that of `env`.
    fn is_script_for(&self, whole: &Path, interpreter: &Path) -> bool {
        let (path, mut start) = (self.inside(whole), Vec::new());
        let open = || File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(&path).ok();
        path.is_file().then(open).flatten().map(|file| file.take(LONGEST_LINE).read_to_end(&mut start));
        let line = start.strip_prefix(b"#!").and_then(|rest| rest.split(|&byte| byte == b'\n').next());
        let mut words =
            line.unwrap_or_default().split(u8::is_ascii_whitespace).filter_map(|it| as_path(it).file_name());
        words.any(|word| Some(word) == interpreter.file_name())
    }
}
