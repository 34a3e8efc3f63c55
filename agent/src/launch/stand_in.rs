//! Whoever started rvtrace takes it for the program, so it passes signals on and stops when the program does.

use std::time::Duration;

use libc::{SIGCHLD, SIGCONT, SIGINT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};

use crate::procfs::{self, JobState};
use crate::ptrace::Supervisor;
use crate::sys::child::{Bystander, Waker};
use crate::sys::process::{self, Change};
use crate::sys::signal::{self, Received, SignalSet};
use crate::sys::terminal::Terminal;
use crate::{Exit, Pid};

/// How long a stop of the program may go unnoticed once no signal tells of it.
const POLL: Duration = Duration::from_millis(50);

struct StandIn {
    program: Pid,
    bystander: Bystander,
    /// Whether the terminal has sent a Ctrl-C.
    interrupted: bool,
    /// Whether job control has asked the job to stop.
    suspended: bool,
    /// The last of them, whose signal is not for the program.
    waker: Option<Pid>,
}

pub fn until_exit(program: Pid, bystander: Bystander, supervisor: &Supervisor) -> Exit {
    let mut stand_in = StandIn { program, bystander, interrupted: false, suspended: false, waker: None };
    loop {
        // A signal that killed the program has arrived here by the time that its death shows.
        let state = process::peek(program).filter(|state| !matches!(state, Change::Trapped(_)));
        let state = state.or_else(|| supervisor.stop_signal(program).map(Change::Stopped));
        let pending = std::iter::from_fn(|| SignalSet::all().take());
        if pending.map(|received| stand_in.pass_on(&received)).count() > 0 {
            continue;
        }
        reap_orphans(program);
        let exit = match state {
            Some(Change::Exited(status)) => Exit::Status(status),
            Some(Change::Killed(SIGINT)) if stand_in.interrupted => Exit::Interrupted,
            Some(Change::Killed(signal)) => Exit::Killed(signal as u8),
            state => {
                if let Some(Change::Stopped(signal)) = state {
                    stand_in.stop_too(signal);
                }
                let most = supervisor.has_started().then_some(POLL);
                SignalSet::all().wait(most).inspect(|received| stand_in.pass_on(received));
                continue;
            }
        };
        process::reap(program);
        return exit;
    }
}

pub fn reap_orphans(program: Pid) {
    // A tracer reaps its own.
    let is_orphan = |zombie: &Pid| *zombie != program && procfs::tracer(zombie.leader()).is_none();
    while let Some(orphan) = process::any_zombie().filter(is_orphan) {
        process::reap(orphan);
    }
}

impl StandIn {
    fn stop_too(&mut self, signal: i32) {
        let terminal = Terminal::open().filter(|terminal| terminal.is_with(self.program));
        // A `SIGSTOP` is no matter for job control, unless a shell must take its terminal back.
        if signal == SIGSTOP && !self.suspended && terminal.is_none() {
            return;
        }
        let waker = JobState::open(self.program).and_then(|state| Waker::fork(|| state.is_stopped()));
        self.waker = waker.as_ref().ok().map(|waker| waker.0);
        signal::suffer(signal);
        // The shell knows nothing of a group that the program has made for itself.
        if let Some(terminal) = terminal.filter(|terminal| terminal.is_with(Pid::own())) {
            terminal.give_to(self.program);
        }
    }

    fn pass_on(&mut self, &Received { signal, sender }: &Received) {
        match signal {
            SIGCHLD => return,
            SIGINT => self.interrupted |= sender.is_none(),
            SIGTSTP | SIGTTIN | SIGTTOU => self.suspended = true,
            SIGCONT => self.suspended = false,
            _ => {}
        }
        let went_to_group = self.bystander.received(signal);
        let is_own =
            sender.is_some_and(|sender| sender == self.program || sender == Pid::own() || Some(sender) == self.waker);
        if !(is_own || went_to_group && process::is_in_own_group(self.program)) {
            signal::send(self.program, signal);
        }
    }
}
