//! Events that have been derived, and the order in which they follow their cause.

use std::cmp::Ordering;

use language::spec::{EventId, Spec};
use smallvec::SmallVec;

use crate::atom::{Atom, Atoms};
use crate::formula::{Evaluator, Expression};
use crate::rules::intervals::Span;

pub type Arguments = SmallVec<[Atom; 4]>;

pub struct Emitted {
    pub event: EventId,
    pub arguments: Arguments,
    /// That of an interval, more exactly than its arguments have it.
    pub span: Option<Span>,
    /// How many `emit`s come before its own in their rule or transition.
    pub rank: usize,
    /// The index of the one that has emitted it.
    pub property: Option<usize>,
}

impl Emitted {
    /// Carries out the `emit`s of a rule or a transition. Returns whether all of their arguments have values.
    #[inline]
    pub fn raise(emits: &[(EventId, Vec<Expression>)], property: usize, evaluator: &mut Evaluator<'_>) -> bool {
        let mut is_defined = true;
        for (rank, &(event, ref arguments)) in emits.iter().enumerate() {
            let arguments: Option<_> = arguments.iter().map(|argument| evaluator.value(argument)).collect();
            is_defined &= arguments.is_some();
            let emitted =
                arguments.map(|arguments| Self { event, arguments, span: None, rank, property: Some(property) });
            evaluator.world.emitted.extend(emitted);
        }
        is_defined
    }

    /// Makes a set of the events that one event has caused, in an order that no declaration and no table has a part in.
    pub fn arrange(all: &mut Vec<Self>, spec: &Spec, atoms: &Atoms) {
        let name = |emitted: &Self| &spec.events[emitted.event.0].name;
        let by_values = |one: &Self, other: &Self| {
            let difference = one.arguments.iter().zip(&other.arguments).find(|(one, other)| one != other);
            difference.map_or(Ordering::Equal, |(&one, &other)| compare(one, other, atoms))
        };
        all.sort_by(|a, b| name(a).cmp(name(b)).then_with(|| by_values(a, b)).then(a.rank.cmp(&b.rank)));
        all.dedup_by(|one, other| (one.event, &one.arguments, one.span) == (other.event, &other.arguments, other.span));
        all.sort_by_key(|emitted| emitted.rank);
    }
}

/// Numbers come first, in their order, and then the rest by how they are written.
fn compare(one: Atom, other: Atom, atoms: &Atoms) -> Ordering {
    match [one, other].map(|value| atoms.number(value).filter(|number| !number.float().is_nan())) {
        [Some(one), Some(other)] => one.compare(other).unwrap_or(Ordering::Equal),
        [None, None] => {
            let [one, other] = [one, other].map(|value| atoms.literal(value).map(|literal| literal.to_string()));
            one.cmp(&other)
        }
        [one, other] => one.is_none().cmp(&other.is_none()),
    }
}
