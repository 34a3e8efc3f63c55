//! The tracer's thread, and how work gets to it.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::time::Duration;

use super::settle::NAP;
use super::tracer::Tracer;
use crate::sys::{nudge, process};
use crate::{Pid, Tid, procfs};

const NUDGE_INTERVAL: Duration = Duration::from_millis(1);

type Command = Box<dyn FnOnce(&mut Tracer) + Send>;

pub struct TracerThread {
    tid: Tid,
    commands: Sender<Command>,
}

impl TracerThread {
    pub fn start(spared: Option<Pid>) -> io::Result<Self> {
        let ((commands, inbox), (started, tid)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new().name("tracer".into()).spawn(move || {
            nudge::accept();
            let _ = started.send(process::own_thread());
            serve(Tracer::new(spared), &inbox);
        })?;
        Ok(Self { tid: tid.recv().map_err(io::Error::other)?, commands })
    }

    /// Runs `work` on the thread; `None` if that has ended.
    pub fn call<T: Send + 'static>(&self, work: impl FnOnce(&mut Tracer) -> T + Send + 'static) -> Option<T> {
        let (sender, result) = mpsc::channel();
        self.commands.send(Box::new(move |tracer| drop(sender.send(work(tracer))))).ok()?;
        loop {
            nudge::send(self.tid);
            match result.recv_timeout(NUDGE_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                result => return result.ok(),
            }
        }
    }

    /// Lets all tracees go, and ends the thread.
    pub fn finish(&self) {
        self.call(Tracer::leave);
        // A join would return before the kernel has detached the last of them.
        while procfs::tasks(Pid::own()).any(|thread| thread == self.tid) {
            std::thread::sleep(NAP);
        }
    }
}

fn serve(mut tracer: Tracer, inbox: &Receiver<Command>) {
    while !tracer.is_leaving {
        let command = match inbox.try_recv() {
            Err(TryRecvError::Empty) if tracer.serve_next() => continue,
            Err(TryRecvError::Empty) => inbox.recv().ok(),
            command => command.ok(),
        };
        match command {
            Some(command) => command(&mut tracer),
            None => tracer.leave(),
        }
    }
}
