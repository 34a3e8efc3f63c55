//! Where a report goes.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

/// How long to wait for room in a stream that the program has made non-blocking.
const RETRY: Duration = Duration::from_millis(2);

/// A descriptor of our own, which the program does not inherit.
pub struct Output {
    file: File,
    /// A launch that fails must not destroy the last report, so it stays until the first write.
    has_old_report: bool,
}

impl Output {
    /// A file, or else a standard stream.
    pub fn open(path: Option<&Path>, stream: impl AsFd) -> io::Result<Self> {
        let Some(path) = path else { return Ok(Self { file: duplicate(stream)?, has_old_report: false }) };
        if let Some(file) = path.metadata().ok().and_then(|named| standard_stream(&named)) {
            return Ok(Self { file, has_old_report: false });
        }
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        Ok(Self { has_old_report: file.metadata()?.is_file(), file })
    }

    pub fn takes_colour(&self) -> bool {
        self.file.is_terminal() && anstream::AutoStream::choice(&self.file) != anstream::ColorChoice::Never
    }

    /// Whether another program reads it, and may show it on the terminal at any moment.
    pub fn is_piped(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.file_type().is_fifo() || file.file_type().is_socket())
    }

    /// Writes at once, and in one piece if it can, so that the program's own output does not split it.
    pub fn write(&mut self, text: &[u8]) -> io::Result<()> {
        if std::mem::take(&mut self.has_old_report) {
            self.file.set_len(0)?;
        }
        let mut rest = text;
        while !rest.is_empty() {
            match self.file.write(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => rest = &rest[written..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(RETRY),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// The program writes to these too. Opening one anew would give an offset of its own, and overwrite that.
fn standard_stream(named: &Metadata) -> Option<File> {
    let is_named =
        |stream: &File| stream.metadata().is_ok_and(|its| (its.dev(), its.ino()) == (named.dev(), named.ino()));
    [duplicate(io::stdout()), duplicate(io::stderr())].into_iter().flatten().find(is_named)
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}
