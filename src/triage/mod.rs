//! Tells new findings from those that a baseline knows or a suppression excuses.

use crate::report::Finding;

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
    pub fn judge(&mut self, _finding: &Finding) -> Identity {
        Identity::default()
    }
}
