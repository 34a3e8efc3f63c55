//! What the path of an output leads to.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Kind, Readers, Stream};
use crate::mutex::lock;

/// The names of this run's outputs. A file that is yet to be made cannot be known by its inode.
static TAKEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The path of a regular file or of none, past all links. No other output of the run gets it while this lasts.
pub struct Name(PathBuf);

impl Kind {
    pub fn of(path: &Path, readers: Readers) -> io::Result<Self> {
        let old = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            other => Some(other?),
        };
        if let Some(old) = old {
            // The program writes to these too. Opening one anew would give an offset of its own, and overwrite that.
            let standard = [Stream::duplicate(io::stdout()), Stream::duplicate(io::stderr())].into_iter().flatten();
            if let Some(stream) = { standard }.find(|it| it.file().metadata().is_ok_and(|its| is_same(&its, &old))) {
                return Ok(Self::Stream(stream));
            }
            // This also refuses a file that has been made read-only.
            let file = File::options().write(true).append(old.is_file()).open(path)?;
            if !old.is_file() || past_links(path)?.starts_with("/proc") {
                return Ok(Self::Stream(file.into()));
            }
        }
        Ok(Self::File(Name::take(past_links(path)?)?, readers))
    }
}

impl Name {
    fn take(path: PathBuf) -> io::Result<Self> {
        let mut taken = lock(&TAKEN);
        if taken.contains(&path) {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "another output of this run has that name"));
        }
        taken.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        lock(&TAKEN).retain(|path| *path != self.0);
    }
}

pub fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// It stops at a descriptor, such as `/dev/fd/3`. The kernel has followed these links already, so they have no loop.
fn past_links(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let name = path.file_name().filter(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
    let (folder, name) = path.parent().zip(name).ok_or(io::ErrorKind::IsADirectory)?;
    let folder = folder.canonicalize()?;
    match path.read_link() {
        Ok(target) if !folder.starts_with("/proc") => past_links(&folder.join(target)),
        _ => Ok(folder.join(name)),
    }
}
