//! The agent's notices in words, which mean the same without the plan and in any later version.

use std::path::PathBuf;
use std::sync::Arc;

use agent::{Notice, Pid};
use language::spec::EventId;
use symbols::Module;

use crate::report::Caveat;

/// A caveat lists at most this many processes.
const MOST_PIDS: usize = 8;

/// Something that bears on what a run can see.
#[derive(Clone, Debug)]
pub enum News {
    /// A module has probes in so many functions, and sites of these events.
    Probed { module: Arc<Module>, functions: usize, events: Vec<EventId> },
    /// Some of these events go unseen.
    Unprobed(Unprobed, Vec<EventId>),
    /// A part of the locking is not watched.
    LockCaveat(Caveat),
    /// A part of the run is not watched, which could hide a violation of any property.
    Caveat(Caveat),
    /// Something to know that takes nothing from the verdicts.
    Remark(Caveat),
}

/// A function or variable that cannot be probed.
#[derive(Clone, Debug)]
pub struct Unprobed {
    pub module: PathBuf,
    pub function: String,
    /// Why not, and what would cure it, as clauses.
    pub reason: String,
    pub cure: String,
}

impl News {
    pub fn of(notice: Notice) -> Option<Self> {
        let caveat = |message, help| Caveat { message, help: Some(help) };
        Some(match notice {
            Notice::Probed { module, functions, events } => {
                Self::Probed { module, functions: functions.iter().map(|&(_, count)| count).sum(), events }
            }
            Notice::Unprobed { module, function, reason, events } if events.is_empty() => Self::LockCaveat(caveat(
                format!("cannot probe `{function}` in `{}`: {reason}", module.display()),
                format!("no function of its block is watched in that file; {}", reason.cure()),
            )),
            Notice::Unprobed { module, function, reason, events } => {
                let (reason, cure) = (reason.to_string(), reason.cure());
                Self::Unprobed(Unprobed { module, function, reason, cure }, events)
            }
            // Without the pid, a program that runs a thousand times is told once.
            Notice::Unwatched { pid: _, program, reason, help } => {
                Self::Caveat(caveat(format!("`{}` is not watched: {reason}", program.display()), help))
            }
            Notice::Trapping { module, name, reason, others } => {
                let others = if others == 0 { String::new() } else { format!(", as do {others} more") };
                Self::Remark(caveat(
                    format!("`{name}` in `{}` needs a trap{others}: {reason}", module.display()),
                    "each trap is slow, no debugger can attach, and the program dies if rvtrace is killed; \
                     `--backend inline` goes without them"
                        .into(),
                ))
            }
            Notice::Outlived(pids) if pids.is_empty() => return None,
            Notice::Outlived(pids) => Self::Caveat(caveat(
                format!("{} outlived the program, and what follows there is not watched", processes(&pids)),
                "keep a daemon in the foreground, or have the program wait for its children".into(),
            )),
        })
    }
}

fn processes(pids: &[Pid]) -> String {
    let listed = pids.iter().take(MOST_PIDS).map(|pid| pid.0.to_string()).collect::<Vec<_>>().join(", ");
    match pids.len() {
        1 => format!("process {listed}"),
        ..=MOST_PIDS => format!("processes {listed}"),
        count => format!("processes {listed} and {} more", count - MOST_PIDS),
    }
}
