//! The expressions of checked pointcuts. No names are left in them: each `let` and constant is replaced by its value.
//!
//! A type of `None` is whatever the debug information of each function says, or else a machine word.

use crate::pointcut::Target;
use crate::value::Type;

/// A value that a probe computes. Truth is any value but 0, and comparisons give 0 or 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// From the least `i64` to the greatest `u64`. A duration is its nanoseconds.
    Whole(i128),
    /// Any other number.
    Real(f64),
    /// A string, or `null`.
    Text(Option<String>),
    /// The argument of this index from 0, as it was on entry. Those of a floating-point type count apart.
    Argument(u8, Option<Type>),
    /// What the function returns, or what the variable holds.
    Result(Option<Type>),
    /// What is at an address. If that cannot be read, the moment is left out.
    Load(Box<Expression>, Option<Type>),
    /// A field of a structure, or of the one that a pointer points to. It is read as `Load` is.
    Field(Box<Expression>, String),
    /// As a cast in C. A number that becomes a `str` is its address.
    Cast(Box<Expression>, Type),
    /// It is signed if either operand has a signed type or is a negative constant, and floating-point if either is.
    /// `not x` is `x == 0`, `-x` is `0 - x`, and `~x` is `x ^ -1`.
    Binary(Operator, Box<Expression>, Box<Expression>),
    /// With its operands.
    BuiltIn(BuiltIn, Vec<Expression>),
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Division of whole numbers by 0 leaves the moment out.
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// The right side is evaluated only if the left holds.
    And,
    /// The right side is evaluated only if the left does not hold.
    Or,
}

impl Operator {
    /// Whether it gives 0 or 1.
    pub fn is_test(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessOrEqual | Self::And | Self::Or)
    }

    /// Whether it is `==` or `!=`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Whether it takes whole numbers alone.
    pub fn is_on_whole_numbers(self) -> bool {
        use Operator::{BitAnd, BitOr, BitXor, Remainder, ShiftLeft, ShiftRight};
        matches!(self, Remainder | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight)
    }
}

/// Something that a probe knows of its circumstances.
#[derive(Clone, Debug, PartialEq)]
pub enum BuiltIn {
    /// `tid`
    Tid,
    /// `pid`
    Pid,
    /// `thread_name`
    ThreadName,
    /// Nanoseconds since the run began.
    Time,
    /// Nanoseconds since the call.
    Elapsed,
    /// The lock whose wait or hold has just ended.
    TimedLock,
    /// The nanoseconds of that wait or hold.
    TimeOnLock,
    /// The name that matched.
    Function,
    /// The return address. As a `str`, the name of the function there.
    Caller,
    /// Whether the caller is one of these functions.
    CalledFrom(Target),
    /// The address of the variable. Only `watch` has it.
    Variable,
    /// What the instruction did to the variable, as a word such as `write`. Only `watch` has it.
    Access,
    /// `errno`
    Errno,
    /// `in_signal_handler`
    InSignalHandler,
    /// How many threads the parent had when it forked this process; 0 if this program was not forked.
    ThreadsAtFork,
    /// The address of the variable with this symbol, in the module that has the site.
    AddressOf(String),
    /// The path of a descriptor.
    PathOfDescriptor,
    /// A number for the regular file that a descriptor, or a folder's descriptor and a path, stand for; else 0.
    FileId,
    /// Whether the thread holds such a lock.
    Holding(Locks),
    /// How many frames of these functions are open on the thread.
    Depth {
        /// The functions.
        of: Target,
        /// Whether the `call` or `return` of one counts its own frame.
        counts_own: bool,
    },
}

/// Some locks.
#[derive(Clone, Debug, PartialEq)]
pub enum Locks {
    /// All.
    Any,
    /// The one that the operand identifies.
    Operand,
    /// Those of the `lock` block with this index.
    Kind(usize),
    /// Those inside these global variables.
    Within(Target),
}

impl Expression {
    /// Visits it and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Whole(_) | Self::Real(_) | Self::Text(_) | Self::Argument(..) | Self::Result(_) => {}
            Self::Load(inner, _) | Self::Field(inner, _) | Self::Cast(inner, _) => inner.walk(visit),
            Self::Binary(_, left, right) => [left, right].into_iter().for_each(|side| side.walk(visit)),
            Self::BuiltIn(_, operands) => operands.iter().for_each(|operand| operand.walk(visit)),
        }
    }
}

impl BuiltIn {
    /// The functions or variables that it speaks of.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::CalledFrom(target) | Self::Holding(Locks::Within(target)) | Self::Depth { of: target, .. } => {
                Some(target)
            }
            _ => None,
        }
    }
}
