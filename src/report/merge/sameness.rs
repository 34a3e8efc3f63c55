//! Tells which findings of several reports are one, as a run would have if it had seen them all.

use foldhash::HashMap;
use serde_json::Value;

use crate::report::call_site::CallSite;
use crate::report::finding::{Finding, Step};
use crate::report::repeats::{Endings, fingerprint, fingerprint_of_set};

#[derive(Default)]
pub struct Seen {
    /// The key and the run of each finding of a program.
    of_programs: Endings<(u64, usize)>,
    /// How many of those have come, which makes their keys.
    count: u64,
    /// The run of each finding of a trace, of which there may be millions.
    of_traces: HashMap<u64, usize>,
}

/// Where a finding comes from.
#[derive(Clone, Copy)]
pub struct Source {
    pub run: usize,
    /// A run has judged its own repeats, but without lines it took each copy of a call for another.
    pub has_new_lines: bool,
    /// One that an earlier run has excused must not hide one that fails.
    pub is_excused: bool,
    /// Nor must one that a rule matches now, by callers that another lacks.
    pub is_suppressed: bool,
}

impl Seen {
    /// The key of its finding, and the run that had that first unless it is new.
    pub fn admit(&mut self, finding: &Finding, source: Source) -> (u64, Option<usize>) {
        let Finding { property, severity, message, bindings, extra, .. } = finding;
        let kind = fingerprint((property, severity, extra.kind, extra.reason, source.is_excused, source.is_suppressed));
        if let Some(place) = &finding.in_trace {
            let steps = Vec::from_iter(finding.steps().map(|step| (&step.label, step.recorded.map(|it| it.line))));
            let place = (&place.file, place.line, finding.event_index, finding.pid);
            let key = fingerprint((kind, place, message, bindings, steps));
            return (key, Some(*self.of_traces.entry(key).or_insert(source.run)).filter(|&run| run != source.run));
        }
        let (last, others) = if finding.is_of_events() {
            let mut events = Vec::from_iter(finding.steps().filter(|step| step.recorded.is_some()));
            let (last, key) = (events.pop(), |step| fingerprint((kind, site(step))));
            let is_like_last = |step: &Step| last.is_some_and(|last| last.event == step.event);
            (last.map_or(kind, key), Vec::from_iter(events.into_iter().map(|step| (key(step), is_like_last(step)))))
        } else {
            (of_locks(kind, finding), Vec::new())
        };
        self.count += 1;
        let may_repeat = |(_, run)| run != source.run || source.has_new_lines && !finding.is_deadlock();
        let earlier = self.of_programs.admit((last, others.into_iter()), (self.count, source.run), may_repeat);
        earlier.map_or((self.count, None), |(key, run)| (key, Some(run)))
    }
}

/// It leaves out what differs from one process to the next: threads, addresses and the start of a cycle.
fn of_locks(kind: u64, finding: &Finding) -> u64 {
    let Finding { bindings, extra, .. } = finding;
    let cycle = extra.cycles.as_ref().and_then(|cycles| cycles[0].as_array());
    let bound = bindings.iter().filter(|(name, _)| !extra.is_race || *name == "variable").map(|(_, value)| value);
    let names = cycle.map_or_else(|| Vec::from_iter(bound), Vec::from_iter);
    // Of a race, only the two accesses count, and not the locks around them.
    let sites = finding.steps().filter(|step| !extra.is_race || step.recorded.is_some()).map(site);
    fingerprint((kind, fingerprint_of_set(sites), fingerprint_of_set(names.into_iter().map(class))))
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
