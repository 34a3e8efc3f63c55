//! Where a recording goes.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::spool::Spool;

/// A spooled recording is cut short once this many bytes of it are unread.
const MOST_UNREAD: usize = 16 << 20;

/// A recording has the program's data, so it is a new file that only its owner can read, whatever had its name.
pub struct Destination {
    pub(super) sink: Sink,
    pub(super) rename: Option<Rename>,
}

/// Each write is a whole frame, so a spooled one is cut between two. Only its `flush` waits for the reader.
pub enum Sink {
    Direct(File),
    Spooled(Spool),
}

/// An older recording stays until the program has started. If this is dropped instead, the new file is removed.
pub struct Rename(TempPath, PathBuf);

impl Destination {
    /// A pipe or a device is written as it is.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600)
    }

    /// For a file that others may read too.
    pub fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        let path = match path.metadata() {
            Ok(old) if old.is_file() => File::options().write(true).open(path).and_then(|_| path.canonicalize())?,
            Ok(_) => return Ok(Self { sink: Sink::Direct(File::options().write(true).open(path)?), rename: None }),
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.file_name().is_some() => {
                std::path::absolute(path)?
            }
            Err(error) => return Err(error),
        };
        // Its error would name the temporary file.
        let folder = path.parent().unwrap_or(&path);
        let create = || Builder::new().prefix(".rvtrace").permissions(Permissions::from_mode(mode)).tempfile_in(folder);
        let new = folder.metadata().and_then(|_| Ok(create().map_err(|it| it.kind())?))?;
        let (file, temporary) = new.into_parts();
        Ok(Self { sink: Sink::Direct(file), rename: Some(Rename(temporary, path)) })
    }

    pub fn is_stream(&self) -> bool {
        self.rename.is_none()
    }

    /// A file gets its name only once all of it is on the disk.
    pub fn write_whole(mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut out = io::BufWriter::new(&mut self.sink);
        write(&mut out).and_then(|()| out.flush())?;
        drop(out);
        let (Sink::Direct(file), Some(rename)) = (self.sink, self.rename) else { return Ok(()) };
        file.sync_all().and_then(|()| rename.apply())
    }

    /// One that gives up on a reader that stalls.
    pub fn spooled(self) -> Self {
        let Sink::Direct(mut file) = self.sink else { return self };
        Self { sink: Sink::Spooled(Spool::new(move |piece| file.write_all(piece))), ..self }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Direct(file) => file.write(bytes),
            Self::Spooled(spool) if spool.backlog().bytes() >= MOST_UNREAD => {
                let cause = format!("it was cut short when {} MiB of it waited to be written", MOST_UNREAD >> 20);
                Err(io::Error::new(io::ErrorKind::WouldBlock, cause))
            }
            Self::Spooled(spool) => spool.push(bytes).map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::Spooled(spool) = self { spool.finish() } else { Ok(()) }
    }
}

impl Rename {
    pub fn apply(self) -> io::Result<()> {
        Ok(self.0.persist(self.1)?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::OwnedFd;

    use super::*;

    #[test]
    fn a_spooled_one_is_cut_between_writes_when_its_reader_stalls() {
        let (mut reader, writer) = io::pipe().unwrap();
        let direct = Destination { sink: Sink::Direct(OwnedFd::from(writer).into()), rename: None };
        let (mut sink, frame) = (direct.spooled().sink, vec![7; MOST_UNREAD / 4]);
        (0..4).for_each(|_| sink.write_all(&frame).unwrap());
        assert_eq!(sink.write_all(&frame).unwrap_err().kind(), io::ErrorKind::WouldBlock);
        let reading = std::thread::spawn(move || reader.read_to_end(&mut Vec::new()).unwrap());
        sink.flush().unwrap();
        assert_eq!(reading.join().unwrap(), MOST_UNREAD);
    }
}
