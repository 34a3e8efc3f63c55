//! Explains `deadlock`.

use serde_json::{Map, Value, json};

use super::{NamedLock, Process, finding, list, mode};
use crate::report::finding::{Finding, Scene, Severity, Step};
use crate::report::{Stuck, ThreadRef, Want};

impl Process<'_> {
    pub(super) fn deadlock(&mut self, threads: &[Stuck]) -> Finding {
        let wanted = Vec::from_iter(threads.iter().map(|stuck| match &stuck.wanted {
            Want::Lock(lock, _) | Want::Orphan(lock) => Some(self.lock(lock)),
            Want::End | Want::Refused => None,
        }));
        let held = |place: usize| wanted[(place + threads.len() - 1) % threads.len()].as_ref();
        let locks = Vec::from_iter((0..threads.len()).filter_map(held));
        let (named, count) = (list(locks.iter().copied()), threads.len());
        let has_join = threads.iter().any(|stuck| matches!(stuck.wanted, Want::End));
        let (message, help) = match threads {
            [only] if locks.is_empty() => {
                (format!("{} has hung, waiting for itself", only.thread), "have another join it")
            }
            [only @ Stuck { wanted: Want::Orphan(_), .. }] => (
                format!(
                    "{} has hung, waiting for {named}, whose owner has ended or was left behind by a fork",
                    only.thread
                ),
                "release it before a thread ends, and hold it across each `fork` with `pthread_atfork`",
            ),
            [only] => (
                format!("{} has hung, waiting for {named}, which it holds", only.thread),
                "release it before taking it again, or make it recursive",
            ),
            _ if locks.is_empty() => {
                (format!("{count} threads have hung, each waiting for another to end"), "have one join the others")
            }
            _ => (
                format!("{count} threads have hung, waiting for each other over {named}"),
                match has_join {
                    true => "release a lock before joining a thread that needs it",
                    false => "take the locks in one order everywhere",
                },
            ),
        };
        let mut finding = finding("deadlock", Severity::Error, message);
        let names: Vec<Value> = locks.iter().map(|lock| lock.value()).collect();
        finding.bindings.extend(["x", "y"].map(String::from).into_iter().zip(names.iter().cloned()));
        (finding.extra.cycles, finding.help) = (Some(json!([names])), Some(help.into()));
        for (place, stuck) in threads.iter().enumerate() {
            let next = &threads[(place + 1) % count].thread;
            let held = held(place).filter(|_| !matches!(stuck.wanted, Want::Orphan(_)));
            finding.witness.push(self.stuck(stuck, [held, wanted[place].as_ref()], next));
        }
        finding
    }

    fn stuck(&mut self, stuck: &Stuck, [held, wanted]: [Option<&NamedLock>; 2], next: &ThreadRef) -> Scene {
        let (thread, stack) = (&stuck.thread, self.stack(&stuck.stack));
        let (wait, mut step) = match (&stuck.wanted, wanted) {
            (want, Some(lock)) => {
                let shared = matches!(want, Want::Lock(_, true));
                (format!("waits for {lock}{}", mode(shared)), lock.acquisition(thread, "waits for", shared, stack))
            }
            (other, _) => {
                let (event, label) = match other {
                    Want::End => ("join", format!("waits for {next} to end")),
                    _ => ("acquire", "waits for a mutex that the kernel has refused it as a deadlock".into()),
                };
                let (event, thread) = (event.into(), Some(thread.clone()));
                (label.clone(), Step { event, thread, args: Map::new(), label, stack, recorded: None })
            }
        };
        step.args.extend(held.map(|lock| ("holds".into(), format!("{:#x}", lock.raw.address).into())));
        let tid = thread.tid.map(|tid| format!(" (tid {})", tid.0)).unwrap_or_default();
        let holds = held.map(|lock| format!(" holds {lock} and")).unwrap_or_default();
        Scene { heading: format!("{thread}{tid}{holds} {wait}"), steps: vec![step] }
    }
}
