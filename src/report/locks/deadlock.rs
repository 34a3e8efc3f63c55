//! Explains `deadlock`.

use serde_json::{Map, Value, json};

use super::{NamedLock, Process, finding, list, mode};
use crate::report::Stuck;
use crate::report::finding::{Finding, Scene, Severity, Step};

impl Process<'_> {
    pub(super) fn deadlock(&mut self, threads: &[Stuck]) -> Finding {
        let wanted = Vec::from_iter(threads.iter().map(|stuck| stuck.wanted.as_ref().map(|(lock, _)| self.lock(lock))));
        let held = |place: usize| wanted[(place + threads.len() - 1) % threads.len()].as_ref();
        let locks = Vec::from_iter((0..threads.len()).filter_map(held));
        let named = list(locks.iter().copied());
        let (message, help) = match (threads, locks.len()) {
            ([only], _) => (
                format!("{} has hung, waiting for {}", only.thread, if locks.is_empty() { "itself" } else { &named }),
                "release a lock before taking it again, or make it recursive",
            ),
            (_, 0) => (
                format!("{} threads have hung, each waiting for another to end", threads.len()),
                "have one thread join the others",
            ),
            (_, count) => (
                format!("{} threads have hung, waiting for each other over {named}", threads.len()),
                match count == threads.len() {
                    true => {
                        "take them in one order everywhere; under `rvtrace -- PROGRAM` the report says where each is taken"
                    }
                    false => "release the lock before joining a thread that needs it",
                },
            ),
        };
        let mut finding = finding("deadlock", Severity::Error, message);
        let names: Vec<Value> = locks.iter().map(|lock| lock.value()).collect();
        finding.bindings.extend(["x", "y"].map(String::from).into_iter().zip(names.iter().cloned()));
        (finding.extra.cycles, finding.help) = (Some(json!([names])), Some(help.into()));
        for (place, stuck) in threads.iter().enumerate() {
            let next = &threads[(place + 1) % threads.len()];
            finding.witness.push(self.stuck(stuck, [held(place), wanted[place].as_ref()], next));
        }
        finding
    }

    fn stuck(&mut self, stuck: &Stuck, [held, wanted]: [Option<&NamedLock>; 2], next: &Stuck) -> Scene {
        let (thread, stack) = (&stuck.thread, self.stack(&stuck.stack));
        let shared = stuck.wanted.as_ref().is_some_and(|&(_, shared)| shared);
        let wait = match wanted {
            Some(lock) => format!("waits for {lock}{}", mode(shared)),
            None => format!("waits for {} to end", next.thread),
        };
        let mut step = match wanted {
            Some(lock) => lock.acquisition(thread, "waits for", shared, stack),
            None => {
                let args = Map::from_iter([("tid".into(), json!(next.thread.tid.map(|tid| tid.0)))]);
                Step {
                    event: "join".into(),
                    thread: Some(thread.clone()),
                    args,
                    label: wait.clone(),
                    stack,
                    recorded: None,
                }
            }
        };
        step.args.extend(held.map(|lock| ("holds".into(), format!("{:#x}", lock.raw.address).into())));
        let tid = thread.tid.map(|tid| format!(" (tid {})", tid.0)).unwrap_or_default();
        let holds = held.map(|lock| format!(" holds {lock} and")).unwrap_or_default();
        Scene { heading: format!("{thread}{tid}{holds} {wait}"), steps: vec![step] }
    }
}
