//! The nestings of any number of runs, each kept once.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::Site;
use crate::report::{Caveat, list};

type Table<T> = indexmap::IndexSet<T, RandomState>;

/// Each part refers to those of the tables above it by their indices.
#[derive(Clone, Default)]
pub struct Merged {
    pub classes: Table<String>,
    pub sites: Table<Site>,
    pub nestings: Table<Nesting>,
    pub runs: Table<Run>,
}

/// A thread waits for a lock while it holds others.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Nesting {
    pub held: Vec<Hold>,
    pub wanted: Hold,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hold {
    /// `None` for a lock with no class, which may still be a gate.
    pub class: Option<usize>,
    pub site: usize,
    pub shared: bool,
}

/// One process, or many that did the same.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Run {
    /// The graph that it was first saved to; `None` in that graph itself.
    pub file: Option<String>,
    pub program: String,
    pub nestings: Vec<usize>,
    pub cycles: Vec<Verdict>,
    /// Whether it had too many nestings to keep them all.
    pub partial: bool,
}

/// A cycle that a run reported of single locks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Verdict {
    /// In order, each once.
    pub classes: Vec<usize>,
    /// Why it was only latent.
    pub reason: Option<String>,
}

impl Merged {
    /// For each class that is held and each other that is then wanted, the nestings that do so.
    pub fn edges(&self) -> BTreeMap<(usize, usize), Vec<&Nesting>> {
        let mut edges = BTreeMap::<_, Vec<_>>::new();
        for nesting in &self.nestings {
            let ends = nesting.held.iter().filter_map(|hold| hold.class.zip(nesting.wanted.class));
            ends.filter(|(from, to)| from != to).for_each(|ends| edges.entry(ends).or_default().push(nesting));
        }
        edges
    }

    /// How many classes and edges it has.
    pub fn size(&self) -> (usize, usize) {
        (self.classes.len(), self.edges().len())
    }

    pub fn caveats(&self) -> Vec<Caveat> {
        let partial: Table<_> =
            self.runs.iter().filter(|run| run.partial).filter_map(|run| run.file.as_ref()).collect();
        let message = format!("some nestings were left out of {}, so a cycle may be missed", list(&partial));
        Vec::from_iter((!partial.is_empty()).then_some(Caveat { message, help: None }))
    }
}

impl Run {
    /// Puts its lists in order, so that it equals any run that did the same.
    pub fn tidy(mut self) -> Self {
        self.cycles.iter_mut().for_each(|cycle| in_order(&mut cycle.classes));
        in_order(&mut self.cycles);
        in_order(&mut self.nestings);
        self
    }
}

fn in_order<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}
