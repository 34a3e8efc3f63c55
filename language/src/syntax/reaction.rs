//! The `on` and `enforce` clauses, as they were written.

use super::{Expression, Name};
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Reactions {
    pub on_violation: Vec<(Span, Reaction)>,
    pub on_match: Vec<(Span, Reaction)>,
    pub enforcement: Option<Enforcement>,
}

#[derive(Debug)]
pub enum Reaction {
    Note,
    Reset,
    Stop,
    Signal(Name),
    DumpCore,
    /// The program, and then its arguments.
    Run(Name, Vec<Name>),
}

#[derive(Debug)]
pub struct Enforcement {
    /// The whole clause.
    pub span: Span,
    pub result: Option<Expression>,
    pub errno: Option<Expression>,
}
