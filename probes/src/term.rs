//! Expressions as a probe evaluates them at one site: machine words, with every type decided.

use language::expression::Operator;
use language::pointcut::Integer;

/// A 64-bit value. A floating-point number is its bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A number, in two's complement.
    Constant(u64),
    /// An address as the module's file has it, plus the module's bias.
    Address(u64),
    /// The address of a copy of this string.
    Text(String),
    /// Something that the site has at hand.
    Fetch(Fetch),
    /// The low bytes of a value, extended to 64 bits by the type's sign. Never of a 64-bit type.
    Narrow(Box<Term>, Integer),
    /// The value of this type at an address. If the address cannot be read, the moment is left out.
    Load(Box<Term>, Integer),
    /// An operation, and whether it is signed.
    Binary(Operator, bool, Box<Term>, Box<Term>),
    /// What a routine of the runtime makes of up to three operands.
    Routine(&'static str, Vec<Term>),
    /// At a return, the value that this had at the entry.
    OnEntry(Box<Term>),
}

/// A register, or a word of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetch {
    /// By its index among the integer arguments.
    Argument(u8),
    /// By its index among the floating-point arguments.
    FloatArgument(u8),
    /// The integer result of a function or system call.
    Result,
    /// A function's floating-point result.
    FloatResult,
    /// At a function's entry or exit.
    ReturnAddress,
    /// Before a system call.
    SystemCallNumber,
    /// Before or after a system call.
    SystemCallArgument(u8),
    /// By its number in DWARF.
    Register(u16),
    /// The word at an offset from such a register, which is known to be readable.
    Word(u16, i32),
    /// What a watched variable holds.
    Accessed,
    /// The end of the instruction that used a watched variable.
    AccessEnd,
}

impl Term {
    /// A word of the [span](abi::timing) that the probe has ended.
    pub(crate) fn of_span(index: usize) -> Self {
        Self::Routine("span", vec![Self::Constant(index as u64)])
    }

    /// As a cast to this type.
    pub fn narrow(self, ty: Integer) -> Self {
        if ty.bytes == 8 { self } else { Self::Narrow(Box::new(self), ty) }
    }

    /// An operation on unsigned values.
    pub fn with(self, operator: Operator, right: Self) -> Self {
        Self::Binary(operator, false, Box::new(self), Box::new(right))
    }

    /// The terms directly inside it.
    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Address(_) | Self::Text(_) | Self::Fetch(_) => Vec::new(),
            Self::Narrow(inner, _) | Self::Load(inner, _) | Self::OnEntry(inner) => vec![inner],
            Self::Binary(_, _, left, right) => vec![left, right],
            Self::Routine(_, operands) => operands.iter().collect(),
        }
    }

    /// Adds what it needs from the entry, if that is not yet among `kept`.
    pub(crate) fn add_needs(&self, kept: &mut Vec<Self>) {
        match self {
            Self::OnEntry(inner) if kept.contains(inner) => {}
            Self::OnEntry(inner) => kept.push(Self::clone(inner)),
            _ => self.operands().into_iter().for_each(|operand| operand.add_needs(kept)),
        }
    }
}

impl From<Fetch> for Term {
    fn from(fetch: Fetch) -> Self {
        Self::Fetch(fetch)
    }
}
