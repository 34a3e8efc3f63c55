//! What comes out of a monitor.

use std::fmt;

use language::property::{Semantics, Severity};
use language::reaction::Reaction;
use language::spec::EventId;
use language::value::{Literal, Type};

use crate::diagram::Trail;
use crate::{Sites, Time};

/// What is known of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It holds, whatever follows.
    True,
    /// It would hold if the trace ended here.
    PresumablyTrue,
    /// It would fail if the trace ended here.
    PresumablyFalse,
    /// It has failed.
    False,
    /// Under `semantics ltl3`, it can still go either way. Or it has time bounds, and the trace no times.
    Inconclusive,
    /// The trace has broken the property's `assuming`.
    OutOfModel,
}

/// What has become of a slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It has failed.
    #[default]
    Violated,
    /// It would have, but the record was [refused](crate::Monitor::refuse).
    Prevented,
    /// It has matched, which is no fault.
    Matched,
}

/// One way in which a trace breaks a property, or a match of a property that has `on match`.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// An index into the spec's properties.
    pub property: usize,
    /// Which of those.
    pub kind: Kind,
    /// That of the property. It is at most a warning if it was prevented or only breaks the assumption, and a note
    /// for a match.
    pub severity: Severity,
    /// What is wrong, as a clause.
    pub message: String,
    /// The index from 1 of the record that made it certain; `None` if the end of the trace or process did.
    pub event_index: Option<u64>,
    /// The origin of that record.
    pub origin: Option<u64>,
    /// The process, unless the property is checked across processes or the records had none.
    pub process: Option<i64>,
    /// The values of the quantified variables, and of a formula's outer `forall`.
    pub bindings: Vec<Binding>,
    /// The reactions that it calls for, in order. The monitor has done any `reset`, and leaves the rest to its user.
    pub reactions: Vec<Reaction>,
    /// If any is left to the user, the value of each of the property's variables that has one.
    pub values: Vec<Option<Literal>>,
    /// Whether it stands for further bindings, too many to list, which differ in the variables that it leaves out.
    pub stands_for_more: bool,
    /// A few of the events that led there, oldest first.
    pub witness: Vec<Witnessed>,
    /// What its slice remembers of its way through the automaton, if it has one and the past is known.
    pub trail: Option<Trail>,
    /// What its repeats are counted under, if the monitor [folds them](crate::Monitor::fold_repeats).
    pub sites: Option<Sites>,
}

/// The values that a query asks for, of one slice.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// An index into the spec's properties.
    pub property: usize,
    /// The process, unless the query is across processes or the records had none.
    pub process: Option<i64>,
    /// The values of the quantified variables. One that is left out stands for each value with no answer of its own.
    pub bindings: Vec<Binding>,
    /// The `let`s after `answer`. One that has no value is null.
    pub values: Vec<Binding>,
    /// Whether a blind spot has hidden events, which the values leave out.
    pub is_partial: bool,
}

/// A variable with its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The variable's name.
    pub name: String,
    /// Its type, which says how to show the value.
    pub ty: Option<Type>,
    /// Its value.
    pub value: Literal,
}

/// An event of a witness. Of one that is long past, only what the property's pattern had is known.
#[derive(Clone, Debug, PartialEq)]
pub struct Witnessed {
    /// Which event.
    pub event: EventId,
    /// That of its record; 0 for a `startup` or `shutdown` that had none.
    pub origin: u64,
    /// One for each parameter.
    pub arguments: Vec<Option<Literal>>,
    /// When it happened.
    pub time: Option<Time>,
    /// Its thread.
    pub thread: Option<i64>,
}

impl Kind {
    /// That of such a finding of a property with this one.
    pub(crate) fn severity(self, severity: Severity) -> Severity {
        match (self, severity) {
            (Self::Matched, _) => Severity::Note,
            (Self::Prevented, Severity::Error) => Severity::Warning,
            _ => severity,
        }
    }

    /// Which of some reactions such a finding calls for. A slice that has not changed has no need to start again.
    pub(crate) fn calls_for(self, reactions: &[Reaction]) -> Vec<Reaction> {
        reactions.iter().filter(|&reaction| self != Self::Prevented || *reaction != Reaction::Reset).cloned().collect()
    }
}

impl Verdict {
    /// In the terms of a property's semantics.
    pub(crate) fn under(self, semantics: Semantics) -> Self {
        match (semantics, self) {
            (Semantics::Ltl3, Self::PresumablyTrue | Self::PresumablyFalse) => Self::Inconclusive,
            (Semantics::Fltl | Semantics::Weak | Semantics::Strong, Self::PresumablyTrue) => Self::True,
            (Semantics::Fltl | Semantics::Weak | Semantics::Strong, Self::PresumablyFalse) => Self::False,
            _ => self,
        }
    }
}

/// As reports have it, such as `presumably_true`.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::True => "true",
            Self::PresumablyTrue => "presumably_true",
            Self::PresumablyFalse => "presumably_false",
            Self::False => "false",
            Self::Inconclusive => "inconclusive",
            Self::OutOfModel => "out_of_model",
        })
    }
}
