//! Explains `lock_order` and `lock_order_latent`.

use serde_json::{Value, json};

use super::{NamedLock, Process, finding, list, mode, representatives};
use crate::report::call_site::{self, CallSite};
use crate::report::finding::{Finding, Scene, Severity, Stack};
use crate::report::repeats::{fingerprint, fingerprint_of_set};
use crate::report::{CycleEdge, Latency};

struct Edge<'a> {
    raw: &'a CycleEdge,
    held: NamedLock<'a>,
    wanted: NamedLock<'a>,
    held_at: Stack,
    wanted_at: Stack,
}

impl Process<'_> {
    pub(super) fn cycle(&mut self, edges: &[CycleEdge], latent: Option<&Latency>) -> Option<Finding> {
        let edges: Vec<_> = edges.iter().map(|edge| self.edge(edge)).collect();
        let sites = fingerprint_of_set(edges.iter().map(Edge::key));
        let key = |latent: Option<&Latency>| fingerprint((sites, latent.map(reason)));
        // An error makes a later note needless, but never the other way round.
        if self.reported.contains(&key(None)) || !self.reported.insert(key(latent)) {
            return None;
        }

        let locks = list(edges.iter().map(|edge| &edge.held));
        let fault = match edges.len() {
            1 => format!("{locks} is taken again by a thread that holds it"),
            2 => format!("{locks} are taken in opposite orders"),
            _ => format!("{locks} are taken in a cycle"),
        };
        let mut finding = match latent {
            None => finding("lock_order", Severity::Error, format!("{fault}, which can deadlock")),
            Some(why) => finding("lock_order_latent", Severity::Note, format!("{fault}, but {}", self.excuse(why))),
        };
        let names: Vec<Value> = edges.iter().map(|edge| edge.held.value()).collect();
        finding.bindings.extend(["x", "y"].map(String::from).into_iter().zip(names.iter().cloned()));
        finding.extra.cycles = Some(json!([names]));
        finding.extra.reason = latent.map(reason);
        finding.help = help(&edges);

        let length = edges.len();
        let shown = representatives(edges, Edge::key);
        if shown.len() < length {
            finding.notes.push(format!("{} more steps of the cycle are at these same places", length - shown.len()));
        }
        finding.notes.extend(shown.iter().filter_map(|edge| self.origin(&edge.held)));
        finding.witness = shown.into_iter().map(Edge::into_scene).collect();
        Some(finding)
    }

    fn edge<'a>(&mut self, raw: &'a CycleEdge) -> Edge<'a> {
        let stack = if raw.stack.is_empty() { std::slice::from_ref(&raw.wanted.site) } else { &raw.stack };
        let (held_at, wanted_at) = call_site::focus_pair(
            self.resolver.frames(self.layout, &[raw.held.site]),
            self.resolver.frames(self.layout, stack),
        );
        Edge { raw, held: self.lock(&raw.held.lock), wanted: self.lock(&raw.wanted.lock), held_at, wanted_at }
    }

    fn excuse(&mut self, latency: &Latency) -> String {
        match latency {
            Latency::Gate(Some(gate)) => format!("so far only while {} is held", self.lock(gate)),
            Latency::Gate(None) => "so far only while a common lock is held".into(),
            Latency::SameThread => "so far by too few threads to deadlock".into(),
            Latency::Ordered => "so far kept apart by thread creation, a join or a barrier".into(),
        }
    }
}

impl Edge<'_> {
    fn sites(&self) -> [Option<CallSite<'_>>; 2] {
        [CallSite::of(&self.held_at), CallSite::of(&self.wanted_at)]
    }

    fn key(&self) -> u64 {
        fingerprint((self.sites(), self.held.class(), self.wanted.class()))
    }

    fn into_scene(self) -> Scene {
        let Self { raw, held, wanted, held_at, wanted_at } = self;
        let CycleEdge { thread, held: first, wanted: second, .. } = raw;
        Scene {
            heading: format!(
                "{thread} holds {held}{} and waits for {wanted}{}",
                mode(first.shared),
                mode(second.shared)
            ),
            steps: vec![
                held.acquisition(thread, "takes", first.shared, held_at),
                wanted.acquisition(thread, "then", second.shared, wanted_at),
            ],
        }
    }
}

fn reason(latency: &Latency) -> &'static str {
    match latency {
        Latency::Gate(_) => "gate",
        Latency::SameThread => "same_thread",
        Latency::Ordered => "ordered",
    }
}

fn help(edges: &[Edge]) -> Option<String> {
    let (first, others) = edges.split_first()?;
    Some(if others.is_empty() {
        "release it before taking it again".into()
    } else if others.iter().all(|edge| edge.sites() == first.sites()) {
        "one piece of code takes them in either order; have it take the lock with the lower address first".into()
    } else {
        format!("take them in one order everywhere, such as {} before {}", first.held, first.wanted)
    })
}
