//! The thread that does what reactions ask, in their order. Each command has one more thread, which waits for it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use agent::ProcessHandle;
use language::reaction::Reaction;

use super::{Culprit, Teller};
use crate::observer::write_core;
use crate::report::{Deed, Fate};

const MOST_RUNNING: usize = 64;
/// How long the end of the run waits for commands.
const PATIENCE: Duration = Duration::from_secs(5);

/// What one event calls for.
pub struct Job {
    pub tasks: Vec<Task>,
    pub culprit: Option<Culprit>,
}

pub struct Task {
    /// That of its ration.
    pub key: (usize, bool, usize),
    pub deed: Deed,
    pub reaction: Reaction,
    pub is_told: bool,
    pub command: Option<Result<Command, String>>,
    pub process: Option<ProcessHandle>,
}

pub struct Worker {
    tell: Teller,
    commands: Vec<JoinHandle<()>>,
    deadline: Arc<OnceLock<Instant>>,
}

impl Worker {
    pub fn new(tell: Teller) -> Self {
        Self { tell, commands: Vec::new(), deadline: Arc::default() }
    }

    pub fn serve(mut self, jobs: Receiver<Job>) {
        for Job { tasks, culprit } in jobs {
            tasks.into_iter().for_each(|task| self.work(task, culprit.as_ref()));
        }
        self.deadline.get_or_init(|| Instant::now() + PATIENCE);
        self.commands.into_iter().for_each(|command| _ = command.join());
    }

    fn work(&mut self, Task { deed, reaction, is_told, command, process, .. }: Task, culprit: Option<&Culprit>) {
        let (deed, tid) = (Deed { tid: culprit.map(|it| it.tid.0), ..deed }, culprit.map(|it| it.tid));
        let tell = Arc::clone(&self.tell);
        let tell = |fate| is_told.then(|| tell(deed.with(fate)));
        let fate = match (reaction, command, process) {
            (_, Some(Err(why)), _) => Err(io::Error::other(why)),
            (_, Some(Ok(command)), _) => self.start(command, deed.clone()).map(|()| None),
            (.., None) => Err(io::Error::other("there is no process that is still running")),
            (Reaction::DumpCore, _, Some(process)) => {
                write_core(&process, culprit.map(|it| (it.tid, &it.thread))).map(|path| Some(Fate::Dumped(path)))
            }
            (Reaction::Signal(signal), _, Some(process)) => {
                process.signal(signal.number, tid).map(|()| Some(Fate::Signalled))
            }
            (.., Some(process)) => {
                // At a terminal rvtrace stops with the program, so this cannot be said afterwards.
                tell(Fate::Stopped);
                process.signal(libc::SIGSTOP, tid).map(|()| None)
            }
        };
        fate.unwrap_or_else(|cause| Some(Fate::Failed(cause.to_string()))).and_then(tell);
    }

    fn start(&mut self, command: Command, deed: Deed) -> io::Result<()> {
        self.commands.retain(|command| !command.is_finished());
        if self.commands.len() >= MOST_RUNNING {
            return Err(io::Error::other(format!("{MOST_RUNNING} commands are still running")));
        }
        let (tell, deadline) = (Arc::clone(&self.tell), Arc::clone(&self.deadline));
        let arguments = command.get_args().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let run = move || {
            let is_overdue = || deadline.get().is_some_and(|&deadline| Instant::now() >= deadline);
            let fate = match agent::run_apart(command, is_overdue) {
                Ok(Some(status)) => Fate::Ran(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))),
                Ok(None) => Fate::Failed(format!("it was killed {} s after the run had ended", PATIENCE.as_secs())),
                Err(cause) => Fate::Failed(cause.to_string()),
            };
            tell(Deed { arguments: Some(arguments), ..deed.with(fate) });
        };
        self.commands.push(thread::Builder::new().name("command".into()).spawn(run)?);
        Ok(())
    }
}
