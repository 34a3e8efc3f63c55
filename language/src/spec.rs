//! A checked spec: what is left once imports, constants and names are resolved.

use std::path::PathBuf;

use crate::Sources;
use crate::derivation::Derivation;
use crate::diagnostic::Diagnostic;
use crate::hierarchy::Hierarchy;
use crate::interval;
use crate::pointcut::{Origin, Pointcut};
use crate::property::{Property, Severity};
use crate::value::Type;

/// The name of [`Spec::other_event`].
pub(crate) const OTHER_EVENT: &str = "other event";

/// Everything that the spec files of one run declare, in the order of declaration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
    /// `startup`, `shutdown`, and then those that it declares.
    pub events: Vec<Event>,
    /// The properties.
    pub properties: Vec<Property>,
    /// The intervals, each after those that it is made from.
    pub intervals: Vec<interval::Definition>,
    /// The `lock` blocks.
    pub locks: Vec<LockType>,
    /// All `lock order` declarations together.
    pub hierarchy: Hierarchy,
    /// The operations of all `ordering` blocks.
    pub orderings: Vec<Operation<OrderingRole>>,
    /// Whether its time bounds are in [ticks](Self::in_ticks), in place of nanoseconds.
    pub counts_ticks: bool,
    /// The first time bound of a `.qtl` file that has a unit, and so cannot be taken for ticks.
    pub qtl_time_unit: Option<Origin>,
    /// The texts that its origins point into.
    pub sources: Sources,
}

impl Spec {
    /// The event of this name.
    pub fn event_id(&self, name: &str) -> Option<EventId> {
        self.events.iter().position(|event| event.name == name).map(EventId)
    }

    /// What a record of an undeclared event is, if a property sees those.
    pub fn other_event(&self) -> Option<EventId> {
        self.events.iter().rposition(|event| event.origin.is_none() && event.name == OTHER_EVENT).map(EventId)
    }

    /// Whether it has properties, and all are of `.qtl` files.
    pub fn is_qtl(&self) -> bool {
        !self.properties.is_empty() && self.properties.iter().all(Property::is_qtl)
    }

    /// Draws a diagnostic that underlines a place in the spec, with no final line break. `styled` adds ANSI colours.
    pub fn render(
        &self,
        severity: Severity,
        origin: &Origin,
        message: &str,
        help: Option<&str>,
        styled: bool,
    ) -> String {
        let diagnostic = Diagnostic::new(self.sources.text(origin.span).map(|_| origin.span), message);
        help.into_iter().fold(diagnostic, Diagnostic::help).render(severity, &self.sources, styled)
    }
}

/// An index into [`Spec::events`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(pub usize);

impl EventId {
    /// Comes before every other event of a process.
    pub const STARTUP: Self = Self(0);
    /// Comes after the last.
    pub const SHUTDOWN: Self = Self(1);
}

/// A kind of event.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Unique in a run.
    pub name: String,
    /// The values that it carries.
    pub parameters: Vec<Parameter>,
    /// When a program raises it; `None` if it comes only from trace files.
    pub pointcut: Option<Pointcut>,
    /// How the spec derives it, if it does. It has no pointcut then.
    pub derivation: Option<Derivation>,
    /// Its name in the spec; `None` for `startup`, `shutdown` and [the other event](Spec::other_event).
    pub origin: Option<Origin>,
}

impl Event {
    /// Whether an `interval` declares it.
    pub fn is_interval(&self) -> bool {
        self.derivation == Some(Derivation::Interval)
    }

    /// Whether it is the one that `watch` gives a pointcut: `watched(variable: str, address: ptr, access: str)`.
    pub fn is_of_watch(&self) -> bool {
        let types = self.parameters.iter().map(|parameter| parameter.ty);
        self.name == "watched" && types.eq([Type::Text, Type::Pointer, Type::Text].map(Some))
    }
}

/// A value that an event carries.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Unique in its event.
    pub name: String,
    /// With none, it holds whatever a trace file gives.
    pub ty: Option<Type>,
}

/// One kind of lock.
#[derive(Clone, Debug, PartialEq)]
pub struct LockType {
    /// What reports call a lock of this kind.
    pub name: String,
    /// The C library type that such a lock is, if any.
    pub layout: Option<Layout>,
    /// How it differs from a plain mutex.
    pub traits: LockTraits,
    /// Each pointcut has one value: the lock.
    pub operations: Vec<Operation<LockRole>>,
}

/// The value of the lock of a block that has no parameter.
pub const SOLE_LOCK: u64 = u64::MAX;

/// The options of a `lock` block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LockTraits {
    /// `lenient`: a release without a hold, and the end of a held lock or of its thread, are no misuse.
    pub is_lenient: bool,
    /// `static_only`: nothing shows when such a lock ends, so only waits for those in variables make dependencies.
    pub is_static_only: bool,
    /// `writers_first`: new readers queue behind a writer that waits.
    pub prefers_writers: bool,
    /// `slow_path`: its functions have work to do only when they jump on to another, which gets the probes.
    pub has_slow_path: bool,
    /// `wraps`: the index of the block of which each acquisition takes one lock inside.
    pub wraps: Option<usize>,
}

/// A type whose bytes probes know how to read, for each C library that they recognise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `layout pthread_mutex_t`
    PosixMutex,
    /// `layout pthread_rwlock_t`
    PosixRwlock,
    /// `layout file`: the lock is the file that a descriptor is open on.
    File,
    /// `layout file_range`: it is the part of that file which a `struct flock` in the third argument names.
    FileRange,
    /// `layout process_range`: likewise, but it belongs to the process, so its threads never wait for each other.
    ProcessRange,
    /// Probes find its operations in the code by themselves.
    Rust(RustLock),
}

/// A lock of Rust's whose operations are atomic instructions, wherever the compiler has put them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RustLock {
    /// `layout std_mutex`
    StdMutex,
    /// `layout std_rwlock`
    StdRwlock,
    /// `layout parking_lot_mutex`
    ParkingLotMutex,
    /// `layout parking_lot_rwlock`
    ParkingLotRwlock,
}

impl Layout {
    /// Whether the block's parameter is a descriptor.
    pub fn is_of_file(self) -> bool {
        matches!(self, Self::File | Self::FileRange | Self::ProcessRange)
    }
}

/// A line of a `lock` or `ordering` block.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation<Role> {
    /// What the moment means.
    pub role: Role,
    /// When it happens.
    pub pointcut: Pointcut,
}

/// What a moment means for a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockRole {
    /// The thread starts to wait for the lock, and then holds it.
    Acquire,
    /// As `Acquire`, beside other readers.
    AcquireShared,
    /// The thread got the lock without waiting.
    TryAcquire,
    /// As `TryAcquire`, beside other readers.
    TryAcquireShared,
    /// A wait ended without the lock.
    Abandon,
    /// The thread gives the lock up.
    Release,
    /// The call waits for the lock and gives it up again, and takes no other meanwhile.
    Touch,
    /// A new lock begins at this address.
    Create,
    /// The lock at this address ends.
    Destroy,
}

/// What a moment means for the order between threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OrderingRole {
    /// The thread whose thread pointer (its `pthread_t`) is the value has ended.
    Join,
    /// The thread starts to wait at a barrier.
    Arrive,
    /// The thread leaves a barrier at which all have arrived.
    Depart,
    /// The child process with this id has ended.
    Await,
    /// Memory that other processes may map too has been mapped at this address.
    Share,
    /// The memory at this address is unmapped.
    Unshare,
}
