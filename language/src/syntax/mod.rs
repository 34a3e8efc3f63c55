//! The syntax tree: a spec as it was written, with its names unresolved.

mod expression;
pub mod reaction;
mod rules;

pub use expression::{Aggregate, Binary, Binder, Bounds, Expression, Temporal, Term, Unary};
pub use rules::{Application, Fact, Interval, Rule, Rules, Verb};

use crate::hierarchy::ClassPattern;
use crate::pointcut::{self, Moment};
use crate::property::Quantifier;
use crate::qtl;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct File {
    pub imports: Vec<Import>,
    pub constants: Vec<Definition>,
    pub defs: Vec<Def>,
    pub events: Vec<Event>,
    pub intervals: Vec<Interval>,
    pub watches: Vec<Watch>,
    pub properties: Vec<Property>,
    pub locks: Vec<Block>,
    pub orderings: Vec<Block>,
    /// Whether it is one of DejaVu's.
    pub is_qtl: bool,
    /// In one of those, the first time bound that has a unit.
    pub time_unit: Option<Span>,
    /// The classes of each `lock order`.
    pub lock_orders: Vec<Vec<(ClassPattern, Span)>>,
}

/// A name, or a string.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
    pub is_quoted: bool,
}

impl Name {
    /// The name, unless quotes keep it from being a keyword.
    pub fn keyword(&self) -> &str {
        if self.is_quoted { "" } else { &self.text }
    }
}

#[derive(Debug)]
pub enum Import {
    /// `import locks`
    Bundled(Name),
    /// `import "other.rv"`
    File(Name),
}

/// `name` or `name: type`
#[derive(Debug)]
pub struct TypedName {
    pub name: Name,
    pub ty: Option<Name>,
}

/// What follows `const` or `let`.
#[derive(Debug)]
pub struct Definition {
    pub name: TypedName,
    pub value: Expression,
}

#[derive(Debug)]
pub struct Def {
    pub name: Name,
    pub parameters: Vec<Name>,
    /// From its name to the end of its parameters.
    pub signature: Span,
    pub body: Expression,
}

#[derive(Debug)]
pub struct Event {
    pub name: Name,
    pub parameters: Vec<TypedName>,
    /// From its name to the end of its parameters.
    pub signature: Span,
    pub pointcut: Option<Vec<Alternative>>,
}

/// One of the names after `watch`.
#[derive(Debug)]
pub struct Watch {
    pub target: pointcut::Target,
    pub span: Span,
}

/// What follows `lock` or `ordering`.
#[derive(Debug)]
pub struct Block {
    pub name: Name,
    /// `None` for a lock of which a process has only one.
    pub parameter: Option<TypedName>,
    pub layouts: Vec<Name>,
    pub options: Vec<BlockOption>,
    pub operations: Vec<Operation>,
}

/// A line that says how a kind of lock behaves.
#[derive(Debug)]
pub struct BlockOption {
    pub keyword: Name,
    /// The block after `wraps`.
    pub operand: Option<Name>,
}

/// `role = pointcut`
#[derive(Debug)]
pub struct Operation {
    pub role: Name,
    pub alternatives: Vec<Alternative>,
}

#[derive(Debug)]
pub struct Alternative {
    /// From the moment to the end of the arguments.
    pub span: Span,
    pub moment: Moment,
    pub target: pointcut::Target,
    /// `None` stands for `_`.
    pub arguments: Vec<Option<TypedName>>,
    pub result: Option<TypedName>,
    pub from_outside: Option<Span>,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub enum Clause {
    If(Expression),
    Let(Definition),
    Longer(Expression),
}

#[derive(Debug)]
pub struct Property {
    pub name: Name,
    pub clauses: Clauses,
}

#[derive(Debug, Default)]
pub struct Clauses {
    /// Only for a `prop` of a `.qtl` file.
    pub qtl: Option<qtl::Definitions>,
    pub quantifiers: Vec<(Share, Name)>,
    pub variables: Vec<Variable>,
    pub lets: Vec<(Name, Expression)>,
    /// With its first keyword.
    pub body: Option<(Span, Body)>,
    pub alphabet: Vec<Expression>,
    pub report: Option<Name>,
    pub severity: Option<Name>,
    pub semantics: Option<Name>,
    pub assumption: Option<Expression>,
    pub across_processes: bool,
    pub reactions: reaction::Reactions,
}

#[derive(Debug)]
pub enum Share {
    /// `each` or `some`
    Fixed(Quantifier),
    /// `at least 75% of`
    Percent(Expression),
}

/// What follows `var` or `global var`.
#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub is_global: bool,
    pub value: Expression,
}

#[derive(Debug)]
pub enum Body {
    /// Each anonymous state comes after the one that it is in.
    Machine(Vec<State>),
    Answer(Vec<Name>),
    Rules(Rules),
    Match(Expression),
    Never(Expression),
    Assert(Expression),
}

#[derive(Debug, Default)]
pub struct State {
    pub name: Option<Name>,
    /// Its name, or its `{`.
    pub span: Span,
    pub skips: bool,
    pub is_pending: bool,
    pub message: Option<Name>,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct Transition {
    pub pattern: Expression,
    pub guard: Option<Expression>,
    /// `x += e` is `x = x + e`.
    pub actions: Vec<(Name, Expression)>,
    pub emits: Vec<Application>,
    pub target: Target,
    /// From its pattern to the end of its actions.
    pub span: Span,
}

#[derive(Debug)]
pub enum Target {
    Named(Name),
    /// An index into the machine's states.
    Anonymous(usize),
    Ok,
    Error(Option<Name>),
}
