//! Keeps what it takes to name a lock later, and names it then as its run would have.

use agent::Layout;
use foldhash::HashSet;
use language::spec::SOLE_LOCK;

use super::{NamedLock, Process};
use crate::report::finding::{Finding, ModuleAddress, Unnamed};
use crate::report::resolver::{Resolver, is_runtime};
use crate::report::{LockRef, split_bit};

/// A finding keeps this many, so that its record stays within what can be read back.
const MOST_KEPT: usize = 4096;

/// What a finding has of a lock.
pub struct Naming {
    pub phrase: String,
    pub value: String,
    pub class: Option<String>,
    /// Whether it is a variable.
    pub is_global: bool,
    /// The note that says where it was made.
    pub origin: Option<String>,
}

impl Process<'_> {
    pub(super) fn keep_if_unnamed(&mut self, lock: &NamedLock) {
        let LockRef { address, kind, created_at, whereabouts } = lock.raw;
        let module = self.layout.locate(split_bit(*address).0).map(|(loaded, _)| &loaded.module);
        let is_unnamed = module.map_or(lock.owner.is_none(), |module| !is_runtime(module) && !module.has_debug_info());
        if !is_unnamed || whereabouts.is_some() || *address == SOLE_LOCK || self.unnamed.len() == MOST_KEPT {
            return;
        }
        let created_at = created_at.and_then(|site| self.layout.locate(site));
        let unnamed = Unnamed {
            phrase: lock.to_string(),
            value: lock.value().as_str().unwrap_or_default().into(),
            kind: kind.to_string(),
            address: lock.address.clone(),
            in_process: *address,
            created_at: created_at.map(|(loaded, at)| ModuleAddress::new(Some(&loaded.module), at.0)),
        };
        if !self.unnamed.contains(&unnamed) {
            self.unnamed.push(unnamed);
        }
    }
}

/// A lock on the heap can get a name only from code that has no debug information yet.
pub(super) fn add_to(mut finding: Finding, mut unnamed: Vec<Unnamed>) -> Finding {
    let frames = || finding.steps().flat_map(|step| &step.stack.frames);
    let has_bare_code = frames().any(|frame| frame.lacks_debug_info());
    unnamed.retain(|lock| lock.address.module.is_some() || has_bare_code);
    finding.extra.unnamed = unnamed;
    finding
}

/// `stacks` are where the lock is taken or used.
pub fn name(resolver: &mut Resolver, layout: &Layout, raw: &LockRef, stacks: &[Vec<u64>]) -> Naming {
    let mut process = Process { resolver, reported: &mut HashSet::default(), unnamed: &mut Vec::new(), layout };
    let owned = stacks.iter().map(|stack| process.lock_at(raw, stack)).find(|lock| lock.owner.is_some());
    let lock = owned.unwrap_or_else(|| process.lock(raw));
    Naming {
        phrase: lock.to_string(),
        value: lock.value().as_str().unwrap_or_default().into(),
        class: lock.class_name(),
        is_global: lock.name.is_some(),
        origin: process.origin(&lock),
    }
}
