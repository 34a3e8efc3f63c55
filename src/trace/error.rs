//! What can be wrong with a trace, and what cures it.

use std::{fmt, io};

use language::spec::Event;
use language::value::Type;
use monitor_core::RecordError;

use super::LONGEST_RECORD;

/// A message shows at most this many characters of a trace.
const LONGEST_EXCERPT: usize = 60;

/// The record at which reading stopped.
#[derive(Debug)]
pub struct BadRecord {
    /// Its first line, from 1.
    pub line: u64,
    pub fault: Fault,
}

/// Why a record cannot be read. It is kept small, since every field that is read may return one.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot read it: {0}")]
    Unreadable(#[from] io::Error),
    #[error("the line is not UTF-8")]
    NotText,
    #[error("the line is over the limit of {} MiB", LONGEST_RECORD >> 20)]
    LongLine,
    #[error("a quoted field is not closed before the end of the trace, or within {} MiB", LONGEST_RECORD >> 20)]
    UnclosedQuote,
    #[error("a quoted field goes on after its closing quote")]
    TextAfterQuote,
    #[error("the record names no event")]
    NoEvent,
    #[error("the trace is a JSON array, or its objects take several lines")]
    NotOneObjectALine,
    #[error("{}", .0.cause)]
    Worded(Box<Wording>),
}

#[derive(Debug)]
pub struct Wording {
    cause: String,
    help: String,
}

/// Why some text is not a value of the kind that its place needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    NotOfType(Type),
    OutOfRange(Type),
    NotSeconds,
    NotAnId,
    /// As in `1,234`.
    AmbiguousComma,
    /// A JSON number that nothing holds exactly.
    TooLarge,
    /// A JSON array or object.
    Nested,
}

impl Fault {
    /// What would cure it, as a clause.
    pub fn help(&self) -> &str {
        match self {
            Self::Unreadable(_) => "if it is compressed, check that it is whole with `gzip -t` or `zstd -t`",
            Self::NotText => "save the trace as UTF-8 text; it may be compressed with gzip or zstd",
            Self::LongLine => "a trace has one record a line, as CSV or JSON Lines",
            Self::UnclosedQuote | Self::TextAfterQuote => {
                "a quote inside a quoted field is written twice, as in \"say \"\"yes\"\"\""
            }
            Self::NoEvent => "its name is the first field of a CSV row, or under `event` in a header or a JSON object",
            Self::NotOneObjectALine => "write one object a line; `jq -c '.[]' FILE` converts an array",
            Self::Worded(wording) => &wording.help,
        }
    }

    #[cold]
    pub(super) fn new(cause: String, help: impl Into<String>) -> Self {
        Self::Worded(Box::new(Wording { cause, help: help.into() }))
    }

    #[cold]
    pub(super) fn arity(event: &Event, found: usize, hint: &str) -> Self {
        let values = |count| if count == 1 { "1 value".into() } else { format!("{count} values") };
        let cause = format!("`{}` takes {}, but has {found}", event.name, values(event.parameters.len()));
        Self::new(cause, format!("it is declared as `{}`{hint}", Signature(event)))
    }
}

impl From<RecordError> for Fault {
    #[cold]
    fn from(error: RecordError) -> Self {
        let help = match error {
            RecordError::TimeGoesBack => "sort the trace by time",
            RecordError::Derived(_) => "rename the derived event, or take its records out of the trace",
            _ => "compare the record with the spec's `event` declarations",
        };
        Self::new(error.to_string(), help)
    }
}

impl Misfit {
    /// For the parameter of this index.
    #[cold]
    pub(super) fn in_argument(self, text: &str, event: &Event, index: usize) -> Fault {
        self.under(text, &format!("`{}` of `{}`", event.parameters[index].name, event.name))
    }

    /// For the place that `subject` names.
    #[cold]
    pub(super) fn under(self, text: &str, subject: &str) -> Fault {
        let (problem, help) = match self {
            Self::NotOfType(ty) => (format!("is not of type `{}`", type_name(ty)), how_to_write(ty)),
            Self::OutOfRange(ty) => {
                (format!("is outside the range of `{}`", type_name(ty)), "declare a type that holds it")
            }
            Self::NotSeconds => ("is not a time".into(), "a time is a number of seconds below 9.2e9, such as 12.5"),
            Self::NotAnId => ("is not a whole number".into(), "threads and processes are told apart by number"),
            Self::AmbiguousComma => (
                "could have a decimal comma or a thousands separator".into(),
                "write numbers with a decimal point and no groups of digits; if it is text, declare it as `str`",
            ),
            Self::TooLarge => ("does not fit in 64 bits".into(), "declare it as `str` or `f64`"),
            Self::Nested => ("is not a single value".into(), "a value is a string, a number, true, false or null"),
        };
        Fault::new(format!("{subject} is `{}`, which {problem}", excerpt(text)), help)
    }
}

/// An event as it is declared.
pub struct Signature<'s>(pub &'s Event);

impl fmt::Display for Signature<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        write!(formatter, "{}({})", self.0.name, names.join(", "))
    }
}

pub fn excerpt(text: &str) -> String {
    text.char_indices().nth(LONGEST_EXCERPT).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn type_name(ty: Type) -> String {
    match ty {
        Type::Integer(integer) => format!("{}{}", if integer.signed { 'i' } else { 'u' }, integer.bytes * 8),
        Type::Single => "f32".into(),
        Type::Double => "f64".into(),
        Type::Bool => "bool".into(),
        Type::Pointer => "ptr".into(),
        Type::Text => "str".into(),
    }
}

fn how_to_write(ty: Type) -> &'static str {
    match ty {
        Type::Integer(_) | Type::Pointer => "write a whole number such as 4096 or 0x1000, or declare another type",
        Type::Single | Type::Double => "write a number such as 1234.5 or 1e-3, or declare another type",
        Type::Bool => "write true or false, or declare another type",
        Type::Text => "write it as a JSON string",
    }
}
