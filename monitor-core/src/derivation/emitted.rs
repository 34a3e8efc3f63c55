//! Events that have been derived, and the order in which they follow their cause.

use std::cmp::Ordering;

use language::spec::{EventId, Spec};
use language::value::Type;
use smallvec::SmallVec;

use crate::atom::{Atom, Atoms, Number};
use crate::body::World;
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
    /// Carries out the `emit`s of a rule or a transition. Returns whether all arguments have values of their types.
    #[inline]
    pub fn raise(emits: &[(EventId, Vec<Expression>)], property: usize, evaluator: &mut Evaluator<'_>) -> bool {
        let mut is_defined = true;
        for (rank, &(event, ref arguments)) in emits.iter().enumerate() {
            let arguments: Option<Arguments> = arguments.iter().map(|argument| evaluator.value(argument)).collect();
            let World { types, atoms, .. } = &*evaluator.world;
            let fits = |(&value, ty): (&Atom, &Option<Type>)| ty.is_none_or(|ty| is_of_type(value, ty, atoms));
            let arguments = arguments.filter(|all| all.iter().zip(&types[event.0]).all(fits));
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

fn is_of_type(value: Atom, ty: Type, atoms: &Atoms) -> bool {
    match (atoms.number(value), ty) {
        (None, _) if value == Atom::NULL => true,
        (None, _) => ty == if value == Atom::TRUE || value == Atom::FALSE { Type::Bool } else { Type::Text },
        (Some(Number::Integer(number)), Type::Integer(_) | Type::Pointer) => ty.wholes().contains(&number),
        (Some(_), _) => ty.is_float(),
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
