//! Every file that rvtrace writes. It is private to its owner, and an older one gives way only to a complete one.
//!
//! A file is either written in one piece, or is a [`Stream`] that can be read as it grows, which has a [`Draft`].

mod draft;
mod name;
mod stream;

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

pub use draft::Draft;
use name::Name;
pub use stream::Stream;

const PRIVATE: u32 = 0o600;
/// What the name of an unfinished file ends with.
const PARTIAL: &str = ".partial";

/// Who may read a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// It can hold a program's data. Neither the umask nor an older file changes its mode.
    Owner,
    /// It is meant to be shared, as a spec is. It has the mode of the older file, or else goes by the umask.
    Anyone,
}

/// Where an output will go. No file is made until it is written.
pub struct Destination(Kind);

enum Kind {
    /// A pipe, a device or an inherited descriptor, which is written as it is.
    Stream(Stream),
    File(Name, Readers),
}

impl Destination {
    /// For a private file that is written in one piece. It fails now if that would.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_for(path, Readers::Owner)
    }

    pub fn open_for(path: &Path, readers: Readers) -> io::Result<Self> {
        let kind = Kind::of(path, readers)?;
        if let Kind::File(name, _) = &kind {
            hidden_beside(name.path(), readers)?;
        }
        Ok(Self(kind))
    }

    /// For a private file that is written as things happen.
    pub fn streaming(path: &Path) -> io::Result<(Stream, Draft)> {
        Self(Kind::of(path, Readers::Owner)?).begin()
    }

    pub fn standard(stream: impl AsFd) -> io::Result<Self> {
        Ok(Self(Kind::Stream(Stream::duplicate(stream)?)))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.0, Kind::File(..))
    }

    pub fn begin(self) -> io::Result<(Stream, Draft)> {
        match self.0 {
            Kind::Stream(stream) => Ok((stream, Draft::default())),
            Kind::File(name, _) => Draft::begin(name),
        }
    }

    /// A file gets its name only once all of it is on the disk, and can be written anew.
    pub fn write_whole(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        match &self.0 {
            Kind::Stream(stream) => buffered(&mut Stream::duplicate(stream.file())?, write),
            Kind::File(name, readers) => replace(name.path(), *readers, |file| buffered(file, write)),
        }
    }
}

pub fn buffered(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write(&mut out).and_then(|()| out.flush())
}

/// Writes a private file in the working folder, and returns its path. Its name is new, and starts with `prefix`.
pub fn write_new(prefix: &str, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<PathBuf> {
    let file = Builder::new().prefix(prefix).suffix(PARTIAL).tempfile_in(".")?;
    undo_umask(file.as_file());
    write(file.as_file())?;
    let name = PathBuf::from_iter(file.path().with_extension("").components());
    file.persist_noclobber(&name)?;
    Ok(name)
}

fn replace(path: &Path, readers: Readers, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut new = hidden_beside(path, readers)?;
    write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

/// It is removed if it is dropped.
fn hidden_beside(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mode = Permissions::from_mode(if readers == Readers::Owner { PRIVATE } else { 0o666 });
    let new = Builder::new().prefix(".rvtrace").permissions(mode).tempfile_in(folder);
    // Its own error would name the hidden file.
    let new = new.map_err(|error| in_folder(path, error.kind().into()))?;
    match (readers, path.metadata()) {
        (Readers::Owner, _) => undo_umask(new.as_file()),
        (Readers::Anyone, Ok(old)) => _ = new.as_file().set_permissions(old.permissions()),
        (Readers::Anyone, Err(_)) => {}
    }
    Ok(new)
}

/// A umask can only have taken rights from the owner. Some file systems have no modes, and refuse.
fn undo_umask(file: &File) {
    _ = file.set_permissions(Permissions::from_mode(PRIVATE));
}

/// Whoever may write a file is surprised that its folder matters.
fn in_folder(path: &Path, error: io::Error) -> io::Error {
    match path.exists() {
        true => io::Error::new(error.kind(), format!("no file can be made in its folder to replace it: {error}")),
        false => error,
    }
}
