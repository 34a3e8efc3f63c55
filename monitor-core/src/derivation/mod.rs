//! Derived events. Each follows its record in the log at once, so no checker can tell it from a record.
//!
//! The properties that emit take each event as it comes, and the others wait for a batch as ever. An interval is made
//! only when nothing else is left to derive, so that it has all the parts that its record brings.

mod blindness;
mod emitted;

use std::collections::{BTreeSet, VecDeque};

pub use blindness::{Blindness, is_memoryless};
pub use emitted::{Arguments, Emitted};
use language::spec::{EventId, Spec};
use language::value::Literal;

use crate::atom::Atoms;
use crate::rules::intervals::Intervals;
use crate::{Refusal, Time};

/// An event that a spec has derived. All but its kind and arguments is that of the record that caused it.
#[derive(Clone, Debug, PartialEq)]
pub struct Derived {
    /// Which event.
    pub event: EventId,
    /// One for each parameter.
    pub arguments: Vec<Literal>,
    /// The record's, from 1.
    pub index: u64,
    /// The record's.
    pub origin: u64,
    /// When it happened.
    pub time: Option<Time>,
    /// Its thread.
    pub thread: Option<i64>,
    /// Its process.
    pub process: Option<i64>,
}

pub struct Derivation {
    /// The indexes of the properties that emit, in order.
    pub emitters: Vec<usize>,
    pub intervals: Intervals,
    pub blindness: Blindness,
    /// The events that wait for the log, each with how many derived events lead up to it.
    pub queue: VecDeque<(Emitted, usize)>,
    /// Those that have yet to be asked for, if they are wanted.
    pub kept: Option<Vec<Derived>>,
    /// The properties that go on being judged, though shedding keeps some derived events from them.
    pub doubted: BTreeSet<usize>,
}

impl Derivation {
    /// `None` for a spec that derives nothing.
    pub fn new(spec: &Spec, atoms: &mut Atoms) -> Result<Option<Box<Self>>, Refusal> {
        if spec.events.iter().all(|event| event.derivation.is_none()) {
            return Ok(None);
        }
        let blindness = Blindness::new(spec);
        Ok(Some(Box::new(Self {
            emitters: (0..spec.properties.len()).filter(|&it| !spec.properties[it].emitted().is_empty()).collect(),
            intervals: Intervals::new(spec, |event| blindness.is_derived_late(event), atoms)?,
            blindness,
            queue: VecDeque::new(),
            kept: None,
            doubted: BTreeSet::new(),
        })))
    }
}
