//! Tells new findings from those that a baseline knows or a suppression excuses.

mod arguments;
mod baseline;
mod essence;
mod file;
mod format;
mod names;
mod saving;
mod suppressions;
mod template;

use monitor_core::Kind;

use crate::failure::Failure;
use crate::report::{Caveat, Finding};
pub use arguments::Triaging;
use baseline::Baseline;
use essence::Essence;
use saving::Saving;
use suppressions::Suppressions;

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
pub struct Triage {
    suppressions: Option<Suppressions>,
    baseline: Option<Baseline>,
    saving: Option<Saving>,
}

impl Triage {
    /// Whether it must judge every finding, even one that is only counted.
    pub fn is_on(&self) -> bool {
        self.suppressions.is_some() || self.baseline.is_some() || self.saving.is_some()
    }

    pub fn judge(&mut self, finding: &Finding) -> Identity {
        self.judge_again(finding, Standing::New)
    }

    pub fn suppresses(&mut self, finding: &Finding) -> bool {
        let rules = self.suppressions.as_mut().filter(|_| finding.extra.kind != Kind::Matched);
        rules.is_some_and(|rules| rules.excuse(finding, &Essence::of(finding).0.fingerprint()).is_some())
    }

    /// For a finding of a saved report. Its standing there holds unless a file of that kind is given again.
    pub fn judge_again(&mut self, finding: &Finding, earlier: Standing) -> Identity {
        let (essence, place) = Essence::of(finding);
        let fingerprint = essence.fingerprint();
        let standing = if finding.extra.kind == Kind::Matched {
            Standing::New
        } else if let Some(rule) = self.suppressions.as_mut().and_then(|rules| rules.excuse(finding, &fingerprint)) {
            Standing::Suppressed(rule)
        } else if self.suppressions.is_none() && matches!(earlier, Standing::Suppressed(_)) {
            earlier
        } else {
            let was_known = earlier == Standing::Known;
            let is_known = self.baseline.as_mut().map_or(was_known, |known| known.claim(&essence, &fingerprint, place));
            if let Some(saving) = &mut self.saving {
                saving.add(essence, place);
            }
            if is_known { Standing::Known } else { Standing::New }
        };
        Identity { fingerprint, standing }
    }

    /// What is to be said at the end of a report.
    pub fn remarks(&self) -> Vec<Caveat> {
        let unused = self.suppressions.iter().flat_map(Suppressions::unused);
        let of_baseline = self.baseline.iter().flat_map(Baseline::remarks);
        unused.chain(of_baseline).chain(self.saving.iter().flat_map(Saving::remarks)).collect()
    }

    /// Leaves the baseline as it is, after a run that watched nothing.
    pub fn refuse_saving(&mut self) -> Option<Failure> {
        self.saving.take().map(Saving::refuse)
    }

    /// Writes the baseline, if one is asked for, once the report has ended.
    pub fn save(&mut self, is_report_whole: bool) -> Result<(), Failure> {
        self.saving.take().map_or(Ok(()), |saving| saving.write(is_report_whole))
    }
}
