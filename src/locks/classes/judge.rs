//! Gives the nestings of all processes their classes, and hands them to each check.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use agent::Layout;
use foldhash::{HashMap, HashSet};
use language::hierarchy::Hierarchy;

use super::hierarchy::Ranking;
use super::inversions::{Inversions, Pairs};
use super::nestings::{Batch, Hold, Item, Nesting};
use super::{Class, Sighting, classify};
use crate::report::{Caveat, ClassEdge, CycleEdge, Finding, Resolver, Taken, focus_pair};

/// Work for the reporter's thread.
pub enum Task {
    Enforce(Hierarchy),
    Judge(Batch),
    Classify {
        layout: Arc<Layout>,
        address: u64,
        created_at: Option<u64>,
        stack: Vec<u64>,
        answer: Sender<Option<Arc<Class>>>,
    },
    /// All processes have ended.
    Conclude,
}

/// Something for the report.
pub enum Said {
    Finding(Box<Finding>),
    Caveat(Caveat),
    Remark(Caveat),
}

/// A nesting with the classes of its locks.
pub struct Classed {
    pub raw: Nesting,
    pub layout: Arc<Layout>,
    /// The newest hold of each class.
    pub held: Vec<(Hold, Option<Arc<Class>>)>,
    pub wanted: Arc<Class>,
}

#[derive(Default)]
pub struct Judge {
    ranking: Option<Ranking>,
    /// By their serial numbers.
    processes: HashMap<u64, Inversions>,
    /// The sets of classes whose inversion has been noted.
    noted: HashSet<Vec<String>>,
}

impl Judge {
    pub fn work(&mut self, task: Task, resolver: &mut Resolver) -> Vec<Said> {
        let mut said = Vec::new();
        match task {
            Task::Enforce(hierarchy) => self.ranking = Some(Ranking::new(hierarchy)),
            Task::Judge(batch) => self.judge(batch, resolver, &mut said),
            Task::Classify { layout, address, created_at, stack, answer } => {
                _ = answer.send(classify(resolver, &layout, Sighting { address, created_at, stack: &stack }));
            }
            Task::Conclude => said.extend(self.ranking.iter().flat_map(Ranking::doubts)),
        }
        said
    }

    fn judge(
        &mut self,
        Batch { serial, pid, program: _, layout, items }: Batch,
        resolver: &mut Resolver,
        said: &mut Vec<Said>,
    ) {
        let mut found = Vec::new();
        for item in items {
            let process = self.processes.entry(serial).or_default();
            match item {
                Item::Nesting(raw) => {
                    let Some(nesting) = Classed::new(raw, &layout, resolver) else { continue };
                    self.ranking.iter_mut().for_each(|ranking| ranking.judge(&nesting, resolver, &mut found));
                    process.add(nesting);
                }
                Item::Cycle(edges, _) => process.excuse(pairs(&edges, &layout, resolver)),
                Item::Retraction(thread) => process.retract(thread),
                Item::Searched => found.extend(process.search(&mut self.noted, self.ranking.as_ref(), resolver)),
                Item::Ended => {
                    self.ranking.iter_mut().for_each(|ranking| ranking.look_through(&layout, resolver));
                    self.processes.remove(&serial);
                }
            }
        }
        said.extend(found.into_iter().map(|it| Said::Finding(Box::new(Finding { pid: Some(pid.0.into()), ..it }))));
    }
}

impl Classed {
    /// `None` if the lock that is wanted has no class.
    fn new(raw: Nesting, layout: &Arc<Layout>, resolver: &mut Resolver) -> Option<Self> {
        let wanted = classify(resolver, layout, raw.wanted.at(&raw.stack))?;
        let classes = Vec::from_iter(raw.held.iter().map(|hold| classify(resolver, layout, hold.at(&[hold.site]))));
        let mut seen = HashSet::default();
        let newest = raw.held.iter().zip(&classes).rev();
        let newest = newest.filter(|(hold, class)| seen.insert((class.as_ref().map(|it| &it.name), hold.shared)));
        let mut held = Vec::from_iter(newest.map(|(hold, class)| (*hold, class.clone())));
        held.reverse();
        Some(Self { raw, layout: Arc::clone(layout), held, wanted })
    }

    /// The edge that leaves one of its holds.
    pub fn edge(&self, (hold, class): (&Hold, &Class), resolver: &mut Resolver) -> ClassEdge {
        let Nesting { thread, wanted, stack, .. } = &self.raw;
        let frames = [&[hold.site], &stack[..]].map(|stack| resolver.frames(&self.layout, stack));
        let [held_at, wanted_at] = frames;
        let (held_at, wanted_at) = focus_pair(held_at, wanted_at);
        let end = |hold: &Hold, class: &Class, stack| crate::report::ClassEnd {
            class: class.name.clone(),
            address: Some(hold.address),
            shared: hold.shared,
            stack,
        };
        let (held, wanted) = (end(hold, class, held_at), end(wanted, &self.wanted, wanted_at));
        ClassEdge { who: thread.to_string(), thread: Some(thread.clone()), held, wanted }
    }
}

fn pairs(edges: &[CycleEdge], layout: &Layout, resolver: &mut Resolver) -> Pairs {
    let mut class = |Taken { lock, site, .. }: &Taken, stack: &[u64]| {
        let stack = if stack.is_empty() { &[*site] } else { stack };
        Some(
            classify(resolver, layout, Sighting { address: lock.address, created_at: lock.created_at, stack })?
                .name
                .clone(),
        )
    };
    // Each lock is wanted with a whole stack, which may tell more than the site at which it is held.
    let wanted = Vec::from_iter(edges.iter().map(|edge| class(&edge.wanted, &edge.stack)));
    let before = wanted.iter().cycle().skip(edges.len().saturating_sub(1));
    let held = edges.iter().zip(before).map(|(edge, before)| [class(&edge.held, &[]), before.clone()]);
    let pairs = held.zip(&wanted).flat_map(|(held, wanted)| held.map(|held| Some([held?, wanted.clone()?])));
    pairs.flatten().collect()
}
