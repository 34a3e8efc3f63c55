//! Checked rules: the facts that a property remembers, and what its events do with them.

use crate::formula::{Formula, Term};
use crate::pointcut::Origin;
use crate::property::{Message, PatternId, VariableId};
use crate::spec::EventId;

/// A body of `fact`s and `rule`s. Each fact starts with the binding of its slice, and so does each pattern of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// The kinds of fact.
    pub facts: Vec<Fact>,
    /// Their order means nothing.
    pub rules: Vec<Rule>,
}

/// `pending "message" fact name(parameter, …)`
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// Unique in its property.
    pub name: String,
    /// Its name in the spec.
    pub origin: Origin,
    /// The variables that stand for its values in its message.
    pub parameters: Vec<VariableId>,
    /// Whether one that is left at the end fails.
    pub is_pending: bool,
    /// What to say then.
    pub message: Option<Message>,
}

/// `rule pattern if guard do actions -> error "message"`
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The events that it takes.
    pub pattern: PatternId,
    /// The variable that has the event's time, if it reads that.
    pub time: Option<VariableId>,
    /// The facts that its guard joins. An argument that is a variable with no value yet gives it one.
    pub present: Vec<FactPattern>,
    /// Those after `not`.
    pub absent: Vec<FactPattern>,
    /// The rest of its guard, which is all of these.
    pub conditions: Vec<Formula>,
    /// What follows `remove`.
    pub removes: Vec<FactPattern>,
    /// What follows `add`. Every argument is given.
    pub adds: Vec<FactPattern>,
    /// What follows `emit`.
    pub emits: Vec<Emit>,
    /// Whether it leads to `error`.
    pub is_error: bool,
    /// What to say then.
    pub message: Option<Message>,
    /// From its pattern to the end of its actions.
    pub origin: Origin,
}

/// `name(argument, …)`, of a fact.
#[derive(Clone, Debug, PartialEq)]
pub struct FactPattern {
    /// An index into [`Rules::facts`].
    pub fact: usize,
    /// `None` matches any value.
    pub arguments: Vec<Option<Term>>,
}

/// `emit name(value, …)`
#[derive(Clone, Debug, PartialEq)]
pub struct Emit {
    /// The event.
    pub event: EventId,
    /// One for each of its parameters.
    pub arguments: Vec<Term>,
}
