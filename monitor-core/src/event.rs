//! What goes into a monitor.

use language::spec::EventId;

/// An argument of an event. Numbers are equal if their values are, whatever their variants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A whole number.
    Signed(i64),
    /// A whole number or a pointer.
    Unsigned(u64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(&'a str),
}

/// Nanoseconds since any fixed moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

/// One record of a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record<'a> {
    /// `None` if the spec does not declare it. It is still counted, and its time passes.
    pub event: Option<EventId>,
    /// One for each parameter of the event.
    pub arguments: &'a [Value<'a>],
    /// `None` keeps that of the record before.
    pub time: Option<Time>,
    /// What `for each thread` slices by. Records with none are all of one thread.
    pub thread: Option<i64>,
    /// Each process has its own slices. Records with none are all of one process.
    pub process: Option<i64>,
    /// A number that witnesses should carry, such as a line. They are put in its order. The default is the index.
    pub origin: Option<u64>,
}

impl Record<'_> {
    /// No origin may have more bits.
    pub const ORIGIN_BITS: u32 = 53;
}

/// Something that a trace cannot show, and that its properties must not be blamed for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlindSpot {
    /// A process that has begun is not expected to raise these events, in place of any that were named before. A property
    /// that has no others ignores the deadlines and the end of that process, unless it raises one after all.
    Absent {
        /// As in its records.
        process: Option<i64>,
        /// The events.
        events: Vec<EventId>,
    },
    /// Records of a process are missing, here or anywhere later. It is judged no further, nor is any property across
    /// processes.
    Gap {
        /// As in its records.
        process: Option<i64>,
    },
    /// Records of a process are missing before this point, and none after it. From here on it has only the violations
    /// that it would have after any past. This may stand in place of its `startup`.
    UnknownPast {
        /// As in its records.
        process: Option<i64>,
    },
    /// Some of these events go unseen from here on. The properties that have any are judged no further.
    Unseen(Vec<EventId>),
}

/// Why a record was refused. The monitor is as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    /// It does not fit the declaration.
    #[error("`{event}` has {expected} parameters, but this record has {found} values")]
    Arguments {
        /// The event's name.
        event: String,
        /// How many parameters it has.
        expected: usize,
        /// How many arguments there were.
        found: usize,
    },
    /// The spec has no such event.
    #[error("the spec declares no event `{0}`")]
    UnknownEvent(String),
    /// The spec emits this event, or makes it as an interval.
    #[error("the spec derives `{0}`, so a trace cannot have it")]
    Derived(String),
    /// Only a spec with time bounds, intervals or rules that read `time` minds this.
    #[error("its time is before that of an earlier record of its process")]
    TimeGoesBack,
    /// The trace has ended.
    #[error("the monitor has finished")]
    Finished,
}

macro_rules! value_from {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

value_from! {
    Bool: bool;
    Signed: i8, i16, i32, i64;
    Unsigned: u8, u16, u32, u64;
    Float: f32, f64;
    Text: &'a str;
}
