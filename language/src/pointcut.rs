//! Checked pointcuts. No names are left in them: each `let` and constant is replaced by its value.

use std::fmt;

use crate::{Span, glob};

/// The moments at which something happens.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointcut {
    /// The parts between `|`.
    pub alternatives: Vec<Alternative>,
}

/// One moment of some functions.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    /// Entry or return.
    pub moment: Moment,
    /// The functions.
    pub target: Target,
    /// Whether calls from the module that has the function are left out.
    pub from_outside: bool,
    /// The `if` clauses, in order. Each is evaluated only if those before it held.
    pub conditions: Vec<Expression>,
    /// The value of each parameter of the declaration. That of a `str` is its address. That of an `f32` or `f64` is
    /// a `Load` of its bits, or an `Argument` or the `Result` in the floating-point registers, which count apart.
    pub values: Vec<Expression>,
    /// Where it was written.
    pub origin: Origin,
}

/// A place in a spec. It is displayed as `file:line`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The path of the spec, or the file name of a bundled one.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// Whether the spec ships with rvtrace.
    pub bundled: bool,
    /// What [`Spec::render`](crate::spec::Spec::render) underlines.
    pub span: Span,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A point in a function's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Moment {
    /// Its entry.
    Call,
    /// Its normal return.
    Return,
}

/// A set of functions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The prefix before `:`, which picks modules by the start of their file name.
    pub module: Option<String>,
    /// Which of their functions.
    pub function: FunctionPattern,
    /// Globs of functions to leave out.
    pub except: Vec<String>,
}

impl Target {
    /// Whether it has the prefix `libc:`, which picks the C library wherever that is.
    pub fn is_in_c_library(&self) -> bool {
        self.module.as_deref() == Some("libc")
    }

    /// Whether the function of this name, in a module that the prefix picks, is in the set.
    pub fn matches(&self, name: &str) -> bool {
        let named = match &self.function {
            FunctionPattern::Name(own) => own == name,
            FunctionPattern::Glob(pattern) => glob::matches(pattern, name),
        };
        named && !self.except.iter().any(|pattern| glob::matches(pattern, name))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(module) = &self.module {
            write!(f, "{module}:")?;
        }
        match &self.function {
            FunctionPattern::Name(name) => f.write_str(name)?,
            FunctionPattern::Glob(pattern) => write!(f, "{pattern:?}")?,
        }
        self.except.iter().try_for_each(|pattern| write!(f, " except {pattern:?}"))
    }
}

/// How functions are named.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FunctionPattern {
    /// A C name, or a C++ or Rust path.
    Name(String),
    /// A quoted glob with `*` and `?`.
    Glob(String),
}

/// A whole-number type. `ptr` is an unsigned word, and `bool` an unsigned byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// 1, 2, 4 or 8.
    pub bytes: u8,
    /// Whether the top bit is a sign.
    pub signed: bool,
}

impl Integer {
    /// A machine word, the type of a name that has none.
    pub const WORD: Self = Self { bytes: 8, signed: false };
}

/// A 64-bit value that a probe computes. Truth is any value but 0, and comparisons give 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// A number, in two's complement.
    Constant(u64),
    /// The function's integer argument of this index from 0, as it was on entry.
    Argument(u8),
    /// The function's integer result.
    Result,
    /// The low bytes of a value, extended to 64 bits by the type's sign. Never of a 64-bit type.
    Narrow(Box<Expression>, Integer),
    /// The value of this type at an address. If the address cannot be read, the moment is left out.
    Load(Box<Expression>, Integer),
    /// An operation on two values. `not x` is `x == 0`, `-x` is `0 - x`, and `~x` is `x ^ -1`.
    Binary(Operator, Box<Expression>, Box<Expression>),
}

/// An operation on two values. `signed` is set if either operand has a signed type or is a negative constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Division by 0 leaves the moment out.
    Divide {
        signed: bool,
    },
    Remainder {
        signed: bool,
    },
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    Equal,
    NotEqual,
    Less {
        signed: bool,
    },
    LessOrEqual {
        signed: bool,
    },
    /// The right side is evaluated only if the left holds.
    And,
    /// The right side is evaluated only if the left does not hold.
    Or,
}
