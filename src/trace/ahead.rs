//! Runs a stage of a check on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TrySendError};
use std::thread::{self, JoinHandle};
use std::{io, panic};

/// How many items may wait, which bounds memory.
const MOST_QUEUED: usize = 4;

/// What either side does in place of waiting for the other. It says whether there was anything to do.
pub type Pastime = Arc<dyn Fn() -> bool + Send + Sync>;

/// Items that are made ahead of their use.
pub struct Ahead<T> {
    items: Receiver<T>,
    pastime: Pastime,
    /// It is joined only once it has ended, since it may wait on a pipe for ever.
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Ahead<T> {
    /// `produce` gives each item to a function, which returns whether more are wanted.
    pub fn start(name: &str, produce: impl FnOnce(&dyn Fn(T) -> bool) + Send + 'static) -> io::Result<Self> {
        Self::on(thread::Builder::new().name(name.into()), Arc::new(|| false), produce)
    }

    /// As [`Self::start`], on a thread of this kind.
    pub fn on(
        thread: thread::Builder,
        pastime: Pastime,
        produce: impl FnOnce(&dyn Fn(T) -> bool) + Send + 'static,
    ) -> io::Result<Self> {
        let (queue, items) = mpsc::sync_channel(MOST_QUEUED);
        let own_pastime = pastime.clone();
        let send = move |mut item| loop {
            match queue.try_send(item) {
                Err(TrySendError::Full(unsent)) if own_pastime() => item = unsent,
                Err(TrySendError::Full(unsent)) => return queue.send(unsent).is_ok(),
                result => return result.is_ok(),
            }
        };
        let thread = thread.spawn(move || produce(&send))?;
        Ok(Self { items, pastime, thread: Some(thread) })
    }
}

impl<T> Iterator for Ahead<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        loop {
            match self.items.try_recv() {
                Ok(item) => return Some(item),
                Err(_) if (self.pastime)() => {}
                Err(_) => break,
            }
        }
        self.items.recv().ok().or_else(|| {
            // A crash must not pass for the end of the trace.
            self.thread.take()?.join().unwrap_or_else(|crash| panic::resume_unwind(crash));
            None
        })
    }
}
