//! Finds what is certain of a slice's path through a diagram.
//!
//! A trail is a row of legs. The states that can lie between two are those that fit both all before and all after.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::WrittenTrail;
use super::moves::{Move, Moves, Silence};

type States = BTreeSet<usize>;

/// What a slice has certainly done since it last started afresh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    /// In order. `None` stands where it may have made moves that are not known.
    pub strides: Vec<Option<Stride>>,
    /// The state in which it failed, if that is known.
    pub end: Option<usize>,
    /// Whether it failed with no event of its own, as by ending there.
    pub has_ended: bool,
}

/// One move of a [`Path`], with indices into its diagram.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stride {
    /// The state that it leaves.
    pub from: usize,
    /// The state that it enters; `None` if a machine fails there without a transition.
    pub to: Option<usize>,
    /// `None` for that, and for a move that stays in a state with no edge to itself.
    pub edge: Option<usize>,
    /// What its event matched, if that is known.
    pub pattern: Option<String>,
}

enum Leg<'a> {
    /// One of these moves.
    One(Vec<&'a Move>),
    /// Any number of them.
    Many(Vec<&'a Move>),
}

impl Moves {
    /// `None` if the trail does not fit the diagram, as when the spec has changed since.
    pub fn path(&self, trail: &WrittenTrail) -> Option<Path> {
        let those = |is_wanted: &dyn Fn(&Move) -> bool| Vec::from_iter(self.all.iter().filter(|own| is_wanted(own)));
        let silent = |when| Leg::Many(those(&|own| own.silence == Some(when)));
        let mut legs = vec![silent(Silence::AtStart), silent(Silence::Always)];
        for change in &trail.changes {
            let leg = change.as_ref().map(|pattern| Leg::One(those(&|own| own.pattern == *pattern)));
            legs.extend([leg.unwrap_or_else(|| Leg::Many(those(&|_| true))), silent(Silence::Always)]);
        }
        let is_named = |state: usize| trail.state.as_ref().is_none_or(|name| *name == self.states[state].0);
        let is_last =
            |own: &Move| if trail.is_doomed { own.to.is_some_and(is_named) } else { own.fails && is_named(own.from) };
        let last = trail.last.as_ref().map(|pattern| those(&|own| own.pattern == *pattern && is_last(own)));
        let ends = match &last {
            Some(last) => last.iter().map(|own| own.from).collect(),
            None => {
                legs.push(silent(Silence::AtEnd));
                (0..self.states.len()).filter(|&state| self.states[state].1 && is_named(state)).collect()
            }
        };
        let mut between = between(&legs, ends)?;
        // Of what it has inherited, only the state that came of it is its own.
        if let inherited @ 1.. = trail.inherited.min(trail.changes.len()) {
            legs.splice(..2 + 2 * inherited, [Leg::Many(those(&|_| true))]);
            between.drain(1..2 + 2 * inherited);
        }

        let mut strides = Vec::new();
        for (leg, ends) in legs.iter().zip(between.windows(2)) {
            match leg {
                Leg::One(moves) => {
                    strides.push(only(moves.iter().copied().filter(|own| joins(own, &ends[0], &ends[1]))))
                }
                Leg::Many(moves) => strides.extend(unavoidable(moves, &ends[0], &ends[1])),
            }
        }
        let mut ends = between.pop()?;
        if let Some(mut last) = last {
            last.retain(|own| ends.contains(&own.from));
            ends = last.iter().map(|own| own.to.unwrap_or(own.from)).collect();
            strides.push(only(last.into_iter()));
        }
        strides.dedup_by(|later, earlier| later.is_none() && earlier.is_none());
        Some(Path { strides, end: ends.first().copied().filter(|_| ends.len() == 1), has_ended: trail.last.is_none() })
    }
}

/// The states in which a slice can be before each leg, and after the last.
fn between(legs: &[Leg<'_>], ends: States) -> Option<Vec<States>> {
    let mut between = vec![States::from([0])];
    for (index, leg) in legs.iter().enumerate() {
        between.push(leg.follow(&between[index], false));
    }
    between[legs.len()].retain(|state| ends.contains(state));
    for (index, leg) in legs.iter().enumerate().rev() {
        between[index] = &between[index] & &leg.follow(&between[index + 1], true);
    }
    Some(between).filter(|between| !between[0].is_empty())
}

impl Leg<'_> {
    fn follow(&self, states: &States, is_backwards: bool) -> States {
        match self {
            Self::One(moves) => {
                arrows(moves, is_backwards).filter(|it| states.contains(&it.0)).map(|it| it.1).collect()
            }
            Self::Many(moves) => reach(moves, states, is_backwards).into_iter().collect(),
        }
    }
}

fn arrows(moves: &[&Move], is_backwards: bool) -> impl Iterator<Item = (usize, usize)> {
    moves.iter().filter_map(move |own| own.to.map(|to| if is_backwards { (to, own.from) } else { (own.from, to) }))
}

/// Nearest first.
fn reach(moves: &[&Move], starts: &States, is_backwards: bool) -> IndexSet<usize> {
    let (mut reached, mut visited) = (IndexSet::from_iter(starts.iter().copied()), 0);
    while let Some(&state) = reached.get_index(visited) {
        reached.extend(arrows(moves, is_backwards).filter(|it| it.0 == state).map(|it| it.1));
        visited += 1;
    }
    reached
}

fn joins(own: &Move, from: &States, to: &States) -> bool {
    from.contains(&own.from) && own.to.is_some_and(|state| to.contains(&state))
}

/// The stride of some moves, if they all go the same way.
fn only<'a>(mut moves: impl Iterator<Item = &'a Move> + Clone) -> Option<Stride> {
    let &Move { from, to, edge, ref pattern, .. } = moves.next()?;
    let pattern = moves.clone().all(|other| other.pattern == *pattern).then(|| pattern.clone());
    moves.all(|other| (other.from, other.to, other.edge) == (from, to, edge)).then_some(Stride {
        from,
        to,
        edge,
        pattern,
    })
}

/// The strides that every way between two sets of states has, and gaps around them if there is more than one way.
fn unavoidable(moves: &[&Move], starts: &States, ends: &States) -> Vec<Option<Stride>> {
    let (ahead, behind) = (reach(moves, starts, false), reach(moves, ends, true));
    let is_on_a_way = |own: &&Move| own.to.is_some_and(|to| to != own.from && behind.contains(&to));
    let mut possible = Vec::from_iter(moves.iter().copied().filter(is_on_a_way).filter(|it| ahead.contains(&it.from)));
    possible.sort_by_key(|own| ahead.get_index_of(&own.from));
    let edges = IndexSet::<_>::from_iter(possible.iter().map(|own| (own.from, own.to, own.edge)));
    let certain = Vec::from_iter(edges.iter().filter_map(|&edge| {
        let (own, others): (Vec<_>, Vec<_>) = possible.iter().partition(|own| (own.from, own.to, own.edge) == edge);
        only(own.into_iter()).filter(|_| !reach(&others, starts, false).iter().any(|state| ends.contains(state)))
    }));
    let gap = (certain.len() < edges.len()).then_some(None);
    let strides = certain.into_iter().flat_map(|stride| [Some(stride)].into_iter().chain(gap.clone()));
    gap.clone().into_iter().chain(strides).collect()
}
