//! The agent's notices in words, which mean the same without the plan and in any later version.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agent::{Notice, Pid};
use language::spec::EventId;
use probes::{Obstacle, Subject, TargetId};
use symbols::Module;

use super::Coverage;
use crate::budget::{self, Shed};
use crate::report::{Caveat, Probed};

/// A caveat lists at most this many processes.
const MOST_PIDS: usize = 8;

/// Something that bears on what a run can see.
#[derive(Clone, Debug)]
pub enum News {
    /// A module has these probes, and sites of these events.
    Probed { module: Arc<Module>, probed: Probed, events: Vec<EventId> },
    /// Some of these events go unseen.
    Unprobed(Unprobed, Vec<EventId>),
    /// A part of the locking is not watched.
    LockCaveat(Caveat),
    /// A part of the run is not watched, which could hide a violation of any property.
    Caveat(Caveat),
    /// Something to know that takes nothing from the verdicts.
    Remark(Caveat),
    /// The waits for locks, and the holds, that are longer than this are told.
    Profiled(Duration),
    /// Some probes stop here, to keep the run within `--max-overhead`.
    Shed(Shed),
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
    /// `subjects` are those of the plan's targets.
    pub fn of(notice: Notice, subjects: &[Subject], coverage: &Coverage) -> Option<Self> {
        let caveat = |message, help| Caveat { message, help: Some(help) };
        Some(match notice {
            Notice::Probed { module, functions, with_rust_locks, events } => {
                let mut probed = probed(&functions, subjects);
                probed.functions += with_rust_locks as u32;
                Self::Probed { module, probed, events }
            }
            Notice::Unprobed { module, function, reason: Obstacle::Untimed(reason), .. } => Self::Caveat(caveat(
                format!("cannot time `{function}` in `{}`: {reason}", module.display()),
                format!("no wait or hold of its block is timed in that file; {}", reason.cure()),
            )),
            Notice::Unprobed { module, function, reason, events } if events.is_empty() => Self::LockCaveat(caveat(
                format!("cannot probe `{function}` in `{}`: {reason}", module.display()),
                format!("no function of its block is watched in that file; {}", reason.cure()),
            )),
            Notice::Unprobed { module, function, reason, events } => {
                let (reason, cure) = (reason.to_string(), reason.cure());
                Self::Unprobed(Unprobed { module, function, reason, cure }, events)
            }
            // Without the pid, a program that runs a thousand times is told once.
            Notice::Unwatched { program, is_partial, reason, help } => {
                let extent = if is_partial || coverage.has_probes_in(&program) { " in full" } else { "" };
                Self::Caveat(caveat(format!("`{}` is not watched{extent}: {reason}", program.display()), help))
            }
            Notice::Unfollowed { program, reason } => Self::Remark(Caveat {
                message: format!("any program that `{}` starts may go unwatched: {reason}", program.display()),
                help: None,
            }),
            Notice::CompilerPassedOver => Self::Remark(Caveat {
                message: "Rust's compiler is not watched, which takes `--only-exe '*'`".into(),
                help: None,
            }),
            Notice::Trapping { module, name, reason, others } => {
                let others = if others == 0 { String::new() } else { format!(", as do {others} more") };
                Self::Remark(caveat(
                    format!("`{name}` in `{}` needs a trap{others}: {reason}", module.display()),
                    "each trap is slow, no debugger can attach, and the program dies if rvtrace is killed; \
                     `--backend inline` goes without them"
                        .into(),
                ))
            }
            Notice::Shed(shedding) => Self::Shed(shedding.into()),
            Notice::CostlyGuards(share) => Self::Remark(budget::costly_guards(share)),
            Notice::Outlived(pids) if pids.is_empty() => return None,
            Notice::Outlived(pids) => Self::Caveat(caveat(
                format!("{} outlived the program, and what follows there is not watched", processes(&pids)),
                "keep a daemon in the foreground, or have the program wait for its children".into(),
            )),
        })
    }

    /// What must be added to the notice of a module's probes, if those were made without its debug information.
    pub fn of_lost_declarations(notice: &Notice) -> Option<Self> {
        let Notice::Probed { module, .. } = notice else { return None };
        module.has_lost_declarations().then(|| {
            Self::Caveat(Caveat {
                message: format!(
                    "the debug information of `{}` is damaged, so its inlined calls and types are not known",
                    module.path().display()
                ),
                help: Some("rebuild it".into()),
            })
        })
    }
}

fn probed(counts: &[(TargetId, usize)], subjects: &[Subject]) -> Probed {
    let mut probed = Probed::default();
    for &(target, count) in counts {
        match subjects.get(target.0) {
            Some(Subject::SystemCall) => probed.system_calls |= count > 0,
            Some(Subject::Variable) => probed.variables += count as u32,
            _ => probed.functions += count as u32,
        }
    }
    probed
}

fn processes(pids: &[Pid]) -> String {
    let listed = pids.iter().take(MOST_PIDS).map(|pid| pid.0.to_string()).collect::<Vec<_>>().join(", ");
    match pids.len() {
        1 => format!("process {listed}"),
        ..=MOST_PIDS => format!("processes {listed}"),
        count => format!("processes {listed} and {} more", count - MOST_PIDS),
    }
}
