//! Facts, rules and intervals as they were written.

use super::{Definition, Expression, Name, TypedName};
use crate::interval::Link;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Rules {
    pub facts: Vec<Fact>,
    pub rules: Vec<Rule>,
}

#[derive(Debug)]
pub struct Fact {
    pub name: Name,
    pub parameters: Vec<TypedName>,
    pub is_pending: bool,
    pub message: Option<Name>,
}

#[derive(Debug)]
pub struct Rule {
    pub pattern: Expression,
    pub guard: Option<Expression>,
    pub actions: Vec<(Verb, Application)>,
    pub is_error: bool,
    pub message: Option<Name>,
    /// From its pattern to the end of its actions.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Add,
    Remove,
    Emit,
}

/// `name(argument, …)` after a verb.
#[derive(Debug)]
pub struct Application {
    pub name: Name,
    pub arguments: Vec<Expression>,
}

/// What follows the `=` of an `interval`. Its name and parameters are also among the file's events.
#[derive(Debug)]
pub struct Interval {
    pub name: Name,
    pub left: Expression,
    pub right: Option<(Link, Expression)>,
    pub guards: Vec<Expression>,
    pub lets: Vec<Definition>,
    pub across_processes: bool,
}
