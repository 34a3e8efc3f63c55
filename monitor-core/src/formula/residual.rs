//! What a formula with data or time bounds still asks of the future.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use language::property::VariableId;

use super::nodes::NodeId;
use crate::Time;
use crate::atom::Atom;
use crate::shedding::sorted;

/// Stands for infinitely many in a count.
pub const INFINITE: u64 = u64::MAX - 1;

/// The values of its variables are those of the [`Cases`] around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Residual {
    Known(bool),
    Waiting(Waiting),
    /// All of them, or else any of them. Sorted.
    Junction(bool, Vec<Residual>),
    Cases(Box<Cases>),
}

/// Says that a node holds, or does not, at the next event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Waiting {
    pub node: NodeId,
    pub is_negated: bool,
    /// Whether it is false if there is no next event.
    pub is_strong: bool,
    pub stage: Stage,
}

/// How far a node has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Start,
    /// Its time bounds count from then, and the lower one is yet to pass.
    Since(Time),
    /// It has until then.
    Due(Time),
    /// The state of its pattern.
    Matching(usize),
}

/// A quantifier whose body is still open for some values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cases {
    pub variable: VariableId,
    pub rule: Rule,
    pub open: BTreeMap<Atom, Residual>,
    /// The values that are done with, for as long as the others could still turn out to be one of them.
    pub closed: BTreeSet<Atom>,
    pub others: Residual,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// The body holds for all values, or else for any.
    Junction(bool),
    /// The number of values for which it holds is, or else is not, from `least` and below `beyond`.
    Count { so_far: u64, least: u64, beyond: u64, is_wanted: bool },
}

/// `closed` is left out, since it may be large and changes little.
impl Hash for Cases {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.variable, &self.rule, &self.open, &self.others).hash(hasher);
    }
}

impl Residual {
    /// What it has on the heap.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Known(_) | Self::Waiting(_) => 0,
            Self::Junction(_, parts) => size_of_val(&parts[..]) + parts.iter().map(Self::bytes).sum::<usize>(),
            Self::Cases(cases) => {
                let parts: usize = cases.open.values().chain([&cases.others]).map(Self::bytes).sum();
                size_of::<Cases>()
                    + sorted::<(Atom, Self)>(cases.open.len())
                    + sorted::<Atom>(cases.closed.len())
                    + parts
            }
        }
    }

    pub fn next(node: NodeId, stage: Stage, is_strong: bool) -> Self {
        Self::Waiting(Waiting { node, stage, is_negated: false, is_strong })
    }

    pub fn junction(all: bool, parts: Vec<Self>) -> Self {
        let mut flat = Vec::with_capacity(parts.len());
        for part in parts {
            match part {
                Self::Known(truth) if truth == all => {}
                Self::Known(_) => return part,
                Self::Junction(inner, parts) if inner == all => flat.extend(parts),
                _ => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup_by(|later, earlier| match (&*later, &mut *earlier) {
            // Of two that differ only in their deadline, the earlier implies the later.
            (&Self::Waiting(later @ Waiting { stage: Stage::Due(_), .. }), Self::Waiting(earlier))
                if matches!(earlier.stage, Stage::Due(_)) && Waiting { stage: later.stage, ..*earlier } == later =>
            {
                if all == later.is_negated {
                    *earlier = later;
                }
                true
            }
            (later, earlier) => later == earlier,
        });
        // In `a or (a and b)` the inner `a` is as good as false. Without this, nested `until`s grow at every event.
        let (nested, plain): (Vec<_>, Vec<_>) = flat.iter().partition(|part| matches!(part, Self::Junction(..)));
        if nested.iter().any(|part| part.has_any(&plain)) {
            let simpler = nested.into_iter().map(|part| part.supposing(&plain, all));
            return Self::junction(all, simpler.chain(plain.iter().map(|&part| part.clone())).collect());
        }
        if flat.len() > 1 { Self::Junction(all, flat) } else { flat.pop().unwrap_or(Self::Known(all)) }
    }

    fn has_any(&self, sorted: &[&Self]) -> bool {
        match self {
            Self::Junction(_, parts) => parts.iter().any(|part| part.has_any(sorted)),
            _ => sorted.binary_search(&self).is_ok(),
        }
    }

    fn supposing(&self, sorted: &[&Self], truth: bool) -> Self {
        match self {
            Self::Junction(all, parts) => {
                Self::junction(*all, parts.iter().map(|part| part.supposing(sorted, truth)).collect())
            }
            _ if self.has_any(sorted) => Self::Known(truth),
            _ => self.clone(),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Known(truth) => Self::Known(!truth),
            Self::Waiting(own) => {
                Self::Waiting(Waiting { is_negated: !own.is_negated, is_strong: !own.is_strong, ..own })
            }
            Self::Junction(all, parts) => Self::junction(!all, parts.into_iter().map(Self::negated).collect()),
            Self::Cases(mut cases) => {
                match &mut cases.rule {
                    Rule::Count { is_wanted, .. } => *is_wanted ^= true,
                    Rule::Junction(all) => {
                        *all ^= true;
                        for case in cases.open.values_mut().chain([&mut cases.others]) {
                            *case = std::mem::replace(case, Self::Known(true)).negated();
                        }
                    }
                }
                Self::Cases(cases)
            }
        }
    }

    /// Whether it holds if there is no next event.
    pub fn holds_at_end(&self) -> bool {
        match self {
            Self::Known(truth) => *truth,
            Self::Waiting(waiting) => !waiting.is_strong,
            Self::Junction(all, parts) => parts.iter().all(|part| part.holds_at_end() == *all) == *all,
            Self::Cases(cases) => {
                let (open, others) = (cases.open.values().map(Self::holds_at_end), cases.others.holds_at_end());
                match cases.rule {
                    Rule::Junction(all) => open.chain([others]).all(|truth| truth == all) == all,
                    Rule::Count { so_far, least, beyond, is_wanted } => {
                        let count = if others { INFINITE } else { so_far + open.filter(|&truth| truth).count() as u64 };
                        (least..beyond).contains(&count) == is_wanted
                    }
                }
            }
        }
    }

    /// Visits it and everything in it.
    pub fn visit(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match self {
            Self::Known(_) | Self::Waiting(_) => {}
            Self::Junction(_, parts) => parts.iter().for_each(|part| part.visit(visit)),
            Self::Cases(cases) => cases.open.values().chain([&cases.others]).for_each(|case| case.visit(visit)),
        }
    }
}

impl Cases {
    /// Takes in what is left of the body for one value. Returns the result, if that decides it.
    pub fn note(&mut self, value: Atom, case: Residual) -> Option<bool> {
        match (&case, &mut self.rule) {
            (&Residual::Known(truth), &mut Rule::Junction(all)) if truth != all => return Some(truth),
            _ if case == self.others => {}
            (&Residual::Known(truth), rule) => {
                if let Rule::Count { so_far, .. } = rule {
                    *so_far += u64::from(truth);
                }
                self.closed.insert(value);
            }
            _ => _ = self.open.insert(value, case),
        }
        None
    }

    pub fn simplified(mut self: Box<Self>) -> Residual {
        let others = if let Residual::Known(truth) = self.others { Some(truth) } else { None };
        if others.is_some() {
            self.closed.clear();
        }
        let result = match self.rule {
            Rule::Junction(all) => others.filter(|&truth| truth != all || self.open.is_empty()),
            Rule::Count { so_far, least, beyond, is_wanted } => {
                let possible: Range<u64> = match others {
                    Some(true) => INFINITE..INFINITE + 1,
                    Some(false) => so_far..so_far + self.open.len() as u64 + 1,
                    None => so_far..INFINITE + 1,
                };
                let is_inside = least <= possible.start && possible.end <= beyond;
                (is_inside || least.max(possible.start) >= beyond.min(possible.end)).then_some(is_inside == is_wanted)
            }
        };
        result.map_or(Residual::Cases(self), Residual::Known)
    }
}
