//! Tells new findings from those that a baseline knows or a suppression excuses.

mod essence;
mod names;

use crate::report::Finding;
use essence::Essence;

const LOCK_PROPERTIES: [&str; 7] = [
    "lock_order",
    "lock_order_latent",
    "lock_hierarchy",
    "deadlock",
    "unlock_unowned",
    "destroy_locked",
    "exit_locked",
];

/// What a finding is across runs.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// The same after a rebuild, and after lines have moved.
    pub fingerprint: String,
    pub standing: Standing,
}

/// Only a new finding can fail a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    New,
    /// The baseline has it.
    Known,
    /// With the rule, as its file has it.
    Suppressed(String),
}

#[derive(Default)]
pub struct Triage {}

impl Triage {
    pub fn judge(&mut self, finding: &Finding) -> Identity {
        Identity { fingerprint: Essence::of(finding).0.fingerprint(), standing: Standing::New }
    }
}
