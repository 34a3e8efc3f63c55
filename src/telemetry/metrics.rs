//! The counts of a run. Every label comes from the spec, and every series is there from the start.

use language::spec::Spec;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::usage::Usage;
use crate::locks::LockProperty;
use crate::races::VIEW_CONSISTENCY;
use crate::report::{Finding, Severity};
use crate::triage::Standing;

const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];
const EXCUSES: [&str; 2] = ["known", "suppressed"];

type ByProperty = Family<[(&'static str, String); 2], Counter>;

#[derive(Default)]
pub struct Metrics {
    violations: ByProperty,
    excused: ByProperty,
    occurrences: Family<[(&'static str, String); 1], Counter>,
    /// Those series, in the order of the spec's properties.
    occurrences_by_index: Vec<Counter>,
    events: Counter,
    processes: Counter,
    running: Gauge,
    acquisitions: Counter,
    lost: Counter,
    pub caveats: Counter,
    pub overhead_sheddings: Counter,
    pub(super) deliveries: Deliveries,
}

/// What has become of the records for a collector.
#[derive(Clone, Default)]
pub struct Deliveries {
    pub sent: Counter,
    pub dropped: Counter,
    pub pending: Gauge,
    pub failed_requests: Counter,
}

fn label(name: &'static str, value: &str) -> (&'static str, String) {
    (name, value.into())
}

impl Metrics {
    pub(super) fn new(spec: &Spec) -> Self {
        let mut metrics = Self::default();
        let own = Vec::from_iter(spec.properties.iter().map(|property| property.name.as_str()));
        let of_locks = LockProperty::checked(!spec.hierarchy.levels.is_empty()).filter(|_| !spec.locks.is_empty());
        let of_views = spec.events.iter().any(|event| event.is_of_watch()).then_some(VIEW_CONSISTENCY);
        for property in own.iter().copied().chain(Vec::from_iter(of_locks.map(LockProperty::name).chain(of_views))) {
            // A violation that was prevented, or that an assumption excuses, has a lower severity than its property.
            SEVERITIES.into_iter().for_each(|severity| _ = metrics.violations(property, severity));
            EXCUSES.into_iter().for_each(|excuse| _ = metrics.excused(property, excuse));
        }
        let series = own.iter().map(|name| metrics.occurrences.get_or_create_owned(&[label("property", name)]));
        metrics.occurrences_by_index = series.collect();
        metrics
    }

    fn violations(&self, property: &str, severity: Severity) -> Counter {
        self.violations.get_or_create_owned(&[label("property", property), label("severity", severity.name())])
    }

    fn excused(&self, property: &str, standing: &str) -> Counter {
        self.excused.get_or_create_owned(&[label("property", property), label("standing", standing)])
    }

    pub(super) fn finding(&self, finding: &Finding, standing: &Standing) {
        let [known, suppressed] = EXCUSES;
        match standing {
            Standing::New => self.violations(&finding.property, finding.severity).inc(),
            Standing::Known => self.excused(&finding.property, known).inc(),
            Standing::Suppressed(_) => self.excused(&finding.property, suppressed).inc(),
        };
    }

    /// Takes the totals so far: of declared events, and of the violations of each property with their repeats.
    pub fn judged(&self, events: u64, occurrences: impl Iterator<Item = u64>) {
        let totals = self.occurrences_by_index.iter().zip(occurrences).chain([(&self.events, events)]);
        totals.for_each(|(counter, total)| _ = counter.inc_by(total.saturating_sub(counter.get())));
    }

    pub fn probes_counted(&self, more: agent::Progress) {
        self.acquisitions.inc_by(more.acquisitions);
        self.lost.inc_by(more.lost);
    }

    /// The process counts as running until the result is dropped.
    pub fn process_started(&self) -> Running {
        self.processes.inc();
        self.running.inc();
        Running(self.running.clone())
    }

    pub(super) fn registry(&self) -> Registry {
        let mut registry = Registry::with_prefix("rvtrace");
        let Deliveries { sent, dropped, pending, failed_requests } = &self.deliveries;
        registry.register("violations", "New violations, without repeats", self.violations.clone());
        registry.register("excused", "Violations that a baseline or a suppression excuses", self.excused.clone());
        registry.register("occurrences", "Violations of any standing, with repeats", self.occurrences.clone());
        for (name, help, counter) in [
            ("caveats", "Reasons why a part of the program is not watched", &self.caveats),
            ("overhead_sheddings", "Times that --max-overhead has shed probes", &self.overhead_sheddings),
            ("events", "Declared events", &self.events),
            ("lock_acquisitions", "Times that a lock was taken or waited for", &self.acquisitions),
            ("lost_events", "Events that could not be delivered", &self.lost),
            ("processes", "Processes that have been watched", &self.processes),
            ("otlp_sent_records", "Violations that the collector has taken", sent),
            ("otlp_dropped_records", "Violations that the collector will never get", dropped),
            ("otlp_failed_requests", "Requests to the collector that failed", failed_requests),
        ] {
            registry.register(name, help, counter.clone());
        }
        registry.register("otlp_pending_records", "Violations that wait for the collector", pending.clone());
        registry.register("running_processes", "Processes that are being watched", self.running.clone());
        registry.register("build", "The version of rvtrace", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        registry.register_collector(Box::new(Usage));
        registry
    }
}

pub struct Running(Gauge);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.dec();
    }
}
