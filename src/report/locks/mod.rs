//! Turns lock findings into [`Finding`]s, once for each tuple of call sites and named locks.

pub mod classes;
mod cycle;
mod deadlock;
mod misuse;
pub mod races;
pub mod unnamed;
pub mod wording;

use std::fmt;
use std::sync::Arc;

use agent::{Layout, Pid};
use foldhash::{HashMap, HashSet};
use language::spec::SOLE_LOCK;
use serde_json::{Map, Value};
use symbols::{DataName, Selector};

use super::finding::{Finding, ModuleAddress, Stack, Step, Unnamed};
use super::outcome::join;
use super::repeats::fingerprint;
use super::resolver::Resolver;
use super::{LockFinding, LockProblem, LockRef, Showing, ThreadRef, Whereabouts, call_site, lock_names};
use crate::locks::classes::{Class, Sighting, Source, classify};
use misuse::Misuse;

/// A message names at most this many locks, and a witness of more edges or locks shows one of each kind.
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub struct LockFindings {
    reported: HashSet<u64>,
    /// By the key of each deadlock, the first process that had it.
    hung: HashMap<u64, Pid>,
    /// Those of the finding that is being explained.
    unnamed: Vec<Unnamed>,
}

impl LockFindings {
    pub fn explain(&mut self, raw: &LockFinding, resolver: &mut Resolver) -> Showing {
        self.unnamed.clear();
        let mut process =
            Process { resolver, reported: &mut self.reported, unnamed: &mut self.unnamed, layout: &raw.layout };
        let showing = match &raw.problem {
            LockProblem::Cycle { edges, latent } => process.cycle(edges, latent.as_ref()),
            LockProblem::UnlockUnowned { thread, lock, stack, holder } => {
                process.misuse(Misuse::Unlock, thread, lock, stack, holder.as_ref())
            }
            LockProblem::DestroyLocked { thread, lock, stack, holder } => {
                process.misuse(Misuse::Destroy, thread, lock, stack, holder.as_ref())
            }
            LockProblem::ExitLocked { thread, held } => process.exit_locked(thread, held),
            LockProblem::Deadlock(threads) => {
                // Each deadlock of one process is of other threads, which its user may have to look at.
                let (key, finding) = process.deadlock(threads);
                Showing { key, is_first: *self.hung.entry(key).or_insert(raw.pid) == raw.pid, finding }
            }
        };
        let showing = showing.map(|finding| unnamed::add_to(finding, std::mem::take(&mut self.unnamed)));
        showing.map(|finding| Finding { pid: Some(raw.pid.0.into()), event_index: raw.event_index, ..finding })
    }
}

/// What explaining a finding of one process takes.
struct Process<'a> {
    resolver: &'a mut Resolver,
    reported: &'a mut HashSet<u64>,
    unnamed: &'a mut Vec<Unnamed>,
    layout: &'a Layout,
}

impl Process<'_> {
    fn lock<'a>(&mut self, raw: &'a LockRef) -> NamedLock<'a> {
        self.lock_at(raw, &[])
    }

    /// `stack` is where it is taken or used, which may tell whose field it is.
    fn lock_at<'a>(&mut self, raw: &'a LockRef, stack: &[u64]) -> NamedLock<'a> {
        let (address, name) = self.resolver.data(self.layout, raw.address);
        let sighting = Sighting { address: raw.address, created_at: raw.created_at, stack };
        let owner = name.is_none().then(|| classify(self.resolver, self.layout, sighting)).flatten();
        let definition = name.as_ref().and_then(|name| self.resolver.definition(self.layout, raw.address, name));
        let lock =
            NamedLock { raw, address, name, definition, owner: owner.filter(|class| class.source == Source::Name) };
        self.keep_if_unnamed(&lock);
        lock
    }

    fn stack(&mut self, addresses: &[u64]) -> Stack {
        call_site::focus(self.resolver.frames(self.layout, addresses))
    }

    /// Where a lock without a name came from.
    fn origin(&mut self, lock: &NamedLock) -> Option<String> {
        let stack = self.stack(&[lock.raw.created_at.filter(|_| lock.name.is_none())?]);
        Some(format!("{lock} was created in {}", stack.focused()?))
    }
}

struct NamedLock<'a> {
    raw: &'a LockRef,
    address: ModuleAddress,
    name: Option<DataName>,
    /// That of the variable which has the name.
    definition: Option<u64>,
    /// The field that a lock with no name is, or what points at it.
    owner: Option<Arc<Class>>,
}

impl NamedLock<'_> {
    /// The same for the elements of an array, for one field of all objects, and for all other locks without names.
    fn class(&self) -> Option<u64> {
        let Some(name) = &self.name else { return self.owner.as_ref().map(|class| fingerprint(&class.name)) };
        let fields: Vec<_> = name.selectors.iter().filter(|selector| matches!(selector, Selector::Field(_))).collect();
        Some(fingerprint((self.definition, fields)))
    }

    /// What it and its like are called in every run, whichever compiler made the program.
    fn class_name(&self) -> Option<String> {
        let Some(DataName { variable, selectors, .. }) = &self.name else {
            let sole = (self.raw.address == SOLE_LOCK).then(|| self.raw.kind.to_string());
            return sole.or_else(|| Some(self.owner.as_ref()?.name.clone()));
        };
        // clang calls a local static of C `function.variable`.
        let variable = variable.rsplit('.').next()?.to_owned();
        Some(selectors.iter().fold(variable, |name, selector| match selector {
            Selector::Field(field) => format!("{name}.{field}"),
            Selector::Index(_) => name + "[]",
            Selector::Bytes(_) => name,
        }))
    }

    /// Its name for scripts.
    fn value(&self) -> Value {
        let name =
            self.raw.whereabouts.as_ref().map(Whereabouts::to_string).or(self.name.as_ref().map(DataName::to_string));
        let name = name.or((self.raw.address == SOLE_LOCK).then(|| self.raw.kind.to_string()));
        name.unwrap_or_else(|| self.address.to_string()).into()
    }

    fn step(&self, event: &str, thread: &ThreadRef, label: String, stack: Stack) -> Step {
        let label = through_wrapper(label, &stack);
        let mut args = Map::from_iter([("l".into(), format!("{:#x}", self.raw.address).into())]);
        args.extend(self.class_name().map(|class| ("class".into(), class.into())));
        Step { event: event.into(), thread: Some(thread.clone()), args, label, stack, recorded: None }
    }

    fn acquisition(&self, thread: &ThreadRef, verb: &str, shared: bool, stack: Stack) -> Step {
        let event = if shared { "acquire_shared" } else { "acquire" };
        self.step(event, thread, format!("{verb} {self}{}", mode(shared)), stack)
    }
}

impl fmt::Display for NamedLock<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.raw.whereabouts, &self.name) {
            (Some(whereabouts), _) => write!(formatter, "`{whereabouts}`"),
            (None, Some(name)) => write!(formatter, "{}`{name}`", lock_names::title(&self.raw.kind, name)),
            (None, None) if self.raw.address == SOLE_LOCK => write!(formatter, "the {}", self.raw.kind),
            (None, None) => match &self.owner {
                Some(class) => write!(formatter, "`{}` at {}", class.name, self.address),
                None => write!(formatter, "the {} at {}", self.raw.kind, self.address),
            },
        }
    }
}

impl fmt::Display for Whereabouts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, byte: 0 } => formatter.write_str(path),
            Self::File { path, byte } => write!(formatter, "{path}[{byte}..]"),
            Self::Memory { path, offset } => write!(formatter, "{}+{offset:#x}", path.as_deref().unwrap_or("[shared]")),
        }
    }
}

impl fmt::Display for ThreadRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "thread {}", self.number)?;
        self.name.iter().filter(|name| !name.is_empty()).try_for_each(|name| write!(formatter, " \"{name}\""))
    }
}

pub(super) fn through_wrapper(label: String, stack: &Stack) -> String {
    match call_site::wrapper(stack) {
        Some(wrapper) => format!("{label}, through {}", wrapper.name().map_or_else(|| wrapper.position(), From::from)),
        None => label,
    }
}

pub(super) fn mode(shared: bool) -> &'static str {
    if shared { " for reading" } else { "" }
}

fn list(locks: impl Iterator<Item = impl fmt::Display>) -> String {
    join(locks, MOST_LISTED)
}

/// All of a few parts, or of many the first with each key.
fn representatives<T>(mut parts: Vec<T>, key: impl Fn(&T) -> u64) -> Vec<T> {
    if parts.len() > MOST_LISTED {
        let mut seen = HashSet::default();
        parts.retain(|part| seen.insert(key(part)));
    }
    parts
}
