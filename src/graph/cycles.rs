//! Finds the cycles of a merged graph.
//!
//! Nothing orders the threads of two runs, so only gates and read modes keep their nestings from deadlocking. A run
//! that has all edges of a cycle knew more, and its verdict stands.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use lock_graph::{Cycle, Dependency, Graph, Latency, Place, Step, ThreadId};

use super::{Hold, Merged, Site};
use crate::report::{Caveat, ClassEdge, ClassEnd, Finding, class_cycle, focus_pair, list, wording};

/// The number of all locks that have no class.
const UNKNOWN: u64 = u64::MAX;

/// The class, function and mode of each hold of a nesting, with the wanted one last. Rebuilds keep these.
type Way<'a> = Vec<(Option<usize>, &'a str, bool)>;
/// The runs that have nested locks in one way, each with a nesting that does.
type Showings = BTreeMap<usize, usize>;

/// The errors and then the notes, and what else there is to say.
pub fn judge(merged: &Merged) -> (Vec<Finding>, Vec<Caveat>) {
    let functions = Vec::from_iter(merged.sites.iter().map(Site::function));
    let mut ways = IndexMap::<Way, Showings, RandomState>::default();
    let way_of = Vec::from_iter(merged.nestings.iter().map(|nesting| {
        let holds = nesting.held.iter().chain([&nesting.wanted]);
        let way = ways.entry(holds.map(|hold| (hold.class, &*functions[hold.site], hold.shared)).collect());
        (way.index(), way.or_default()).0
    }));
    for (index, run) in merged.runs.iter().enumerate() {
        run.nestings.iter().for_each(|&nesting| _ = ways[way_of[nesting]].entry(index).or_insert(nesting));
    }

    let mut graph = Graph::new(usize::MAX >> 1);
    for ((way, _), thread) in ways.iter().zip(0..).filter(|((_, showings), _)| !showings.is_empty()) {
        let holds = Vec::from_iter(way.iter().map(|&(class, function, shared)| {
            let place = Place { address: class.map_or(UNKNOWN, |class| class as u64), kind: 0 };
            lock_graph::Hold { place, stamp: 0, shared, site: ways.hasher().hash_one((class, function)) }
        }));
        let (&wanted, held) = holds.split_last().expect("each way has a wanted lock");
        graph.add(Dependency { thread: ThreadId(thread), wanted, held, stack: &[] });
    }
    graph.settle();

    let mut verdicts = HashMap::default();
    for (index, run) in merged.runs.iter().enumerate() {
        // Each run has an error before the notes of the same classes.
        run.cycles.iter().for_each(|it| _ = verdicts.entry((index, &it.classes[..])).or_insert(it.reason.as_deref()));
    }
    let judge = Judge { merged, showings: ways.values().collect(), verdicts };
    let mut found = Vec::from_iter(graph.take_cycles().iter().map(|cycle| judge.finding(cycle)));
    found.sort_by_key(|(_, finding)| finding.extra.reason.is_some());
    let mut deadlocking = HashSet::default();
    found.retain(|(classes, finding)| match finding.extra.reason {
        None => (deadlocking.insert(classes.clone()), true).1,
        Some(_) => !deadlocking.contains(classes),
    });

    let mut remarks = Vec::new();
    for run in &merged.runs {
        for cycle in run.cycles.iter().filter(|it| it.reason.is_none() && deadlocking.insert(it.classes.clone())) {
            let (file, classes) = (list(&run.file), list(cycle.classes.iter().map(|&class| &merged.classes[class])));
            remarks
                .push(format!("the run of {file} reported a `lock_order` error of its own, among locks of {classes}"));
        }
    }
    if graph.losses().unfinished_searches > 0 {
        remarks.push("the classes are too entangled to try every cycle of three or more".into());
    }
    let remarks = remarks.into_iter().map(|message| Caveat { message, help: None });
    (found.into_iter().map(|(_, finding)| finding).collect(), remarks.collect())
}

struct Judge<'a> {
    merged: &'a Merged,
    /// By the threads that stand for their ways.
    showings: Vec<&'a Showings>,
    /// By run and classes, the reason why a cycle was only latent.
    verdicts: HashMap<(usize, &'a [usize]), Option<&'a str>>,
}

impl Judge<'_> {
    /// With its classes in order.
    fn finding(&self, Cycle { steps, latent }: &Cycle) -> (Vec<usize>, Finding) {
        let mut classes = Vec::from_iter(steps.iter().map(held_class));
        classes.sort_unstable();
        let showings = |step: &Step| self.showings[step.thread.0 as usize];
        let whole = showings(&steps[0]).keys().filter(|run| steps.iter().all(|step| showings(step).contains_key(run)));
        let verdict = |&run: &usize| (self.verdicts.get(&(run, &classes[..])).copied().unwrap_or(Some("class")), run);
        let own = whole.map(verdict).min();
        let excuse = match (own.map(|(reason, _)| reason), latent) {
            (Some(None), _) | (None, None) => None,
            (_, Some(Latency::Gate(gate))) => {
                let gate = gate.and_then(|gate| self.merged.classes.get_index(gate.place.address as usize));
                Some(wording::gate(gate.map(|class| format!("`{class}`"))))
            }
            (Some(Some("gate")), _) => Some(wording::gate(None::<&str>)),
            (Some(Some("same_thread")), _) => Some(wording::same_thread()),
            (Some(Some("ordered")), _) => Some(wording::ordered()),
            _ => Some(wording::class()),
        };
        let edge = |step: &Step| {
            let mut showings = showings(step).iter();
            let shown = showings.find(|(run, _)| own.is_none_or(|(_, own)| own == **run)).expect("it has a run");
            self.edge(held_class(step), shown)
        };
        let mut finding = class_cycle(steps.iter().map(edge).collect(), excuse);
        finding.notes.extend(own.is_none().then(|| "no single run showed this cycle".into()));
        (classes, finding)
    }

    fn edge(&self, class: usize, (&run, &nesting): (&usize, &usize)) -> ClassEdge {
        let Merged { classes, sites, nestings, runs } = self.merged;
        let (run, nesting) = (&runs[run], &nestings[nesting]);
        let held = nesting.held.iter().rfind(|hold| hold.class == Some(class)).expect("the edge leaves a hold");
        let (held_at, wanted_at) = focus_pair(sites[held.site].frames(), sites[nesting.wanted.site].frames());
        let end = |hold: &Hold, stack| {
            let class = hold.class.map(|class| classes[class].clone()).unwrap_or_default();
            ClassEnd { class, address: None, shared: hold.shared, stack }
        };
        let who = format!("in {}, a thread of {}", list(&run.file), run.program);
        let (held, wanted) = (end(held, held_at), end(&nesting.wanted, wanted_at));
        ClassEdge { who, thread: None, graph: run.file.clone(), held, wanted }
    }
}

fn held_class(step: &Step) -> usize {
    step.held.lock.place.address as usize
}
