//! Explains `lock_order` and `lock_order_latent`.

use super::{NamedLock, Process, list, mode, representatives, wording};
use crate::report::call_site::{self, CallSite};
use crate::report::finding::{Scene, Stack};
use crate::report::repeats::{fingerprint, fingerprint_of_set};
use crate::report::{CycleEdge, Latency, Showing};

struct Edge<'a> {
    raw: &'a CycleEdge,
    held: NamedLock<'a>,
    wanted: NamedLock<'a>,
    held_at: Stack,
    wanted_at: Stack,
}

impl Process<'_> {
    pub(super) fn cycle(&mut self, edges: &[CycleEdge], latent: Option<&Latency>) -> Showing {
        let mut edges: Vec<_> = edges.iter().map(|edge| self.edge(edge)).collect();
        // Each lock is in two edges, and one may tell more of it than the other.
        for (index, next) in (0..edges.len()).zip((0..edges.len()).cycle().skip(1)) {
            let owner = edges[index].wanted.owner.take().or(edges[next].held.owner.take());
            (edges[index].wanted.owner, edges[next].held.owner) = (owner.clone(), owner);
        }
        let sites = fingerprint_of_set(edges.iter().map(Edge::key));
        let key = |latent: Option<&Latency>| fingerprint((sites, latent.map(std::mem::discriminant)));
        // An error makes a later note needless, but never the other way round.
        let is_first = !self.reported.contains(&key(None)) && self.reported.insert(key(latent));

        let holders: Vec<_> = edges.iter().filter(|edge| !edge.raw.is_of_queued_writer()).collect();
        let locks = list(holders.iter().map(|edge| &edge.held));
        let mut finding = wording::of_cycle(&locks, holders.len(), latent.map(|why| self.excuse(why)));
        finding.set_cycle(holders.iter().map(|edge| edge.held.value()).collect());
        finding.help = help(&holders);

        let length = edges.len();
        let shown = representatives(edges, Edge::key);
        finding.notes.extend(wording::more_steps(length - shown.len()));
        finding.notes.extend(shown.iter().filter_map(|edge| self.origin(&edge.held)));
        finding.witness = shown.into_iter().map(Edge::into_scene).collect();
        Showing { key: key(latent), is_first, finding }
    }

    fn edge<'a>(&mut self, raw: &'a CycleEdge) -> Edge<'a> {
        let layout = raw.process.as_ref().map_or(self.layout, |(_, layout)| layout);
        let mut own = Process { resolver: self.resolver, reported: self.reported, unnamed: self.unnamed, layout };
        let stack = if raw.stack.is_empty() { std::slice::from_ref(&raw.wanted.site) } else { &raw.stack };
        let [held_at, wanted_at] = [&[raw.held.site], stack].map(|stack| own.resolver.frames(layout, stack));
        let (held_at, wanted_at) = match raw.is_of_queued_writer() {
            true => (call_site::focus(held_at), call_site::focus(wanted_at)),
            false => call_site::focus_pair(held_at, wanted_at),
        };
        let (held, wanted) = (own.lock_at(&raw.held.lock, &[raw.held.site]), own.lock_at(&raw.wanted.lock, stack));
        Edge { raw, held, wanted, held_at, wanted_at }
    }

    fn excuse(&mut self, latency: &Latency) -> (&'static str, String) {
        match latency {
            Latency::Gate(gate) => wording::gate(gate.as_ref().map(|gate| self.lock(gate))),
            Latency::SameThread => wording::same_thread(),
            Latency::Ordered => wording::ordered(),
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
        let CycleEdge { thread, held: first, wanted: second, process, .. } = raw;
        let who = process.as_ref().map_or(thread.to_string(), |(pid, _)| format!("{thread} of process {}", pid.0));
        if raw.is_of_queued_writer() {
            let heading = format!("{who} waits to write {wanted}, and new readers wait behind it");
            return Scene { heading, steps: vec![wanted.acquisition(thread, "waits for", false, wanted_at)] };
        }
        Scene {
            heading: format!("{who} holds {held}{} and waits for {wanted}{}", mode(first.shared), mode(second.shared)),
            steps: vec![
                held.acquisition(thread, "takes", first.shared, held_at),
                wanted.acquisition(thread, "then", second.shared, wanted_at),
            ],
        }
    }
}

fn help(edges: &[&Edge]) -> Option<String> {
    let (first, others) = edges.split_first()?;
    Some(if others.is_empty() {
        "release it before reading it again, since a writer that comes in between goes first".into()
    } else if others.iter().all(|edge| edge.sites() == first.sites()) {
        let key = if first.held.raw.whereabouts.is_some() { "name or offset" } else { "address" };
        wording::either_order(key)
    } else {
        wording::one_order(&first.held, &first.wanted)
    })
}
