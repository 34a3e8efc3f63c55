//! Checked pointcuts.

use std::fmt;

use crate::expression::Expression;
use crate::{Span, glob};

/// The moments at which something happens.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointcut {
    /// The parts between `|`.
    pub alternatives: Vec<Alternative>,
}

/// One moment of some functions, system calls or variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    /// When.
    pub moment: Moment,
    /// Of what.
    pub target: Target,
    /// Whether calls from the module that has the function are left out.
    pub from_outside: bool,
    /// The `if` clauses, in order. Each is evaluated only if those before it held.
    pub conditions: Vec<Expression>,
    /// The value of each parameter of the declaration.
    pub values: Vec<Expression>,
    /// Where it was written.
    pub origin: Origin,
}

impl Alternative {
    /// Its conditions and its values.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.conditions.iter().chain(&self.values)
    }

    /// What it times, if it is `lock:held` or `lock:waited`. Such a one happens in the functions of `lock` blocks.
    pub fn period(&self) -> Option<Period> {
        if let Subject::Lock(period) = self.target.subject { Some(period) } else { None }
    }

    /// Its own target if that is in a module, and those that its built-ins speak of.
    pub fn targets(&self) -> Vec<&Target> {
        let mut targets = Vec::from_iter(Some(&self.target).filter(|_| self.period().is_none()));
        for expression in self.expressions() {
            expression.walk(&mut |part| {
                if let Expression::BuiltIn(built_in, _) = part {
                    targets.extend(built_in.target());
                }
            });
        }
        targets
    }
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

/// A point in the life of a function or system call, or a use of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Moment {
    /// Its entry.
    Call,
    /// Its normal return.
    Return,
    /// Just after it is read.
    Get,
    /// Just after it is written.
    Set,
}

/// What a [`Target`] is a set of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// Functions.
    Function,
    /// System calls.
    SystemCall,
    /// Global and static variables.
    Variable,
    /// Functions of the kernel and of its modules.
    KernelFunction,
    /// The kernel's tracepoints, with the arguments that the kernel passes to them.
    Tracepoint,
    /// The USDT markers of programs and libraries.
    Marker,
    /// The waits or holds of every lock that a block describes.
    Lock(Period),
}

/// A time that a thread spends on one lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Period {
    /// From asking for it until the call returns, with or without it.
    Wait,
    /// From getting it until giving it up.
    Hold,
}

impl Subject {
    const PREFIXED: [(&str, Self); 4] = [
        ("syscall", Self::SystemCall),
        ("kernel", Self::KernelFunction),
        ("tracepoint", Self::Tracepoint),
        ("usdt", Self::Marker),
    ];

    /// The one that a prefix stands for. Any other prefix picks modules.
    pub fn of_prefix(prefix: &str) -> Option<Self> {
        Self::PREFIXED.iter().find(|(known, _)| *known == prefix).map(|&(_, subject)| subject)
    }

    /// The word before the `:`, if it has one of its own.
    pub fn prefix(self) -> Option<&'static str> {
        Self::PREFIXED.iter().find(|(_, known)| *known == self).map(|&(prefix, _)| prefix)
    }

    /// What messages call one.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::SystemCall => "system call",
            Self::Variable => "variable",
            Self::KernelFunction => "kernel function",
            Self::Tracepoint => "tracepoint",
            Self::Marker => "marker",
            Self::Lock(_) => "lock",
        }
    }

    /// Whether only a probe in the kernel can see it.
    pub fn is_in_kernel(self) -> bool {
        matches!(self, Self::KernelFunction | Self::Tracepoint)
    }

    /// Whether it is one moment, with no frame and no return.
    pub fn is_point(self) -> bool {
        matches!(self, Self::Tracepoint | Self::Marker)
    }
}

/// A set of functions, or of another [`Subject`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Which of these.
    pub subject: Subject,
    /// The prefix before `:`, which picks modules by the start of their file name.
    pub module: Option<String>,
    /// The provider of markers, if one is named.
    pub provider: Option<String>,
    /// Their names.
    pub function: FunctionPattern,
    /// Globs of names to leave out.
    pub except: Vec<String>,
}

impl Target {
    pub(crate) fn new(subject: Subject, module: Option<String>, function: FunctionPattern) -> Self {
        Self { subject, module, provider: None, function, except: Vec::new() }
    }

    /// Whether it has the prefix `libc:`, which picks the C library wherever that is.
    pub fn is_in_c_library(&self) -> bool {
        self.module.as_deref() == Some("libc")
    }

    /// Whether the function of this name, in a module that the prefix picks, is in the set.
    pub fn matches(&self, name: &str) -> bool {
        self.function.matches(name) && !self.except.iter().any(|pattern| glob::matches(pattern, name))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for prefix in [self.subject.prefix(), self.module.as_deref(), self.provider.as_deref()].into_iter().flatten() {
            write!(f, "{prefix}:")?;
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

impl FunctionPattern {
    /// The name or the glob, without quotes.
    pub fn text(&self) -> &str {
        let (Self::Name(text) | Self::Glob(text)) = self;
        text
    }

    /// Whether a function of this name is one of them.
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::Glob(pattern) => glob::matches(pattern, name),
        }
    }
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
    /// C's `int`.
    pub const INT: Self = Self { bytes: 4, signed: true };

    /// A number as a cast in C leaves it.
    pub fn wrap(self, number: i128) -> i128 {
        let unused_bits = 128 - 8 * u32::from(self.bytes);
        if self.signed {
            number << unused_bits >> unused_bits
        } else {
            number & (u128::MAX >> unused_bits).cast_signed()
        }
    }
}
