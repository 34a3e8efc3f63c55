//! The syntax tree: a spec as it was written, with its names unresolved.

use crate::pointcut::{FunctionPattern, Moment};
use crate::source::Span;

#[derive(Debug, Default)]
pub struct File {
    pub imports: Vec<Import>,
    pub constants: Vec<Definition>,
    pub locks: Vec<Block>,
    pub orderings: Vec<Block>,
}

#[derive(Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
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

/// What follows `lock` or `ordering`.
#[derive(Debug)]
pub struct Block {
    pub name: Name,
    pub parameter: TypedName,
    pub layouts: Vec<Name>,
    pub operations: Vec<Operation>,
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
    pub module: Option<Name>,
    pub function: FunctionPattern,
    /// `None` stands for `_`.
    pub arguments: Vec<Option<TypedName>>,
    pub result: Option<TypedName>,
    pub except: Vec<String>,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub enum Clause {
    If(Expression),
    Let(Definition),
}

#[derive(Debug)]
pub struct Expression {
    pub term: Term,
    pub span: Span,
    /// The height of the tree, which the parser bounds so that later passes can recurse.
    pub height: usize,
}

#[derive(Debug)]
pub enum Term {
    Number(u64),
    Name(String),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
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
