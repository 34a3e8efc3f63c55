//! A violation of any property, with names in place of addresses: what every format is written from.

use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use monitor_core::{Kind, Time};
use serde_json::{Map, Value};
use symbols::{FunctionName, Location, Module, NoLocation};

use super::ThreadRef;
use super::trail::SavedTrail;
use crate::locks::LockProperty;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A violation. Its text is as the program had it: each format does its own escaping.
#[derive(Clone, Debug)]
pub struct Finding {
    pub property: String,
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// The process, if it is known.
    pub pid: Option<i64>,
    /// `None` if it was found at the end.
    pub event_index: Option<u64>,
    /// Where it became certain, if the events came from a file.
    pub in_trace: Option<InTrace>,
    pub bindings: Map<String, Value>,
    pub witness: Vec<Scene>,
    /// Further facts, each a clause.
    pub notes: Vec<String>,
    /// What would fix it, as a clause.
    pub help: Option<String>,
    pub extra: Extra,
}

/// The fields of the JSON object that only some findings have.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    /// The sets of locks that a cycle stands for.
    pub cycles: Option<Value>,
    /// Why a cycle is only latent.
    pub reason: Option<&'static str>,
    /// Whether it stands for more bindings than its own.
    pub stands_for_more: bool,
    pub kind: Kind,
    /// Whether it is of accesses that nothing puts in order.
    pub is_race: bool,
    /// What the spec has for it after `on`.
    pub reactions: Vec<String>,
    /// What its slice remembers of its way through the automaton.
    pub trail: Option<SavedTrail>,
    /// The command lines that showed it, as far as they are known yet, and how many more did.
    pub commands: Vec<String>,
    pub more_commands: u64,
    /// Whether the first is the one that the run began with, so that its user knows it.
    pub is_of_first_command: bool,
    /// The locks that a debug file may have better names for.
    pub unnamed: Vec<Unnamed>,
}

/// A lock as a run without debug information knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unnamed {
    /// What the sentences of its finding call it.
    pub phrase: String,
    /// What the bindings and cycles call it.
    pub value: String,
    /// The name of its `lock` block.
    pub kind: String,
    pub address: ModuleAddress,
    /// Its number in its process, as the `l` of a step has it.
    pub in_process: u64,
    pub created_at: Option<ModuleAddress>,
}

/// A place in a trace file.
#[derive(Clone, Debug)]
pub struct InTrace {
    pub file: Rc<str>,
    /// `None` at its end.
    pub line: Option<u64>,
}

/// Steps of a witness that are told together.
#[derive(Clone, Debug)]
pub struct Scene {
    /// What happens in them.
    pub heading: String,
    /// In order. The last is the one that matters most.
    pub steps: Vec<Step>,
}

/// One event of a witness.
#[derive(Clone, Debug)]
pub struct Step {
    pub event: String,
    pub thread: Option<ThreadRef>,
    pub args: Map<String, Value>,
    /// What happens here, to stand under its source line.
    pub label: String,
    /// Empty for an event from a file.
    pub stack: Stack,
    /// `None` for a lock operation.
    pub recorded: Option<Recorded>,
}

/// What the monitor has kept of an event.
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    /// In a trace file; `None` for a `startup` or `shutdown` that the file leaves out.
    pub line: Option<u64>,
    pub time: Option<Time>,
    /// The time of a row of a `.timed.` log, which has no unit.
    pub ticks: Option<i64>,
    pub tid: Option<i64>,
}

/// Where an event happened.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// Innermost first, with a frame for each inlined call.
    pub frames: Vec<Rc<Frame>>,
    /// The index of the frame to show as the place of the event.
    pub focus: usize,
}

/// A function on a stack.
#[derive(Debug)]
pub struct Frame {
    pub function: Option<FunctionName>,
    pub location: Result<Location, NoLocation>,
    pub address: ModuleAddress,
    /// Without a location: what its function is known by in every program that has it, and its offset there.
    pub in_function: Option<(u64, u64)>,
    /// Whether it belongs to the C library or a language's standard library, rather than to the user.
    pub library: bool,
}

/// An address that means the same in every process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleAddress {
    /// `None` outside all modules, where `offset` is the address in the process.
    pub module: Option<PathBuf>,
    /// The module's, in hexadecimal.
    pub build_id: Option<String>,
    pub offset: u64,
}

impl Severity {
    /// As JSON has it. It is a part of each fingerprint.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

impl Finding {
    /// It has no witness yet.
    pub fn new(property: &str, severity: Severity, message: String) -> Self {
        let (pid, event_index, in_trace, bindings, witness, notes, help, extra) = Default::default();
        Self {
            property: property.into(),
            severity,
            message,
            pid,
            event_index,
            in_trace,
            bindings,
            witness,
            notes,
            help,
            extra,
        }
    }

    pub fn of_locks(property: LockProperty, message: String) -> Self {
        Self::new(property.name(), property.severity(), message)
    }

    /// By its name alone, which a property of a spec may have too.
    pub fn lock_property(&self) -> Option<LockProperty> {
        LockProperty::named(&self.property)
    }

    pub fn is_deadlock(&self) -> bool {
        self.property == LockProperty::Deadlock.name()
    }

    /// Whether it is of a property that a monitor judges, by the events of a spec.
    pub fn is_of_events(&self) -> bool {
        !self.extra.is_race && self.steps().any(|step| step.recorded.is_some())
    }

    /// Gives it the locks of its cycle, of which the first two are its bindings.
    pub fn set_cycle(&mut self, locks: Vec<Value>) {
        self.bindings.extend(["x", "y"].map(String::from).into_iter().zip(locks.iter().cloned()));
        self.extra.cycles = Some(Value::Array(vec![locks.into()]));
    }

    /// Those of its witness, in order.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> + Clone {
        self.witness.iter().flat_map(|scene| &scene.steps)
    }

    /// Where the last of them that has a stack happened.
    pub fn last_site(&self) -> Option<String> {
        self.steps().rev().find_map(|step| step.stack.focused()).map(ToString::to_string)
    }
}

impl Step {
    /// The `event` of one that only shows where a lock of a deadlock was taken. JSON has those apart from the witness.
    pub const HOLDS: &str = "holds";

    /// The kernel's id of its thread.
    pub fn tid(&self) -> Option<i64> {
        self.thread.as_ref().and_then(|thread| thread.tid).map(|tid| tid.0.into()).or_else(|| self.recorded?.tid)
    }

    pub fn thread_name(&self) -> Option<&str> {
        self.thread.as_ref()?.name.as_deref()
    }
}

impl Stack {
    pub fn focused(&self) -> Option<&Frame> {
        self.frames.get(self.focus).map(Rc::as_ref)
    }

    /// The user's frames outside the focused one.
    pub fn callers(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().skip(self.focus + 1).map(Rc::as_ref).filter(|frame| !frame.library)
    }
}

impl Frame {
    /// The function's name without parameters.
    pub fn name(&self) -> Option<&str> {
        self.function.as_ref().map(|function| function.path.as_str())
    }

    /// Whether a debug file could tell more of it.
    pub fn lacks_debug_info(&self) -> bool {
        self.location == Err(NoLocation::NoDebugInfo)
    }

    /// The file and line, or else the module and offset.
    pub fn position(&self) -> String {
        let Ok(Location { file, line, .. }) = &self.location else { return self.address.to_string() };
        let nearby = std::env::current_dir().ok().filter(|here| here.parent().is_some());
        let file = nearby.and_then(|here| file.strip_prefix(here).ok()).unwrap_or(file);
        format!("{}:{line}", file.display())
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(formatter, "{name} ({})", self.position()),
            None => formatter.write_str(&self.position()),
        }
    }
}

impl ModuleAddress {
    pub fn new(module: Option<&Module>, offset: u64) -> Self {
        let build_id = module.and_then(Module::build_id).map(symbols::hex);
        Self { module: module.map(|module| module.path().to_owned()), build_id, offset }
    }

    pub fn module_name(&self) -> Option<std::borrow::Cow<'_, str>> {
        Some(self.module.as_ref()?.file_name()?.to_string_lossy())
    }
}

impl fmt::Display for ModuleAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.module_name() {
            Some(name) => write!(formatter, "{name}+{:#x}", self.offset),
            None => write!(formatter, "{:#x}", self.offset),
        }
    }
}
