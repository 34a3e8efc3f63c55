//! Where a recording goes.

use std::io::{self, Write};

use crate::destination::Stream;
use crate::spool::Spool;

/// A spooled recording is cut short once this many bytes of it are unread.
const MOST_UNREAD: usize = 16 << 20;

fn most_unread() -> usize {
    crate::memory::share(8, MOST_UNREAD)
}

/// Each write is a whole frame, so a spooled one is cut between two. Only its `flush` waits for the reader.
pub enum Sink {
    Direct(Stream),
    Spooled(Spool),
}

impl Sink {
    /// One that gives up on a reader that stalls.
    pub fn spooled(mut stream: Stream) -> Self {
        Self::Spooled(Spool::new(move |piece| stream.write_all(piece)))
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Direct(file) => file.write(bytes),
            Self::Spooled(spool) if spool.backlog().bytes() >= most_unread() => {
                let cause = format!("it was cut short when {} MiB of it waited to be written", most_unread() >> 20);
                Err(io::Error::new(io::ErrorKind::WouldBlock, cause))
            }
            Self::Spooled(spool) => spool.push(bytes).map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::Spooled(spool) = self { spool.finish() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::OwnedFd;

    use super::*;

    #[test]
    fn a_spooled_one_is_cut_between_writes_when_its_reader_stalls() {
        let (mut reader, writer) = io::pipe().unwrap();
        let (mut sink, frame) = (Sink::spooled(File::from(OwnedFd::from(writer)).into()), vec![7; MOST_UNREAD / 4]);
        (0..4).for_each(|_| sink.write_all(&frame).unwrap());
        assert_eq!(sink.write_all(&frame).unwrap_err().kind(), io::ErrorKind::WouldBlock);
        let reading = std::thread::spawn(move || reader.read_to_end(&mut Vec::new()).unwrap());
        sink.flush().unwrap();
        assert_eq!(reading.join().unwrap(), MOST_UNREAD);
    }
}
