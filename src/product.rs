//! The file that `mine` or `learn` writes. With its name forgotten, `--output *.csv` names a trace, which must survive.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::destination::{Destination, Readers};
use crate::failure::Failure;
use crate::inputs::{self, same_file};

/// No more of an old file is looked at.
const MOST_READ: u64 = 64 << 20;

/// A kind of file.
pub struct Sort {
    pub noun: &'static str,
    pub readers: Readers,
    /// Whether a file with these bytes can be made again, and the same as a clause.
    pub is_replaceable: fn(&[u8]) -> bool,
    pub replaceable: &'static str,
}

pub struct Product<'a> {
    sort: &'a Sort,
    path: &'a Path,
    destination: Destination,
}

impl Sort {
    /// An older file stays until the new one is whole. `inputs` are what the run reads.
    pub fn open<'a>(&'a self, path: &'a Path, inputs: [&[PathBuf]; 2]) -> Result<Product<'a>, Failure> {
        let Self { noun, replaceable, .. } = self;
        let overwrites = |why: &str| Failure::Refused {
            message: format!("the {noun} would overwrite `{}`, which {why}", path.display()),
            help: "name another file with --output, or remove that one first".into(),
        };
        let inputs = inputs.into_iter().flatten().map(|path| inputs::path(path));
        if same_file(path, inputs).is_some() {
            return Err(overwrites("this run reads"));
        }
        let unwritable = |cause| self.unwritable(path, &cause);
        let mut old = Vec::new();
        if path.is_file() {
            File::open(path).and_then(|file| file.take(MOST_READ).read_to_end(&mut old)).map_err(unwritable)?;
        }
        if !old.is_empty() && !(self.is_replaceable)(&old) {
            return Err(overwrites(&format!("is not {replaceable}")));
        }
        let destination = Destination::open_for(path, self.readers).map_err(unwritable)?;
        Ok(Product { sort: self, path, destination })
    }

    pub fn unwritable(&self, path: &Path, cause: &io::Error) -> Failure {
        Failure::Refused {
            message: format!("cannot write the {} to `{}`: {cause}", self.noun, path.display()),
            help: "name a file in a folder that you can write with --output".into(),
        }
    }
}

impl Product<'_> {
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        self.destination.write_whole(write).map_err(|cause| self.sort.unwritable(self.path, &cause))
    }
}
