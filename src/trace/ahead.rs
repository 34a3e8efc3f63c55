//! Runs a stage of a check on a thread of its own.

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::{io, panic};

/// How many items may wait, which bounds memory.
const MOST_QUEUED: usize = 4;

/// Items that are made ahead of their use.
pub struct Ahead<T> {
    items: Receiver<T>,
    /// It is joined only once it has ended, since it may wait on a pipe for ever.
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Ahead<T> {
    /// `produce` gives each item to a function, which returns whether more are wanted.
    pub fn start(name: &str, produce: impl FnOnce(&dyn Fn(T) -> bool) + Send + 'static) -> io::Result<Self> {
        Self::on(thread::Builder::new().name(name.into()), produce)
    }

    /// As [`Self::start`], on a thread of this kind.
    pub fn on(thread: thread::Builder, produce: impl FnOnce(&dyn Fn(T) -> bool) + Send + 'static) -> io::Result<Self> {
        let (queue, items) = mpsc::sync_channel(MOST_QUEUED);
        let thread = thread.spawn(move || produce(&|item| queue.send(item).is_ok()))?;
        Ok(Self { items, thread: Some(thread) })
    }
}

impl<T> Iterator for Ahead<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.items.recv().ok().or_else(|| {
            // A crash must not pass for the end of the trace.
            self.thread.take()?.join().unwrap_or_else(|crash| panic::resume_unwind(crash));
            None
        })
    }
}
