//! Where a recording goes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// A recording has the program's data, so it is a new file that only its owner can read, whatever had its name.
pub struct Destination {
    pub(super) file: File,
    pub(super) rename: Option<Rename>,
}

/// An older recording stays until the program has started. If this is dropped instead, the new file is removed.
pub struct Rename(TempPath, PathBuf);

impl Destination {
    /// A pipe or a device is written as it is.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = match path.metadata() {
            Ok(old) if old.is_file() => File::options().write(true).open(path).and_then(|_| path.canonicalize())?,
            Ok(_) => return Ok(Self { file: File::options().write(true).open(path)?, rename: None }),
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.file_name().is_some() => {
                std::path::absolute(path)?
            }
            Err(error) => return Err(error),
        };
        // Its error would name the temporary file.
        let new =
            NamedTempFile::with_prefix_in(".rvtrace", path.parent().unwrap_or(&path)).map_err(|error| error.kind())?;
        let (file, temporary) = new.into_parts();
        Ok(Self { file, rename: Some(Rename(temporary, path)) })
    }
}

impl Rename {
    pub fn apply(self) -> io::Result<()> {
        Ok(self.0.persist(self.1)?)
    }
}
