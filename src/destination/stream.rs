//! An open output.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::Duration;

/// How long to wait for room in a stream that the program has made non-blocking.
const RETRY: Duration = Duration::from_millis(2);

/// A descriptor of our own, which the program does not inherit. It has no buffer, so that the program's own output
/// does not split what is written in one piece.
pub struct Stream(File);

impl Stream {
    pub(super) fn duplicate(stream: impl AsFd) -> io::Result<Self> {
        Ok(Self(stream.as_fd().try_clone_to_owned()?.into()))
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}

impl From<File> for Stream {
    fn from(file: File) -> Self {
        Self(file)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(RETRY),
                written => return written,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
