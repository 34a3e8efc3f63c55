//! A file that is read as it grows: under its own name if that holds nothing, and else beside it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use super::name::{Name, is_same};
use super::{PARTIAL, PRIVATE, Readers, Stream, in_folder, replace, undo_umask};
use crate::printout::note;

/// Stands for the file of a [`Stream`], if it has one. If it is dropped, what has been written stays where it is.
#[derive(Default)]
pub struct Draft(Option<(Name, Claim)>);

/// A file that was empty, and that this run has locked.
struct Claim {
    file: File,
    path: PathBuf,
    is_new: bool,
}

impl Draft {
    /// It passes over what a killed run has left, and what a concurrent one is writing.
    pub(super) fn begin(name: Name) -> io::Result<(Stream, Self)> {
        for attempt in 0_u64.. {
            let mut path = name.path().as_os_str().to_owned();
            match attempt {
                0 => {}
                1 => path.push(PARTIAL),
                _ => path.push(format!(".{attempt}{PARTIAL}")),
            }
            if let Some(claim) = Claim::of(path.into()).map_err(|error| in_folder(name.path(), error))? {
                return Ok((claim.file.try_clone()?.into(), Self(Some((name, claim)))));
            }
        }
        unreachable!("a folder has fewer files")
    }

    /// All has been written, so it takes the place of the older file.
    pub fn complete(mut self) -> io::Result<()> {
        let Some((name, claim)) = &mut self.0 else { return Ok(()) };
        let (is_beside, is_in_place) = (claim.path != name.path(), claim.is_in_place());
        if is_beside && is_in_place {
            claim.file.sync_all()?;
            fs::rename(&claim.path, name.path())?;
        } else if is_beside || claim.file.metadata()?.nlink() == 0 {
            // The program has cleaned its folder, or a concurrent run has ended sooner.
            claim.file.rewind()?;
            replace(name.path(), Readers::Owner, |new| io::copy(&mut claim.file, new).map(drop))?;
        }
        self.0 = None;
        Ok(())
    }

    /// Leaves things as they were before the run.
    pub fn discard(mut self) {
        self.0.take().iter().for_each(|(_, claim)| claim.undo());
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let Some((name, claim)) = &self.0 else { return };
        if claim.file.metadata().is_ok_and(|file| file.len() == 0) {
            claim.undo();
        } else if claim.path != name.path() && claim.is_in_place() {
            let (older, newer) = (name.path().display(), claim.path.display());
            note(&format!("`{older}` is left as it was, and what this run wrote is in `{newer}`"));
        }
    }
}

impl Claim {
    /// `None` if the path has something that must stay.
    fn of(path: PathBuf) -> io::Result<Option<Self>> {
        let mut options = File::options();
        options.read(true).write(true).mode(PRIVATE).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let (file, is_new) = match options.clone().create_new(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match options.open(&path) {
                Ok(file) => (file, false),
                Err(_) => return Ok(None),
            },
            created => (created?, true),
        };
        // A file system without locks gives another error.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let found = file.metadata()?;
        let is_ours = || found.uid() == agent::identity().0;
        let is_free = found.is_file() && found.len() == 0;
        if is_new {
            undo_umask(&file);
        }
        let is_usable =
            is_free && (is_new || is_ours() && file.set_permissions(Permissions::from_mode(PRIVATE)).is_ok());
        Ok(is_usable.then_some(Self { file, path, is_new }))
    }

    fn is_in_place(&self) -> bool {
        let named = self.path.symlink_metadata();
        named.is_ok_and(|named| self.file.metadata().is_ok_and(|file| is_same(&file, &named)))
    }

    /// The run has failed already, so a failure of this is not told.
    fn undo(&self) {
        _ = if self.is_new && self.is_in_place() { fs::remove_file(&self.path) } else { self.file.set_len(0) };
    }
}
