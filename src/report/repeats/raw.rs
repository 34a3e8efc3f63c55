//! Recognises a repeat of a lock finding by its addresses and command alone, before it is queued or symbolised.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use agent::LoadedModule;
use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::{fingerprint, fingerprint_of_set};
use crate::report::{LockFinding, LockProblem};

/// [`RawRepeats`] starts afresh at this size. What it forgets is still caught once it has names.
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub struct RawRepeats(HashSet<u64>);

impl RawRepeats {
    pub fn is_new(&mut self, finding: &LockFinding) -> bool {
        if self.0.len() >= MOST_REMEMBERED {
            self.0.clear();
        }
        self.0.insert(raw_fingerprint(finding))
    }
}

fn raw_fingerprint(finding: &LockFinding) -> u64 {
    // A file may be rebuilt in the middle of a run.
    let locate = |address| {
        let (LoadedModule { module, .. }, at) = finding.layout.locate(address)?;
        Some((Arc::as_ptr(module), module.path().as_os_str(), module.build_id(), at))
    };
    let part = |locks: &[u64], site: &[u64], stack: &[u64]| {
        let mut hasher = FixedState::default().build_hasher();
        // Locks outside modules have no names, so only their call sites tell them apart.
        locks.iter().for_each(|&lock| locate(lock).hash(&mut hasher));
        site.iter().chain(stack).for_each(|&code| locate(code).ok_or(code).hash(&mut hasher));
        hasher.finish()
    };
    let (reason, parts) = match &finding.problem {
        LockProblem::Cycle { edges, latent } => {
            let parts = edges.iter().map(|edge| {
                let (held, wanted) = (&edge.held, &edge.wanted);
                part(&[held.lock.address, wanted.lock.address], &[held.site, wanted.site], &edge.stack)
            });
            (latent.as_ref().map(std::mem::discriminant), fingerprint_of_set(parts))
        }
        LockProblem::UnlockUnowned { lock, stack, .. } | LockProblem::DestroyLocked { lock, stack, .. } => {
            (None, part(&[lock.address], &[], stack))
        }
        LockProblem::ExitLocked { held, .. } => {
            (None, fingerprint_of_set(held.iter().map(|taken| part(&[taken.lock.address], &[taken.site], &[]))))
        }
        LockProblem::Deadlock(threads) => {
            (None, fingerprint_of_set(threads.iter().map(|stuck| fingerprint((finding.pid, stuck.thread.tid)))))
        }
    };
    let commands = fingerprint_of_set(finding.invocations.iter().map(|it| fingerprint(&it.command)));
    fingerprint((std::mem::discriminant(&finding.problem), reason, parts, commands))
}
