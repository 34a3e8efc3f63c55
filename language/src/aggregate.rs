//! Checked `let`s, and the aggregates in them.

use crate::formula::{Formula, Interval, Term};
use crate::property::{Body, PatternId, Property, Role, VariableId};

/// A value that follows from the events of a slice: a `let`, or an aggregate inside one.
#[derive(Clone, Debug, PartialEq)]
pub struct Let {
    /// Where its value goes. That is `null` while it has none.
    pub variable: VariableId,
    /// The variables that it reads. Those that are `let`s or aggregates come before it.
    pub inputs: Vec<VariableId>,
    /// How to work it out.
    pub value: Derived,
}

/// How a [`Let`] is worked out.
#[derive(Clone, Debug, PartialEq)]
pub enum Derived {
    /// From earlier ones.
    Term(Term),
    /// From events.
    Aggregate(Aggregate),
}

/// `sum[from, to](sample . source or source)`
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    /// What it makes of its samples.
    pub statistic: Statistic,
    /// How old a sample must be, and may be.
    pub window: Interval,
    /// What an event contributes, if that is a number. For a `count` it is 1.
    pub sample: Term,
    /// An event contributes once, by the first of these that it meets.
    pub sources: Vec<Source>,
}

/// What an aggregate makes of its samples. With none, only `count` and `sum` have a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Statistic {
    Count,
    Sum,
    Min,
    Max,
    Mean,
}

/// `pattern and condition`
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// It has `_` in the places of `binds`, so that it is the same as a body's pattern for those events.
    pub pattern: PatternId,
    /// By position, the arguments that go into variables.
    pub binds: Vec<(usize, VariableId)>,
    /// As a guard.
    pub condition: Option<Formula>,
}

/// How far a property's aggregates concern its body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tallied {
    /// The `let`s and aggregates that a guard, an action, a formula or a query reads, directly or through others.
    pub judged: Vec<VariableId>,
    /// The patterns whose events are tallied, but are no steps of the body.
    pub stepless: Vec<PatternId>,
    /// Those of them that serve only messages. They give no value to a variable that another pattern has.
    pub shown: Vec<PatternId>,
}

impl Statistic {
    pub(crate) fn named(word: &str) -> Option<Self> {
        Some(match word {
            "count" => Self::Count,
            "sum" => Self::Sum,
            "min" => Self::Min,
            "max" => Self::Max,
            "mean" => Self::Mean,
            _ => return None,
        })
    }
}

impl Let {
    /// [`Interval::ANY`] if it has none of its own.
    pub fn window(&self) -> Interval {
        if let Derived::Aggregate(aggregate) = &self.value { aggregate.window } else { Interval::ANY }
    }
}

impl Property {
    /// Whether it has `answer` for a body. It then asserts `always true`, and all its quantifiers are `for each`.
    pub fn is_query(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Whether an aggregate of it has a time window.
    pub fn has_window(&self) -> bool {
        self.lets.iter().any(|own| own.window() != Interval::ANY)
    }

    /// The `F` of its `assert always F`, if that reads a `let` or is a query's. It is about the present event alone.
    pub fn invariant(&self) -> Option<&Formula> {
        let Body::Assert(Formula::Always(Interval::ANY, inner)) = &self.body else { return None };
        let reads_let = |part: &Formula| !self.lets_compared(part).is_empty();
        (self.is_query() || !self.lets.is_empty() && inner.any(&reads_let)).then_some(inner)
    }

    /// The `let`s that a formula reads, if it is a comparison.
    pub fn lets_compared(&self, formula: &Formula) -> Vec<VariableId> {
        let Formula::Compare(_, left, right) = formula else { return Vec::new() };
        let read = [left, right].into_iter().flat_map(Term::variables);
        read.filter(|id| self.variables[id.0].role == Role::Let).collect()
    }
}
