//! Checked intervals: derived events that have a beginning and an end.

use crate::formula::{Formula, Term};
use crate::property::{PatternId, Property, VariableId};
use crate::spec::EventId;

/// The parameters that every interval has after its own.
pub const ENDS: [&str; 2] = ["begin", "end"];

/// `interval name(parameter, …) = A relation B if guard let x = e`
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The event that it makes.
    pub event: EventId,
    /// Its name, variables and patterns, as those of a property with no rules.
    pub frame: Property,
    /// `A`
    pub left: PatternId,
    /// `B`, and how it must lie.
    pub right: Option<(Link, PatternId)>,
    /// The variables of its own parameters.
    pub parameters: Vec<VariableId>,
    /// Those of `begin` and `end`, where it reads them.
    pub ends: [Option<VariableId>; 2],
    /// In order.
    pub lets: Vec<(VariableId, Term)>,
    /// The greatest length that its guard allows, in nanoseconds, or `i64::MAX`.
    pub longest: i64,
    /// The rest of its guard, which is all of these.
    pub conditions: Vec<Formula>,
}

/// What `B` is to `A`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// `A relation B`
    With(Relation),
    /// `A unless …`: there is no `B` with `B relation A`. `after` is `before`, `follow` is `meet`, and `contain` is `during`.
    Unless(Relation),
}

/// How two spans lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the words of those names")]
pub enum Relation {
    Before,
    Meet,
    During,
    Coincide,
    Start,
    Finish,
    Overlap,
    Slice,
    Also,
}

impl Link {
    /// Each that is one word.
    pub(crate) const INCLUSIVE: [(&str, Self); 9] = [
        ("before", Self::With(Relation::Before)),
        ("meet", Self::With(Relation::Meet)),
        ("during", Self::With(Relation::During)),
        ("coincide", Self::With(Relation::Coincide)),
        ("start", Self::With(Relation::Start)),
        ("finish", Self::With(Relation::Finish)),
        ("overlap", Self::With(Relation::Overlap)),
        ("slice", Self::With(Relation::Slice)),
        ("also", Self::With(Relation::Also)),
    ];
    /// Each that follows `unless`.
    pub(crate) const EXCLUSIVE: [(&str, Self); 3] = [
        ("after", Self::Unless(Relation::Before)),
        ("follow", Self::Unless(Relation::Meet)),
        ("contain", Self::Unless(Relation::During)),
    ];
}
