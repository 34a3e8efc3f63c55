//! What the words of an event's record mean. That can differ from site to site, so each record names its shape.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::EventId;

/// An event, with a meaning for the word of each parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The event.
    pub event: EventId,
    /// One for each parameter, and after those perhaps [`Meaning::Lock`] and then [`Meaning::TakenAt`].
    pub meanings: Vec<Meaning>,
}

/// How to read one word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// True unless it is 0.
    Bool,
    /// An `i64`.
    Signed,
    /// A `u64`.
    Unsigned,
    /// An `f64`.
    Float,
    /// An `f32`.
    Single,
    /// An `i64`, to be given as an `f64` of seconds.
    Nanoseconds,
    /// The next of the strings that were sent before the event.
    Text,
    /// This string or null, whatever the word.
    Known(Option<String>),
    /// The name of the function that has this return address.
    Caller,
    /// The name of the system call with this number.
    SystemCall,
    /// No parameter: the lock whose wait or hold the event ends.
    Lock,
    /// No parameter: the return address of the call that began the hold.
    TakenAt,
    /// What a [`Trap`](crate::Trap) did to its variable.
    Access,
}

/// The shapes of a run, by number.
#[derive(Debug, Default)]
pub struct Shapes(Mutex<Table>);

#[derive(Debug, Default)]
struct Table {
    shapes: Vec<Arc<Shape>>,
    numbers: HashMap<Arc<Shape>, u32>,
}

impl Shapes {
    pub(crate) fn number(&self, shape: Shape) -> u32 {
        let Table { shapes, numbers } = &mut *self.table();
        *numbers.entry(Arc::new(shape)).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            shapes.len() as u32 - 1
        })
    }

    pub(crate) fn event_of(&self, number: u32) -> EventId {
        self.table().shapes[number as usize].event
    }

    /// Those from this number on.
    pub fn from(&self, first: usize) -> Vec<Arc<Shape>> {
        self.table().shapes.get(first..).unwrap_or_default().to_vec()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
