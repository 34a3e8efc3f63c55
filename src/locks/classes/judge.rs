//! Gives the nestings of all processes their classes, and hands them to each check.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};

use agent::{Invocation, Layout};
use foldhash::HashMap;
use language::hierarchy::Hierarchy;

use super::backlog::Backlog;
use super::classed::{Classed, is_sure};
use super::hierarchy::Ranking;
use super::inversions::{Inversions, Noted};
use super::nestings::{Batch, Item};
use super::{Sighting, classify, export};
use crate::graph::Merged;
use crate::mutex::lock;
use crate::report::{Caveat, CycleEdge, Finding, Latency, Resolver, Showing, Taken, focus};

/// What a run wants of classes, beyond their inversions.
#[derive(Clone, Default)]
pub struct Settings {
    pub hierarchy: Hierarchy,
    /// Each process is added to this as it ends.
    pub graph: Option<Arc<Mutex<Merged>>>,
    /// Whether the user asked for that. If it is only drawn on a page, it adds nothing to the report.
    pub saves_graph: bool,
}

/// Work for the reporter's thread.
pub enum Task {
    Judge(Batch),
    /// Asks for the graph with the running processes in it too. None comes if there is nothing new.
    Snapshot(SyncSender<Merged>),
    /// All processes have ended.
    Conclude,
}

/// Something for the report.
pub enum Said {
    Finding(Box<Showing>, Invocation),
    Caveat(Caveat),
    Remark(Caveat),
}

pub struct Judge {
    ranking: Option<Ranking>,
    graph: Option<Arc<Mutex<Merged>>>,
    saves_graph: bool,
    /// By their serial numbers, each with the name of its program.
    processes: HashMap<u64, (String, Inversions)>,
    /// Likewise those whose locks need no names yet.
    backlogs: HashMap<u64, Backlog>,
    noted: Noted,
    /// Whether it is yet to be said that some lock has no class. That matters only if classes were asked for.
    minds_unclassed: bool,
    /// Whether anything has been judged since the last snapshot.
    has_news: bool,
}

impl Judge {
    pub fn new(Settings { hierarchy, graph, saves_graph }: Settings) -> Self {
        let ranking = (!hierarchy.levels.is_empty()).then(|| Ranking::new(hierarchy));
        let (minds_unclassed, (processes, backlogs, noted)) = (ranking.is_some() || saves_graph, Default::default());
        Self { ranking, graph, saves_graph, processes, backlogs, noted, minds_unclassed, has_news: false }
    }

    pub fn work(&mut self, task: Task, resolver: &mut Resolver) -> Vec<Said> {
        match task {
            Task::Judge(batch) => self.judge(batch, resolver),
            Task::Snapshot(answer) => {
                if let Some(graph) = self.snapshot(resolver) {
                    _ = answer.send(graph);
                }
                Vec::new()
            }
            Task::Conclude => self.ranking.iter().flat_map(Ranking::doubts).collect(),
        }
    }

    fn snapshot(&mut self, resolver: &mut Resolver) -> Option<Merged> {
        let mut graph = lock(self.graph.as_ref().filter(|_| std::mem::take(&mut self.has_news))?).clone();
        self.processes.values().for_each(|(program, process)| export::add_run(&mut graph, program, process, resolver));
        Some(graph)
    }

    fn judge(
        &mut self,
        Batch { serial, pid, program, invocation, layout, items }: Batch,
        resolver: &mut Resolver,
    ) -> Vec<Said> {
        let (mut found, mut said, mut unclassed) = (Vec::<Showing>::new(), Vec::new(), None);
        for (layout, item) in self.due(serial, &layout, items, resolver) {
            let (_, process) = self.processes.entry(serial).or_insert_with(|| (program.clone(), Inversions::default()));
            self.has_news = true;
            match item {
                Item::Nesting(raw) => match Classed::new(raw, &layout, resolver) {
                    Ok(nesting) => {
                        let held = nesting.held.iter().find(|(_, class)| !is_sure(class)).map(|(it, _)| vec![it.site]);
                        unclassed = unclassed.or(nesting.wanted.is_vague().then(|| nesting.raw.stack.clone())).or(held);
                        self.ranking.iter_mut().for_each(|ranking| ranking.judge(&nesting, resolver, &mut found));
                        process.add(nesting);
                    }
                    Err(stack) => unclassed = unclassed.or(Some(stack)),
                },
                Item::Cycle(edges, latent) => {
                    process.excuse(&classes(&edges, &layout, resolver), latent.as_ref().map(reason));
                }
                Item::Retraction(thread) => process.retract(thread),
                Item::Searched => found.extend(process.search(&mut self.noted, self.ranking.as_ref(), resolver)),
                Item::Ended => {
                    self.ranking.iter_mut().for_each(|ranking| ranking.look_through(&layout, resolver));
                    self.graph.iter().for_each(|graph| export::add_run(&mut lock(graph), &program, process, resolver));
                    if process.has_dropped && self.saves_graph {
                        let message = format!("`{program}` nests its locks in too many ways to save them all");
                        said.push(Said::Caveat(Caveat { message, help: None }));
                    }
                    self.processes.remove(&serial);
                }
            }
        }
        if let Some(stack) = unclassed.filter(|_| std::mem::take(&mut self.minds_unclassed)) {
            let stack = focus(resolver.frames(&layout, &stack));
            let place = stack.focused().map(|frame| format!(", such as one in {frame}")).unwrap_or_default();
            said.push(Said::Remark(Caveat {
                message: format!("some locks have no class of their own, and so no place in an order or graph{place}"),
                help: Some("a lock on the heap is named after its field, which takes debug information, and at times less optimisation".into()),
            }));
        }
        let found = found.into_iter().map(|it| it.map(|finding| Finding { pid: Some(pid.0.into()), ..finding }));
        let found = found.map(|it| Said::Finding(Box::new(it), invocation.clone()));
        found.chain(said).collect()
    }

    /// The items of a process that must be judged now, each with its layout.
    fn due(
        &mut self,
        serial: u64,
        layout: &Arc<Layout>,
        items: Vec<Item>,
        resolver: &mut Resolver,
    ) -> Vec<(Arc<Layout>, Item)> {
        let (mut items, mut due) = (items.into_iter(), Vec::new());
        if self.ranking.is_none() && self.graph.is_none() && !self.processes.contains_key(&serial) {
            let mut backlog = self.backlogs.remove(&serial).unwrap_or_default();
            let has_ended = matches!(items.as_slice().last(), Some(Item::Ended));
            if items.any(|item| backlog.add(layout, item, resolver)) {
                due = backlog.into_items();
            } else if !has_ended {
                self.backlogs.insert(serial, backlog);
            }
        }
        due.extend(items.map(|item| (Arc::clone(layout), item)));
        due
    }
}

/// Each lock of a cycle is wanted in one edge and held in the next, and the two may tell different classes.
fn classes(edges: &[CycleEdge], layout: &Layout, resolver: &mut Resolver) -> Vec<Vec<String>> {
    let mut class = |Taken { lock, site, .. }: &Taken, callers: &[u64]| {
        let (address, created_at, stack) = (lock.address, lock.created_at, &[&[*site], callers].concat());
        let class = classify(resolver, layout, Sighting { address, created_at, stack });
        class.filter(|class| !class.is_vague()).map(|class| class.name.clone())
    };
    let both = |(edge, next): (&CycleEdge, &CycleEdge)| {
        let wanted = class(&edge.wanted, edge.stack.get(1..).unwrap_or_default());
        wanted.into_iter().chain(class(&next.held, &[])).collect()
    };
    edges.iter().zip(edges.iter().cycle().skip(1)).map(both).collect()
}

fn reason(latency: &Latency) -> &'static str {
    match latency {
        Latency::Gate(_) => "gate",
        Latency::SameThread => "same_thread",
        Latency::Ordered => "ordered",
    }
}
