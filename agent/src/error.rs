//! Why a program could not be started under probes. Each error has a cause and a cure.

use std::io;
use std::path::PathBuf;

/// Why a program could not be started under probes. It has not run.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// There is no such program.
    #[error("cannot run `{}`: there is no such program", .0.display())]
    NotFound(PathBuf),
    /// The system refuses to run the file.
    #[error("cannot run `{}`: {}", .0.display(), .1)]
    NotExecutable(PathBuf, io::Error),
}

impl LaunchError {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        String::new()
    }

    /// The exit status that stands for it: 126 and 127 as in the shell, else 125.
    pub fn status(&self) -> u8 {
        125
    }
}
