//! Finds whose lock a call takes: the global that it is, or the field of a type.
//!
//! No register is read from the process. The lock's address is followed backwards from the call, one instruction at a
//! time, until it is reckoned from something that DWARF gives a type: a variable, a global or a function's result.

mod body;
mod global;
mod listing;
mod members;
mod open_calls;
mod path;
mod step;
mod trace;
mod variables;
mod words;

use std::rc::Rc;

use foldhash::HashMap;

use crate::locations::LocationLists;
use crate::{Address, Symbolizer};
use body::Body;
pub use global::{Elements, GlobalLock};
use path::Path;
use trace::Tracer;
pub use words::mentions_lock;

/// Each costs a walk over its function.
const MOST_ALIKE: usize = 16;

/// What has a lock, by a name that does not depend on addresses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    /// Such as `bank::Account.mutex` or `banks[].mutex`.
    pub name: String,
    /// Other ways to write it, such as with a typedef.
    pub aliases: Vec<String>,
}

/// What one frame tells of a lock.
#[derive(Clone, Debug, Default)]
pub struct Traced {
    /// The field that the lock is.
    pub member: Option<Owner>,
    /// A field or global that points at it.
    pub pointer: Option<Owner>,
    /// Set if the function was given the lock, so that its caller may know more.
    pub trail: Option<Trail>,
    /// Whether the lock starts where an argument or the result of a call points.
    pub is_whole: bool,
}

/// How a function finds a lock from its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trail {
    function: Address,
    path: Path,
}

/// What has been read for earlier questions.
#[derive(Default)]
pub(crate) struct Readings {
    bodies: HashMap<Address, Rc<Body>>,
    lists: Option<LocationLists>,
    /// Those of the functions that may concern locks.
    symbols: Option<HashMap<Address, Box<[u8]>>>,
}

impl Symbolizer {
    /// Follows the lock of the call at `site`. Without a `trail`, that is the call of a lock function.
    pub fn trace_lock(&mut self, site: Address, trail: Option<&Trail>, reads_types: bool) -> Traced {
        self.answer(|this| this.tracer(reads_types).trace(site, trail)).unwrap_or_default()
    }

    /// The other calls to the same function that may come before or after the one at `site`, in one run of its caller.
    pub fn calls_like(&mut self, site: Address) -> Vec<Address> {
        let mut tracer = self.tracer(false);
        let Some((body, at)) = tracer.locate(site) else { return Vec::new() };
        let callee = body.callee(tracer.module, at);
        let alike = body.calls().filter(|&other| other != at && body.callee(tracer.module, other) == callee);
        let earlier = body.leading_to(at);
        let alike = alike.take(MOST_ALIKE).filter(|&other| earlier[other] || body.leading_to(other)[at]);
        alike.map(|other| Address(body.code[other].ip())).collect()
    }

    /// The calls by which the function around `site` has taken locks that it holds there, oldest first. `None` if
    /// that is not certain. Code that has no DWARF counts as taking none.
    pub fn open_calls(&mut self, site: Address) -> Option<Vec<Address>> {
        let start = self.module.code_region(site).map(|region| region.start);
        self.answer(|this| match start.and_then(|start| this.index()?.function(start)) {
            Some(_) => this.tracer(true).open_calls(site),
            None => (!this.budget.is_spent()).then(Vec::new),
        })
    }

    fn tracer(&mut self, reads_types: bool) -> Tracer<'_> {
        let has_types = reads_types && self.index().is_some();
        Tracer::new(&self.module, self.index.as_ref().filter(|_| has_types), &mut self.readings)
    }
}
