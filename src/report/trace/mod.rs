//! Reports the check of a trace file.

mod doubts;
mod locks;
mod sharded;
mod summary;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use language::spec::{EventId, Spec};
use monitor_core::shard::Shard;
use monitor_core::{Answer, Kind, Verdict, Violation};

use super::finding::{Finding, InTrace, Scene};
use super::printer::Printer;
use super::{Caveat, Deed, Estimated, Format, Outcome, answer_line, violation};
use crate::trace::Census;
use crate::triage::Standing;
pub use doubts::{doubts, misspelling};
pub use locks::LockTraceReport;
pub use sharded::{Sharded, ShardedCheck};
use summary::{Judged, TraceSummary};
pub use verdicts::{Row, table};

pub struct TraceReport<'s> {
    spec: &'s Spec,
    /// What the trace is called.
    trace: Rc<str>,
    format: Format,
    printer: Printer,
    most_shown: u64,
    /// How many each property has had.
    violations: Vec<u64>,
    matches: Vec<u64>,
    /// The events whose near misses have been told.
    misspelt: BTreeSet<EventId>,
    shard: Option<Sharded>,
}

impl<'s> TraceReport<'s> {
    pub fn new(spec: &'s Spec, trace: &str, printer: Printer) -> Self {
        let format = printer.format();
        Self {
            spec,
            trace: trace.into(),
            format,
            most_shown: printer.most_shown(),
            printer,
            violations: vec![0; spec.properties.len()],
            matches: vec![0; spec.properties.len()],
            misspelt: BTreeSet::new(),
            shard: None,
        }
    }

    /// Whether [`Self::update`] has anything to do.
    pub fn has_news(&self, violations: &[Violation], census: &Census) -> bool {
        !violations.is_empty() || census.near_misses.len() > self.misspelt.len()
    }

    /// Tells at once what a part of the trace has brought.
    pub fn update(&mut self, violations: Vec<Violation>, census: &Census) {
        for near_miss in census.near_misses.iter().filter(|(meant, _)| self.misspelt.insert(**meant)) {
            let tell = if self.spec.is_qtl() { Printer::remark } else { Printer::caveat };
            tell(&mut self.printer, &misspelling(self.spec, &self.trace, near_miss));
        }
        for violation in violations {
            let is_match = violation.kind == Kind::Matched;
            let counts = if is_match { &mut self.matches } else { &mut self.violations };
            let (property, so_far) = (&self.spec.properties[violation.property], &mut counts[violation.property]);
            *so_far += 1;
            let so_far = *so_far - if is_match { 0 } else { self.printer.excused(&property.name) };
            if so_far > self.most_shown && (is_match || !self.printer.triage.is_on()) {
                if !is_match {
                    self.printer.count(&property.name, violation.severity.into());
                }
                continue;
            }
            let mut finding = finding(violation, self.spec, &self.trace);
            let identity = self.printer.triage.judge(&finding);
            if so_far == self.most_shown && identity.standing == Standing::New {
                finding.notes.push(only_counted(is_match));
            }
            let tell = if so_far > self.most_shown { Printer::beyond_limit } else { Printer::judged };
            tell(&mut self.printer, &finding, identity);
        }
        self.printer.flush();
    }

    pub fn answer(&mut self, answers: &[Answer]) {
        answers.iter().for_each(|own| self.printer.write(&answer_line(own, own.process, self.spec, self.format)));
    }

    /// Writes lines of `--events`.
    pub fn lines(&mut self, lines: &str) {
        self.printer.write(lines);
    }

    pub fn caveat(&mut self, caveat: &Caveat) {
        self.printer.caveat(caveat);
        self.printer.flush();
    }

    pub fn remark(&mut self, remark: &Caveat) {
        self.printer.remark(remark);
    }

    pub fn deed(&mut self, deed: &Deed) {
        self.printer.deed(deed);
        self.printer.flush();
    }

    /// Whether the report can no longer be written.
    pub fn has_failed(&self) -> bool {
        self.printer.has_failed()
    }

    /// Ends the report of a trace that was not read to its end, so with no verdict.
    pub fn abandon(mut self) -> Outcome {
        self.printer.abandon()
    }

    /// Has the summary say that it is of a shard, with the checksums of its spec and trace.
    pub fn name_shard(&mut self, shard: Shard, spec: String, trace: String, prefix: bool) {
        let check = ShardedCheck { of: shard.count(), spec, trace, prefix };
        self.shard = Some(Sharded { number: shard.number(), check });
    }

    /// A verdict is `None` if the property has missed a part of the trace. One that another shard judges has no entry.
    pub fn finish(
        mut self,
        census: &Census,
        (verdicts, estimates): (&BTreeMap<usize, Option<Verdict>>, &[Estimated]),
        is_prefix: bool,
    ) -> Outcome {
        let doubts = doubts(self.spec, &self.trace, census);
        doubts.iter().for_each(|caveat| self.printer.caveat(caveat));
        for property in self.spec.properties.iter().filter(|property| property.is_of_races()) {
            self.printer.caveat(&Caveat {
                message: format!("`{}` is not judged, since a trace has no locks or order of threads", property.name),
                help: Some("check `never concurrent` on the program, or on what --record saves of it".into()),
            });
        }
        let near_miss = census
            .near_misses
            .values()
            .next()
            .filter(|_| !self.spec.is_qtl())
            .map(|(name, _)| format!("`{name}` was not checked"));
        let properties = verdicts.iter().map(|(&index, verdict)| {
            let (name, violations) = (&self.spec.properties[index].name, self.violations[index]);
            let verdict = verdict.filter(|_| !census.unknown.contains(name));
            Judged { name, verdict, violations, matches: self.matches[index], shown: violations.min(self.most_shown) }
        });
        let doubt = doubts.into_iter().next().map(|caveat| caveat.message).or(near_miss);
        self.printer.finish(&TraceSummary {
            trace: &self.trace,
            census,
            properties: properties.collect(),
            estimates,
            doubt,
            is_prefix,
            shard: self.shard,
        })
    }
}

/// The note of the last finding of a property that is shown.
pub fn only_counted(is_match: bool) -> String {
    let noun = if is_match { "matches" } else { "violations" };
    format!("any more of its {noun} are only counted; --format json lists them all")
}

/// Whether it is of a trace, and of a property that may have any number of violations there.
pub fn is_of_spec(finding: &Finding) -> bool {
    finding.in_trace.is_some() && violation::declaration(finding).is_some()
}

/// The origin of a record is its line.
fn finding(mut violation: Violation, spec: &Spec, trace: &Rc<str>) -> Finding {
    let line = |origin: u64| Some(origin).filter(|&line| line > 0);
    let steps = std::mem::take(&mut violation.witness).into_iter().map(|mut witnessed| {
        let ticks = witnessed.time.take_if(|_| spec.counts_ticks).map(|time| time.0);
        let line = line(witnessed.origin);
        let mut step = violation::step(witnessed, spec, false);
        step.recorded.iter_mut().for_each(|recorded| (recorded.line, recorded.ticks) = (line, ticks));
        step
    });
    let heading = violation::circumstances(&violation.bindings, violation.process);
    let witness = vec![Scene { heading, steps: steps.collect() }];
    let in_trace = Some(InTrace { file: Rc::clone(trace), line: violation.origin.and_then(line) });
    Finding { in_trace, witness, ..violation::finding(violation, spec) }
}
