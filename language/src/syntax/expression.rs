//! Values, formulas and patterns of events share one tree, since a `def` may be any of them.

use std::rc::Rc;

use super::Name;
use crate::aggregate::Statistic;
use crate::pointcut::Target;
use crate::source::Span;
use crate::value::Literal;

#[derive(Debug)]
pub struct Expression {
    pub term: Term,
    pub span: Span,
    /// The height of the tree, which the parser bounds so that later passes can recurse.
    pub height: usize,
}

#[derive(Debug)]
pub enum Term {
    Literal(Literal),
    /// In nanoseconds.
    Duration(i64),
    Name(Name),
    /// `_`
    Any,
    /// `..`
    Rest,
    /// `name(argument, …)`. So is `next (F)`, because an event of that name wins over the operator.
    Call(Name, Vec<Expression>),
    /// `cflow(f)` and its like, in a pointcut.
    Inside(Name, Box<Target>),
    /// `owner.name`, in a pointcut.
    Field(Box<Expression>, Name),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
    /// A run of one of `or`, `and`, `|` and `&`, which is flat so that it may be long.
    Chain(Binary, Vec<Expression>),
    Implies(Box<Expression>, Box<Expression>),
    /// `<->`, in a `.qtl` file.
    Equivalent(Box<Expression>, Box<Expression>),
    /// With its one or two operands.
    Temporal(Temporal, Option<Box<Bounds>>, Vec<Expression>),
    Quantified(Binder, Vec<Name>, Box<Expression>),
    Count(Name, Box<Expression>),
    Aggregate(Box<Aggregate>),
    /// `{ R } |=> F`
    AfterMatch(Box<Expression>, Box<Expression>),
    /// `R; S`
    Sequence(Vec<Expression>),
    /// `R{m,n}`, which is also what `*`, `+` and `?` are.
    Repeat(Box<Expression>, Box<Bounds>),
}

/// `sum[from, to](sample . events)`. A `count` with no window is a call.
#[derive(Debug)]
pub struct Aggregate {
    pub statistic: Statistic,
    pub window: Option<Box<Bounds>>,
    pub sample: Option<Expression>,
    pub events: Expression,
}

impl Aggregate {
    pub const COUNTS_EVENTS: &str = "an aggregate counts events, not values: `count(wrote(fd, n) and n > 0)`";
}

/// The least and greatest time or number of repeats. In `R{n}` they are one expression.
#[derive(Debug)]
pub struct Bounds {
    pub from: Rc<Expression>,
    pub to: Option<Rc<Expression>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    Complement,
    Dereference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Always,
    Eventually,
    Next,
    WeakNext,
    Previous,
    Once,
    Historically,
    Until,
    Unless,
    Since,
    /// `Z`, in a `.qtl` file.
    SinceEarlier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Forall,
    Exists,
    /// Over the values seen so far, in a `.qtl` file.
    ForallSeen,
    ExistsSeen,
}

impl Temporal {
    /// The operator that this word is, in front of a formula.
    pub fn prefix(word: &str) -> Option<Self> {
        Some(match word {
            "always" => Self::Always,
            "eventually" => Self::Eventually,
            "next" => Self::Next,
            "weak_next" => Self::WeakNext,
            "previous" => Self::Previous,
            "once" => Self::Once,
            "historically" => Self::Historically,
            _ => return None,
        })
    }
}

impl Term {
    /// The expressions directly inside it, but for bounds.
    pub fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Literal(_) | Self::Duration(_) | Self::Name(_) | Self::Any | Self::Rest | Self::Inside(..) => {
                Vec::new()
            }
            Self::Field(owner, _) => vec![owner],
            Self::Aggregate(aggregate) => aggregate.sample.iter().chain([&aggregate.events]).collect(),
            Self::Call(_, all) | Self::Chain(_, all) | Self::Temporal(_, _, all) | Self::Sequence(all) => {
                all.iter().collect()
            }
            Self::Unary(_, one) | Self::Quantified(_, _, one) | Self::Count(_, one) | Self::Repeat(one, _) => vec![one],
            Self::Binary(_, left, right)
            | Self::Implies(left, right)
            | Self::Equivalent(left, right)
            | Self::AfterMatch(left, right) => {
                vec![left, right]
            }
        }
    }

    pub fn height(&self) -> usize {
        let bounds = match self {
            Self::Temporal(_, Some(bounds), _) | Self::Repeat(_, bounds) => Some(bounds),
            Self::Aggregate(aggregate) => aggregate.window.as_ref(),
            _ => None,
        };
        let bounds = bounds.into_iter().flat_map(|bounds| bounds.to.iter().chain([&bounds.from])).map(Rc::as_ref);
        1 + self.operands().into_iter().chain(bounds).map(|inner| inner.height).max().unwrap_or(0)
    }
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}
