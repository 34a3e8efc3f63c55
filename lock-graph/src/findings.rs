//! Judges cycles, and keeps those that tell something new.

use foldhash::{HashMap, HashSet};

use crate::edges::{FROM, Node, TO};
use crate::slab::Slab;
use crate::witness::{Link, Site, Witnesses, gate};
use crate::{Cycle, Latency, Place, Step, Taken};

/// The worst that has been reported of some code.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    #[default]
    Nothing,
    Latent,
    Real,
}

#[derive(Default)]
pub struct Findings {
    pub cycles: Vec<Cycle>,
    sites: HashMap<Site, Blame>,
    pairs: HashMap<[Site; 2], Blame>,
    /// The locks of the real cycles that were reported.
    deadlocking: HashSet<Place>,
}

impl Findings {
    pub fn blame(&self, site: Site) -> Blame {
        self.sites.get(&site).copied().unwrap_or_default()
    }

    /// Judges the cycles of two locks that a new witness makes with those of the opposite edge.
    pub fn judge_pairs<'a>(
        &mut self,
        new: Link<'a>,
        opposite: impl Iterator<Item = Link<'a>>,
        witnesses: &Witnesses,
        nodes: &Slab<Node>,
    ) {
        let pair = |old: &Link| [old.site.min(new.site), old.site.max(new.site)];
        let mut unreported = Vec::new();
        for old in opposite.filter(|old| old.is_blocked_by(&new) && new.is_blocked_by(old)) {
            let blame = if old.can_wait_with(&new) { Blame::Real } else { Blame::Latent };
            if self.pairs.get(&pair(&old)).is_none_or(|&known| known < blame) {
                unreported.push((blame, old));
            }
        }
        // The real ones go first, since they make the latent ones of the same sites needless.
        unreported.sort_by_key(|&(blame, _)| std::cmp::Reverse(blame));
        for (blame, old) in unreported {
            let known = self.pairs.entry(pair(&old)).or_default();
            if *known < blame {
                *known = blame;
                self.report(&[old, new], witnesses, nodes);
            }
        }
    }

    /// Reports a cycle whose modes block.
    pub fn report(&mut self, links: &[Link], witnesses: &Witnesses, nodes: &Slab<Node>) {
        let pairs =
            || links.iter().enumerate().flat_map(|(index, one)| links[..index].iter().map(move |other| (one, other)));
        let latent = if let Some(gate) = pairs().find_map(|(one, other)| gate(one.held(), other.held())) {
            let gate = gate.node(nodes);
            // A witness that holds another lock of the cycle also makes a shorter cycle, which says it all.
            if links.len() > 2 && links.iter().any(|link| Some(link.ends[FROM]) == gate) {
                return;
            }
            // Likewise if its gate can deadlock, as a wrapper does around the locks that it is made of.
            if gate.is_some_and(|gate| self.deadlocking.contains(&nodes[gate].lock().place)) {
                return;
            }
            Some(Latency::Gate(gate.map(|gate| nodes[gate].lock())))
        } else if links.iter().map(|link| link.segment.thread).collect::<HashSet<_>>().len() < links.len() {
            Some(Latency::SameThread)
        } else {
            pairs().any(|(one, other)| one.segment.is_ordered_with(other.segment)).then_some(Latency::Ordered)
        };
        if latent.is_none() {
            self.deadlocking.extend(links.iter().map(|link| nodes[link.ends[FROM]].lock().place));
        }
        for link in links {
            let known = self.sites.entry(link.site).or_default();
            *known = (*known).max(if latent.is_some() { Blame::Latent } else { Blame::Real });
        }
        self.cycles.push(Cycle { steps: links.iter().map(|link| step(link, witnesses, nodes)).collect(), latent });
    }
}

pub fn step(link: &Link, witnesses: &Witnesses, nodes: &Slab<Node>) -> Step {
    let context = witnesses.context(link.witness);
    Step {
        thread: link.segment.thread,
        held: Taken { lock: nodes[link.ends[FROM]].lock(), shared: context.held_shared, site: context.held_site },
        wanted: Taken { lock: nodes[link.ends[TO]].lock(), shared: context.wanted_shared, site: context.wanted_site },
        stack: context.stack.to_vec(),
    }
}
