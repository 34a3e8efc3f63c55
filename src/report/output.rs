//! Where a report goes.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use crate::destination::{Destination, Draft, Stream};
use crate::spool::{Backlog, Spool};

pub struct Output {
    sink: Sink,
    draft: Draft,
}

enum Sink {
    Direct(Stream),
    Spooled(Spool),
    /// A file that appears at the end, and what it will hold.
    Whole(Destination, Vec<u8>),
    Closed,
}

impl Output {
    /// A file that can be read as it grows, or else a standard stream.
    pub fn open(path: Option<&Path>, stream: impl AsFd) -> io::Result<Self> {
        let (stream, draft) = path.map_or_else(|| Destination::standard(stream)?.begin(), Destination::streaming)?;
        Ok(Self { sink: Sink::Direct(stream), draft })
    }

    /// A file that appears only whole.
    pub fn whole(path: &Path) -> io::Result<Self> {
        Ok(Self { sink: Sink::Whole(Destination::open(path)?, Vec::new()), draft: Draft::default() })
    }

    /// One that waits for its reader only as it is closed.
    pub fn spooled(self) -> Self {
        let Sink::Direct(mut stream) = self.sink else { return self };
        Self { sink: Sink::Spooled(Spool::new(move |piece| stream.write_all(piece))), ..self }
    }

    pub fn backlog(&self) -> Option<Backlog> {
        if let Sink::Spooled(spool) = &self.sink { Some(spool.backlog().clone()) } else { None }
    }

    pub fn takes_colour(&self) -> bool {
        let Sink::Direct(stream) = &self.sink else { return false };
        stream.file().is_terminal() && anstream::AutoStream::choice(stream.file()) != anstream::ColorChoice::Never
    }

    /// Whether another program reads it, and may show it on the terminal at any moment.
    pub fn is_piped(&self) -> bool {
        let Sink::Direct(stream) = &self.sink else { return false };
        stream.file().metadata().is_ok_and(|file| file.file_type().is_fifo() || file.file_type().is_socket())
    }

    pub fn write(&mut self, text: &[u8]) -> io::Result<()> {
        match &mut self.sink {
            Sink::Direct(stream) => stream.write_all(text),
            Sink::Spooled(spool) => spool.push(text),
            Sink::Whole(_, bytes) => bytes.write_all(text),
            Sink::Closed => Ok(()),
        }
    }

    /// Only a complete report takes the place of an older one.
    pub fn close(&mut self, is_complete: bool) -> io::Result<()> {
        let draft = std::mem::take(&mut self.draft);
        match std::mem::replace(&mut self.sink, Sink::Closed) {
            Sink::Spooled(mut spool) => spool.finish()?,
            Sink::Whole(file, bytes) if is_complete => file.write_whole(|out| out.write_all(&bytes))?,
            Sink::Whole(file, bytes) => file.begin().and_then(|(mut stream, _draft)| stream.write_all(&bytes))?,
            Sink::Direct(_) | Sink::Closed => {}
        }
        if is_complete { draft.complete() } else { Ok(()) }
    }
}
