//! Tells which findings of several reports are one, as a run would have if it had seen them all.

use serde_json::Value;

use crate::report::call_site::CallSite;
use crate::report::finding::{Finding, Step};
use crate::report::repeats::{fingerprint, fingerprint_of_set};

/// It leaves out what differs from one process to the next: threads, addresses, values and the start of a cycle.
pub fn key(finding: &Finding) -> u64 {
    let Finding { property, severity, message, bindings, extra, .. } = finding;
    let steps = || finding.witness.iter().flat_map(|scene| &scene.steps);
    let particulars = match &finding.in_trace {
        Some(place) => {
            let labels = Vec::from_iter(steps().map(|step| &step.label));
            fingerprint((&place.file, place.line, finding.event_index, message, bindings, labels))
        }
        None => {
            let cycle = extra.cycles.as_ref().and_then(|cycles| cycles[0].as_array());
            let is_of_locks = steps().all(|step| step.recorded.is_none());
            let bound =
                bindings.iter().filter(|(name, _)| is_of_locks || property == "data_race" && *name == "variable");
            let names = cycle.map_or_else(|| Vec::from_iter(bound.map(|(_, name)| name)), Vec::from_iter);
            fingerprint((fingerprint_of_set(steps().map(site)), fingerprint_of_set(names.into_iter().map(class))))
        }
    };
    fingerprint((property, *severity as u8, extra.kind, extra.reason, particulars))
}

fn site(step: &Step) -> u64 {
    match CallSite::of(&step.stack) {
        // One build may be installed at several paths.
        Some(CallSite::Code(code)) if code.build_id.is_some() => {
            fingerprint((&step.event, &code.build_id, code.offset))
        }
        site => fingerprint((&step.event, site)),
    }
}

/// The same for the elements of an array, and for all locks on the heap.
fn class(name: &Value) -> u64 {
    let name = name.as_str().filter(|name| !name.starts_with("0x")).unwrap_or_default();
    fingerprint(Vec::from_iter(name.split(['[', ']']).step_by(2)))
}
