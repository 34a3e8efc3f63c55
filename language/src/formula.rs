//! Checked formulas, patterns of events, and the terms that they compare.

use crate::property::{PatternId, RecursionId, VariableId};
use crate::value::Literal;

/// True or false at an event of a slice. `a implies b` is `not a or b`.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the rest are the operators of those names")]
pub enum Formula {
    Constant(bool),
    /// The present event matches.
    Event(PatternId),
    /// False if either side has no value, or if it orders something that is no number.
    Compare(Comparison, Term, Term),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Forall(VariableId, Box<Formula>),
    Exists(VariableId, Box<Formula>),
    Next(Box<Formula>),
    WeakNext(Box<Formula>),
    Always(Interval, Box<Formula>),
    Eventually(Interval, Box<Formula>),
    Until(Interval, Box<Formula>, Box<Formula>),
    Unless(Box<Formula>, Box<Formula>),
    Previous(Box<Formula>),
    Historically(Interval, Box<Formula>),
    Once(Interval, Box<Formula>),
    Since(Interval, Box<Formula>, Box<Formula>),
    /// As `Since`, but the right side must have held before the present event.
    SinceEarlier(Interval, Box<Formula>, Box<Formula>),
    /// `{ R } |=> F`
    AfterMatch(Regex, Box<Formula>),
    /// The body of a `def` that uses itself, with these values for its parameters. False if one has no value.
    Recursive(Tense, RecursionId, Vec<Term>),
}

/// Which way a `def` goes through the trace before it uses itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tense {
    /// By `previous`. Its body does not look ahead.
    Past,
    /// By `next` or `weak_next`. Where its body uses it, each variable that the body binds around that use is guarded,
    /// and no `count` is around it.
    Future,
}

/// Inclusive bounds on a distance in time, in nanoseconds. They are in order, and not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The least.
    pub from: i64,
    /// The greatest, or `i64::MAX` for none.
    pub to: i64,
}

impl Interval {
    /// That of an operator with no bounds.
    pub const ANY: Self = Self { from: 0, to: i64::MAX };
}

/// `a > b` is `b < a`, and `a >= b` is `b <= a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

/// A value that a guard, an action or a comparison computes.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// This value.
    Literal(Literal),
    /// That of a variable.
    Variable(VariableId),
    /// `-x` is `0 - x`, and `~x` is `x ^ -1`.
    Arithmetic(Arithmetic, Box<Term>, Box<Term>),
    /// Whether a condition like a guard holds. Only actions have it.
    Truth(Box<Formula>),
    /// For how many values a formula holds. Only formulas have it. If its formula looks to the future, it is one
    /// whole side of a comparison, and the other side has no such count.
    Count(VariableId, Box<Formula>),
    /// A function of the program that embeds the monitor, by its index among those that the spec was loaded with.
    Call(usize, Vec<Term>),
}

/// An operation on numbers. Division is exact, and the bit operations need whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Arithmetic {
    Add,
    Subtract,
    /// As `Add`, but exact for numbers with at most nine decimals, such as times.
    AddDecimals,
    /// Likewise.
    SubtractDecimals,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
}

/// A set of sequences of events.
#[derive(Clone, Debug, PartialEq)]
pub enum Regex {
    /// One event that matches.
    Event(PatternId),
    /// `any`
    Any,
    /// `R; S`
    Sequence(Vec<Regex>),
    /// `R | S`
    Either(Vec<Regex>),
    /// `R & S`
    Both(Vec<Regex>),
    /// `~R`
    Complement(Box<Regex>),
    /// At least and at most so many times, which is also what `*`, `+` and `?` are.
    Repeat(Box<Regex>, u32, Option<u32>),
    /// `prefixes(R)`
    Prefixes(Box<Regex>),
}

impl Formula {
    /// The formulas directly inside it, with those of its counts.
    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Event(_) => Vec::new(),
            Self::Compare(_, left, right) => [left, right].into_iter().flat_map(Term::formulas).collect(),
            Self::Recursive(_, _, arguments) => arguments.iter().flat_map(Term::formulas).collect(),
            Self::And(operands) | Self::Or(operands) => operands.iter().collect(),
            Self::Until(_, left, right)
            | Self::Unless(left, right)
            | Self::Since(_, left, right)
            | Self::SinceEarlier(_, left, right) => vec![left, right],
            Self::Not(inner)
            | Self::Forall(_, inner)
            | Self::Exists(_, inner)
            | Self::Next(inner)
            | Self::WeakNext(inner)
            | Self::Always(_, inner)
            | Self::Eventually(_, inner)
            | Self::Previous(inner)
            | Self::Historically(_, inner)
            | Self::Once(_, inner)
            | Self::AfterMatch(_, inner) => vec![inner],
        }
    }

    /// Whether it, or any formula inside it, passes a test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    /// One bit for each variable that its comparisons read.
    pub fn reads(&self) -> u64 {
        match self {
            Self::Compare(_, left, right) => left.reads() | right.reads(),
            _ => self.operands().into_iter().fold(0, |all, operand| all | operand.reads()),
        }
    }

    /// Whether its truth can depend on later events.
    pub fn looks_ahead(&self) -> bool {
        use Formula::{AfterMatch, Always, Eventually, Next, Unless, Until, WeakNext};
        self.any(&|inner| {
            matches!(
                inner,
                Next(_) | WeakNext(_) | Always(..) | Eventually(..) | Until(..) | Unless(..) | AfterMatch(..)
            ) || matches!(inner, Self::Recursive(Tense::Future, ..))
        })
    }

    /// Whether it has a time bound, outside the bodies of recursive `def`s.
    pub fn is_timed(&self) -> bool {
        use Formula::{Always, Eventually, Historically, Once, Since, SinceEarlier, Until};
        self.any(&|inner| match inner {
            Always(bounds, _) | Eventually(bounds, _) | Historically(bounds, _) | Once(bounds, _) => {
                *bounds != Interval::ANY
            }
            Until(bounds, ..) | Since(bounds, ..) | SinceEarlier(bounds, ..) => *bounds != Interval::ANY,
            _ => false,
        })
    }

    /// Whether it has no quantifier, comparison, recursion or time bound, so that a finite automaton can check it.
    pub fn is_propositional(&self) -> bool {
        !self.is_timed()
            && !self.any(&|inner| {
                matches!(inner, Self::Forall(..) | Self::Exists(..) | Self::Compare(..) | Self::Recursive(..))
            })
    }

    /// The variables of the `forall`s that it starts with, around or inside an unbounded `always`. A violation has
    /// their values.
    pub fn outer_variables(&self) -> Vec<VariableId> {
        match self {
            Self::Forall(variable, inner) => [*variable].into_iter().chain(inner.outer_variables()).collect(),
            Self::Always(Interval::ANY, inner) => inner.outer_variables(),
            _ => Vec::new(),
        }
    }
}

impl Term {
    /// The formulas directly inside it.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Literal(_) | Self::Variable(_) => Vec::new(),
            Self::Arithmetic(_, left, right) => [left, right].into_iter().flat_map(|side| side.formulas()).collect(),
            Self::Truth(formula) | Self::Count(_, formula) => vec![formula],
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::formulas).collect(),
        }
    }

    /// One bit for each variable that it reads, also inside a formula.
    pub fn reads(&self) -> u64 {
        let own = self.variables().into_iter().map(|variable| 1 << variable.0);
        own.chain(self.formulas().into_iter().map(Formula::reads)).fold(0, |all, one| all | one)
    }

    /// The variables that it reads, outside any formula.
    pub fn variables(&self) -> Vec<VariableId> {
        match self {
            Self::Variable(variable) => vec![*variable],
            Self::Arithmetic(_, left, right) => [left, right].into_iter().flat_map(|side| side.variables()).collect(),
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::variables).collect(),
            Self::Literal(_) | Self::Truth(_) | Self::Count(..) => Vec::new(),
        }
    }
}
