//! Puts together what the monitors of several shards have found.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use language::value::Literal;

use crate::slicer::worst;
use crate::{Binding, Verdict, Violation};

/// A finding, with what [`in_order`] needs.
#[derive(Debug)]
pub struct Placed {
    /// How many entries the log had, which is the same in every shard.
    pub(crate) end: usize,
    pub(crate) is_of_split: bool,
    pub(crate) finding: Violation,
}

/// Sorts what the shards found in one stretch of records. The result is the same however many they are.
pub fn in_order(mut findings: Vec<Placed>) -> Vec<Violation> {
    let place = |placed: &Placed| (placed.end, placed.finding.property);
    findings.sort_by(|one, other| {
        let within = || if one.is_of_split { by_slice(&one.finding, &other.finding) } else { Ordering::Equal };
        place(one).cmp(&place(other)).then_with(within)
    });
    findings.into_iter().map(|placed| placed.finding).collect()
}

/// The oldest comes first. A monitor's own order rests on the rows of its table, which differ from shard to shard.
fn by_slice(one: &Violation, other: &Violation) -> Ordering {
    let age = |it: &Violation| (it.process, it.event_index.is_none(), it.witness.first().map(|first| first.origin));
    let rank = |binding: &Binding| match &binding.value {
        Literal::Integer(number) => Ok(*number),
        other => Err(other.to_string()),
    };
    age(one).cmp(&age(other)).then_with(|| one.bindings.iter().map(rank).cmp(other.bindings.iter().map(rank)))
}

/// By property, what the [verdicts of some shards](crate::Monitor::shard_verdicts) come to.
pub fn joint_verdicts(parts: impl IntoIterator<Item = (usize, Option<Verdict>)>) -> BTreeMap<usize, Option<Verdict>> {
    let mut joint = BTreeMap::new();
    for (property, part) in parts {
        let sum = joint.entry(property).or_insert(part);
        let is_sure = sum.is_some() && part.is_some();
        *sum = worst(sum.iter().copied().chain(part)).filter(|&verdict| is_sure || verdict == Verdict::False);
    }
    joint
}
