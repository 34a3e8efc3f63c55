//! The monitor's side of mining, learning and estimating.

use std::sync::{Arc, Mutex};

use language::spec::EventId;

use super::Monitor;
use crate::BlindSpot;
use crate::atom::Atoms;
use crate::estimation::{Estimate, Estimator, Mismatch, Model, NoEstimate};
use crate::listener::{Shared, lock};

impl Monitor {
    pub(crate) fn atoms(&mut self) -> &mut Atoms {
        &mut self.world.atoms
    }

    /// The listener hears every declared event, and the values that are known by now are never freed.
    pub(crate) fn listen(&mut self, listener: Shared) {
        self.world.atoms.pin();
        self.intake.iter_mut().skip(EventId::SHUTDOWN.0).for_each(|intake| intake.is_seen = true);
        self.listener = Some(listener);
    }

    /// As [`BlindSpot::UnknownPast`], for a known number of events that are missing here.
    pub fn allow_for_missing(&mut self, process: Option<i64>, events: u64) {
        self.listener.iter().for_each(|listener| lock(listener).count_missing(events));
        self.allow_for(&BlindSpot::UnknownPast { process });
    }

    /// Any declared event may be missing anywhere, so no property that has one is judged.
    pub fn allow_for_sampling(&mut self) {
        self.allow_for(&BlindSpot::Unseen((EventId::SHUTDOWN.0 + 1..self.spec.events.len()).map(EventId).collect()));
    }

    /// Makes [`Self::estimates`] possible. It must come before the first record.
    ///
    /// `kept` is the chance that an event is in the trace. Below 1 it [allows for sampling](Self::allow_for_sampling).
    ///
    /// # Panics
    /// If `kept` is not between one in a billion and 1.
    pub fn estimate_with(&mut self, model: &Model, kept: f64) -> Result<(), Mismatch> {
        assert!((1e-9..=1.0).contains(&kept), "{kept} is no share of the events");
        let estimator = Arc::new(Mutex::new(Estimator::new(&self.spec, model, kept, &mut self.world.atoms)?));
        if kept < 1.0 {
            self.allow_for_sampling();
        }
        self.listen(estimator.clone());
        self.estimator = Some(estimator);
        Ok(())
    }

    /// For each property, how likely it is to have held on the events that were fed and those that are missing. It is
    /// empty if there is no model. Until a process has ended, what is pending in it does not fail.
    pub fn estimates(&mut self) -> Vec<Result<Estimate, NoEstimate>> {
        self.catch_up();
        self.estimator.as_ref().map(|estimator| lock(estimator).estimates(&self.world.atoms)).unwrap_or_default()
    }
}
