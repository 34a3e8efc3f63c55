//! What other threads tell the reader.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::mpsc::{self, Receiver, Sender};

use crate::Pid;
use crate::ebpf::watched::Description;
use crate::procfs::Maps;

/// Each takes effect after all that is in the ring.
pub enum Message {
    Nothing,
    /// A process has begun, or its modules have changed.
    Describe(Description),
    /// A process has begun by the `fork` that had this ticket, and its parent knows it by this id.
    Forked {
        description: Description,
        ticket: u64,
        known_as: Pid,
    },
    /// The memory that it shares may have changed.
    Remapped(Pid, Maps),
    /// Its program has ended.
    End(Pid),
    /// It goes on unwatched.
    Leave(Pid),
    /// Some of its probes came late.
    Gap(Pid),
    Finish,
}

/// A message, and what is dropped once it has been acted on.
pub type Letter = (Message, Sender<()>);

pub struct Post(Sender<Letter>, PipeWriter);
pub struct Mailbox(Receiver<Letter>, PipeReader);

pub fn post() -> io::Result<(Post, Mailbox)> {
    let ((sender, receiver), (reader, writer)) = (mpsc::channel(), io::pipe()?);
    Ok((Post(sender, writer), Mailbox(receiver, reader)))
}

impl Post {
    /// Returns once the reader has acted on it, or has finished.
    pub fn tell(&self, message: Message) {
        let (receipt, done) = mpsc::channel();
        if self.0.send((message, receipt)).is_ok() && (&self.1).write(&[0]).is_ok() {
            let _ = done.recv();
        }
    }
}

impl Mailbox {
    pub fn take(&self) -> Option<Letter> {
        self.0.try_recv().ok().inspect(|_| _ = (&self.1).read(&mut [0]))
    }

    /// It is readable while there is a letter.
    pub fn bell(&self) -> BorrowedFd<'_> {
        self.1.as_fd()
    }
}
