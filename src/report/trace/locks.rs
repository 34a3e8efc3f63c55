//! Reports the check of a RAPID lock trace.

use std::rc::Rc;

use foldhash::HashSet;
use language::hierarchy::Hierarchy;
use lock_graph::{Latency, Losses};
use monitor_core::Verdict;
use serde_json::{Map, Value, json};

use super::summary::{Judged, TraceSummary};
use crate::locks::{Inversion, LockProperty, TraceFindings};
use crate::report::finding::{Finding, InTrace, Recorded, Scene, Stack, Step};
use crate::report::locks::wording;
use crate::report::printer::Printer;
use crate::report::{Caveat, Outcome, list};
use crate::trace::{Act, Census, LockTrace, Operation};

/// A trace shows neither the end of a lock nor that of a thread.
const UNSEEN: [LockProperty; 2] = [LockProperty::DestroyLocked, LockProperty::ExitLocked];

pub struct LockTraceReport<'a> {
    pub trace: &'a LockTrace,
    pub hierarchy: &'a Hierarchy,
    /// What the trace is called.
    pub file: Rc<str>,
    pub is_prefix: bool,
}

impl LockTraceReport<'_> {
    pub fn write(&self, found: &TraceFindings, mut printer: Printer) -> Outcome {
        let findings: Vec<_> = (found.inversions.iter().map(|inversion| self.inversion(inversion)))
            .chain(found.deadlocks.iter().map(|requests| self.deadlock(requests)))
            .chain(self.against_hierarchy(&found.nestings))
            .chain(found.strays.iter().map(|release| self.stray(release)))
            .collect();
        findings.iter().for_each(|finding| printer.finding(finding));
        let doubt = match found.losses {
            _ if self.trace.is_cut_short => {
                Some("the rest of the trace is unread, since its names would pass --max-memory")
            }
            _ if self.trace.locks.count() == 0 => Some("the trace has no lock operation"),
            Losses { evicted: 0, unfinished_searches: 0 } => None,
            _ => Some("the locks are too many or too entangled to try every cycle"),
        };
        if let Some(doubt) = doubt {
            printer.caveat(&Caveat { message: doubt.into(), help: None });
        } else if !found.has_all_lock_sets {
            let message = "too many sets of locks make these cycles to list them all".into();
            printer.remark(&Caveat { message, help: None });
        }
        let clean = if self.is_prefix { Verdict::PresumablyTrue } else { Verdict::True };
        let judged = |name| {
            let violations = findings.iter().filter(|finding| finding.property == name).count() as u64;
            Judged {
                matches: 0,
                name,
                verdict: Some(if violations == 0 { clean } else { Verdict::False }),
                violations,
                shown: violations,
            }
        };
        let checked = LockProperty::checked(!self.hierarchy.levels.is_empty()).filter(|it| !UNSEEN.contains(it));
        printer.finish(&TraceSummary {
            estimates: &[],
            trace: &self.file,
            census: &Census { records: self.trace.events, ..Census::default() },
            properties: checked.map(LockProperty::name).map(judged).collect(),
            doubt: doubt.map(String::from),
            is_prefix: self.is_prefix,
            shard: None,
        })
    }

    fn inversion(&self, Inversion { cycle, lines, lock_sets }: &Inversion) -> Finding {
        let name = |lock: lock_graph::Lock| self.trace.locks.text(lock.place.address);
        let latent = cycle.latent.map(|latency| match latency {
            Latency::Gate(gate) => wording::gate(gate.map(|gate| format!("`{}`", name(gate)))),
            Latency::SameThread => wording::same_thread(),
            Latency::Ordered => wording::ordered(),
        });
        let names: Vec<_> = cycle.steps.iter().map(|step| name(step.held.lock)).collect();
        let mut finding = wording::of_cycle(&list(&names), names.len(), latent);
        finding.set_cycle(names.iter().map(|&name| name.into()).collect());
        let texts = |set: &Vec<u64>| Vec::from_iter(set.iter().map(|&lock| self.trace.locks.text(lock)));
        finding.extra.cycles = Some(json!(Vec::from_iter(lock_sets.iter().map(texts))));
        if lock_sets.len() > 1 {
            finding
                .notes
                .push(format!("{} sets of locks make a cycle here; --format json lists them", lock_sets.len()));
        }
        finding.help = Some(wording::one_order(list(&names[..1]), list(&names[1..2])));
        let steps = cycle.steps.iter().zip(lines).map(|(step, &line)| {
            let act = Act::Request(step.wanted.lock.place.address as u32);
            let request = Operation { line, thread: step.thread.0, act, location: step.wanted.site as u32 };
            self.nested(name(step.held.lock), step.held.site, &request)
        });
        self.placed(finding, steps.collect())
    }

    /// A lock's class is its name.
    fn against_hierarchy(&self, nestings: &[(u32, u64, Operation)]) -> Vec<Finding> {
        let levels = |lock: &str| {
            let levels = self.hierarchy.levels.iter().enumerate();
            Vec::from_iter(levels.filter(|(_, level)| level.pattern.matches(lock)).map(|(index, _)| index))
        };
        let mut sites = HashSet::default();
        let judge = |&(held, site, request): &(u32, u64, Operation)| {
            let Act::Request(wanted) = request.act else { return None };
            let [held, wanted] = [held, wanted].map(|lock| self.trace.locks.text(lock.into()));
            let order = self.hierarchy.spell(&self.hierarchy.chain(&levels(wanted), &levels(held))?);
            let message = format!("`{wanted}` is taken while `{held}` is held, against the order `{order}`");
            let finding = Finding::of_locks(LockProperty::Hierarchy, message);
            sites
                .insert((site, request.location))
                .then(|| self.placed(finding, vec![self.nested(held, site, &request)]))
        };
        nestings.iter().filter_map(judge).collect()
    }

    fn nested(&self, held: &str, site: u64, request: &Operation) -> Step {
        let mut step = self.step(request);
        step.label += &format!(", and holds `{held}`{}", self.at(" from", site));
        step.args.insert("holds".into(), held.into());
        step
    }

    fn deadlock(&self, requests: &[Operation]) -> Finding {
        let threads = list(requests.iter().map(|request| self.trace.threads.text(request.thread.into())));
        let message = format!("the trace ends with {threads} waiting for each other's locks");
        let steps = requests.iter().map(|request| self.step(request)).collect();
        self.placed(Finding::of_locks(LockProperty::Deadlock, message), steps)
    }

    fn stray(&self, release: &Operation) -> Finding {
        let step = self.step(release);
        let message = format!("{}, but does not hold it", step.label);
        self.placed(Finding::of_locks(LockProperty::UnlockUnowned, message), vec![step])
    }

    fn placed(&self, finding: Finding, steps: Vec<Step>) -> Finding {
        let line = steps.iter().filter_map(|step| step.recorded?.line).max();
        let in_trace = Some(InTrace { file: Rc::clone(&self.file), line });
        Finding { in_trace, witness: vec![Scene { heading: String::new(), steps }], ..finding }
    }

    fn step(&self, &Operation { line, thread, act, location }: &Operation) -> Step {
        let (event, verb, lock) = match act {
            Act::Release(lock) => ("release", "releases", lock),
            Act::Request(lock) => ("acquire", "waits for", lock),
            _ => unreachable!("a finding has only requests and releases"),
        };
        let LockTrace { threads, locks, locations, .. } = self.trace;
        let (thread, lock) = (threads.text(thread.into()), locks.text(lock.into()));
        let args = [("l", lock), ("thread", thread), ("location", locations.text(location.into()))];
        Step {
            event: event.into(),
            thread: None,
            args: Map::from_iter(args.map(|(name, text)| (name.into(), Value::from(text)))),
            label: format!("`{thread}` {verb} `{lock}`{}", self.at(" at", location.into())),
            stack: Stack::default(),
            recorded: Some(Recorded { line: Some(line), time: None, ticks: None, tid: None }),
        }
    }

    fn at(&self, preposition: &str, location: u64) -> String {
        match self.trace.locations.text(location) {
            "" => String::new(),
            location => format!("{preposition} location {location}"),
        }
    }
}
