//! Writes on a thread of its own, so that a reader that stalls holds up no attached process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

type Sink = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// It takes all that it is given, so its user must mind the [`Backlog`]. Its thread starts with the first piece.
pub struct Spool {
    worker: Worker,
    backlog: Backlog,
}

/// How much has yet to be written.
#[derive(Clone, Default)]
pub struct Backlog(Arc<AtomicUsize>);

enum Worker {
    Unstarted(Sink),
    Running(Sender<Vec<u8>>, JoinHandle<io::Result<()>>),
    Ended,
}

impl Backlog {
    pub fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Spool {
    pub fn new(sink: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static) -> Self {
        Self { worker: Worker::Unstarted(Box::new(sink)), backlog: Backlog::default() }
    }

    pub fn backlog(&self) -> &Backlog {
        &self.backlog
    }

    /// Never waits for the reader. An error is that of an earlier piece, and nothing is written after it.
    pub fn push(&mut self, piece: &[u8]) -> io::Result<()> {
        self.worker = match std::mem::replace(&mut self.worker, Worker::Ended) {
            Worker::Unstarted(sink) => self.start(sink)?,
            started => started,
        };
        let Worker::Running(queue, _) = &self.worker else { return Ok(()) };
        self.backlog.0.fetch_add(piece.len(), Relaxed);
        queue.send(piece.into()).or_else(|_| self.finish())
    }

    /// Waits until all is written.
    pub fn finish(&mut self) -> io::Result<()> {
        let Worker::Running(queue, thread) = std::mem::replace(&mut self.worker, Worker::Ended) else { return Ok(()) };
        drop(queue);
        let written = thread.join().unwrap_or_else(|_| Err(io::Error::other("the thread that writes it crashed")));
        self.backlog.0.store(0, Relaxed);
        written
    }

    fn start(&self, mut sink: Sink) -> io::Result<Worker> {
        let ((queue, pieces), backlog) = (mpsc::channel::<Vec<u8>>(), self.backlog.clone());
        let write = move |piece: Vec<u8>| sink(&piece).map(|()| _ = backlog.0.fetch_sub(piece.len(), Relaxed));
        let thread = thread::Builder::new().name("spool".into()).spawn(|| pieces.into_iter().try_for_each(write))?;
        Ok(Worker::Running(queue, thread))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_wait_in_order_for_a_sink_that_stalls() {
        let (sink, reader) = mpsc::sync_channel(0);
        let mut spool = Spool::new(move |piece| sink.send(piece.to_vec()).map_err(io::Error::other));
        ["one", "two"].iter().for_each(|piece| spool.push(piece.as_bytes()).unwrap());
        assert_eq!(spool.backlog().bytes(), 6);
        assert_eq!(reader.iter().take(2).collect::<Vec<_>>(), [b"one", b"two"]);
        spool.finish().unwrap();
    }

    #[test]
    fn a_failure_of_the_last_piece_is_told() {
        let mut spool = Spool::new(|_| Err(io::ErrorKind::StorageFull.into()));
        spool.push(b"one").unwrap();
        assert_eq!(spool.finish().unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
