//! Whoever started rvtrace takes it for the program, so it passes signals on and stops when the program does.

use libc::{SIGCHLD, SIGCONT, SIGINT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};

use crate::sys::child::Bystander;
use crate::sys::process::{self, Change};
use crate::sys::signal::{self, Received, SignalSet};
use crate::{Exit, Pid};

struct StandIn {
    program: Pid,
    bystander: Bystander,
    /// Whether the terminal has sent a Ctrl-C.
    interrupted: bool,
    /// Whether job control has asked the job to stop.
    suspended: bool,
}

pub fn until_exit(program: Pid, bystander: Bystander) -> Exit {
    let mut stand_in = StandIn { program, bystander, interrupted: false, suspended: false };
    loop {
        // A signal that killed the program has arrived here by the time that its death shows.
        let state = process::peek(program);
        let pending = std::iter::from_fn(|| SignalSet::all().take());
        if pending.map(|received| stand_in.pass_on(&received)).count() > 0 {
            continue;
        }
        while let Some(orphan) = process::any_zombie().filter(|&zombie| zombie != program) {
            process::reap(orphan);
        }
        let exit = match state {
            Some(Change::Exited(status)) => Exit::Status(status),
            Some(Change::Killed(SIGINT)) if stand_in.interrupted => Exit::Interrupted,
            Some(Change::Killed(signal)) => Exit::Killed(signal as u8),
            state => {
                // Whoever sends the program a `SIGSTOP` will continue only the program.
                if let Some(Change::Stopped(signal)) = state
                    && (signal != SIGSTOP || stand_in.suspended)
                {
                    signal::suffer(signal);
                }
                SignalSet::all().wait().inspect(|received| stand_in.pass_on(received));
                continue;
            }
        };
        process::reap(program);
        return exit;
    }
}

impl StandIn {
    fn pass_on(&mut self, &Received { signal, sender }: &Received) {
        match signal {
            SIGCHLD => return,
            SIGINT => self.interrupted |= sender.is_none(),
            SIGTSTP | SIGTTIN | SIGTTOU => self.suspended = true,
            SIGCONT => self.suspended = false,
            _ => {}
        }
        let went_to_group = self.bystander.received(signal);
        let is_own = sender.is_some_and(|sender| sender == self.program || sender == Pid::own());
        if !(is_own || went_to_group && process::is_in_own_group(self.program)) {
            signal::send(self.program, signal);
        }
    }
}
