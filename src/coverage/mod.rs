//! Keeps track of what a run can see, and words what it cannot.

mod unmatched;

use std::collections::BTreeMap;

use agent::{Notice, Pid};
use language::spec::Spec;
use probes::Plan;
use probes::inline::Obstacle;

use crate::report::{Caveat, Watched};
use unmatched::Unmatched;

/// A caveat lists at most this many processes.
const MOST_PIDS: usize = 8;

/// Where the probes of a run are, and where they are not.
pub struct Coverage {
    /// How many functions were probed, by the module's name.
    watched: BTreeMap<String, usize>,
    unmatched: Unmatched,
    has_caveat: bool,
}

impl Coverage {
    pub fn new(spec: &Spec, plan: &Plan) -> Self {
        Self { watched: BTreeMap::new(), unmatched: Unmatched::new(spec, plan), has_caveat: false }
    }

    /// What must be said of a notice at once, if anything.
    pub fn notice(&mut self, notice: Notice) -> Option<Caveat> {
        let (message, help) = match notice {
            Notice::Probed { module, functions, .. } => {
                let probed = functions.iter().map(|&(_, count)| count).sum();
                if probed > 0 {
                    self.watched.insert(module.name().into(), probed);
                }
                self.unmatched.searched(module, functions.iter().map(|&(target, _)| target));
                return None;
            }
            Notice::Unprobed { module, function, reason, .. } => (
                format!("cannot probe `{function}` in `{}`: {reason}", module.display()),
                format!("no function of its block is watched in that file; {}", cure(reason)),
            ),
            // Without the pid, a program that runs a thousand times is told once.
            Notice::Unwatched { pid: _, program, reason, help } => {
                (format!("`{}` is not watched: {reason}", program.display()), help)
            }
            Notice::Trapping { .. } => return None,
            Notice::Outlived(pids) if pids.is_empty() => return None,
            Notice::Outlived(pids) => (
                format!("{} outlived the program, and what follows there is not watched", processes(&pids)),
                "keep a daemon in the foreground, or have the program wait for its children".into(),
            ),
        };
        self.has_caveat = true;
        Some(Caveat { message, help: Some(help) })
    }

    /// What can be said only at the end, since any library may yet be loaded until then.
    pub fn last_caveats(&self) -> Vec<Caveat> {
        let mut caveats = self.unmatched.caveats();
        if self.watched.is_empty() && caveats.is_empty() && !self.has_caveat {
            caveats.push(Caveat {
                message: "the program has none of the functions that the specs name".into(),
                help: Some("describe its locks in a `lock` block, and pass that file with --spec".into()),
            });
        }
        caveats
    }

    /// The modules that have probes, those with most first.
    pub fn watched(&self) -> Vec<Watched> {
        let mut watched: Vec<_> =
            self.watched.iter().map(|(module, &functions)| Watched { module: module.clone(), functions }).collect();
        watched.sort_by_key(|watched| std::cmp::Reverse(watched.functions));
        watched
    }
}

fn cure(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Cloned | Obstacle::Inlined => "mark it `__attribute__((noipa))`, or `noinline` for clang",
        Obstacle::Unpaired => "correct the name, or give each half the prefix of its own module",
        _ => "name a caller or callee of it in the spec",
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
