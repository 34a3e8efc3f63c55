//! Turns all that a run has to say into records of the chosen format, and tells the outcome and telemetry of each.

mod showings;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::Renderer;
use foldhash::HashSet;
use language::spec::Spec;
use monitor_core::Kind;

use super::documents::{Background, Document, Echo};
use super::finding::{Finding, Severity};
use super::output::Output;
use super::profile::Profile;
use super::properties::Repeated;
use super::saved::{MOST_IN_DOCUMENT, Rigour};
use super::shown_by::ShownBy;
use super::sources::Sources;
use super::{Caveat, Deed, Form, Format, Outcome, Suspect, Trial, excuses, json, text};
use crate::spool::Backlog;
use crate::telemetry::Telemetry;
use crate::triage::{Identity, Standing, Triage};
use writer::Writer;

/// The text shows this many violations of each property of a trace, and counts the rest.
const MOST_SHOWN: u64 = 5;

/// The last record of a report.
pub trait Conclusion {
    fn text(&self, outcome: &Outcome) -> String;
    fn json(&self, outcome: &Outcome) -> String;
    /// Whether the run had nothing to look at, and so cannot tell what has been fixed.
    fn is_void(&self) -> bool {
        false
    }
}

pub struct Printer {
    format: Format,
    renderer: Renderer,
    sources: Sources,
    writer: Writer,
    outcome: Outcome,
    echo: Option<Echo>,
    /// How many findings it has written.
    findings: usize,
    /// Those of the showings that it has judged.
    keys: HashSet<u64>,
    shown_by: ShownBy,
    pub background: Background,
    pub triage: Triage,
    pub telemetry: Option<Arc<Telemetry>>,
}

impl Printer {
    pub fn new(form: impl Into<Form>, output: Output) -> Self {
        let form = form.into();
        let renderer = if output.takes_colour() { Renderer::styled() } else { Renderer::plain() };
        Self {
            format: if form == Form::Text { Format::Text } else { Format::Json },
            renderer,
            sources: Sources::default(),
            writer: Writer::new(output, form.document()),
            outcome: Outcome::default(),
            echo: None,
            findings: 0,
            keys: HashSet::default(),
            shown_by: ShownBy::default(),
            background: Background::default(),
            triage: Triage::default(),
            telemetry: None,
        }
    }

    /// Tells it what a document depends on. `path` is where that goes, if not to a standard stream.
    pub fn for_run(mut self, rigour: Rigour, path: Option<&Path>) -> Self {
        self.writer.rigour = rigour;
        Self { echo: self.writer.document.and(path).and_then(Echo::of), ..self }
    }

    /// Says what is checked, and against what. Only a page shows that.
    pub fn introduce(&mut self, subject: impl FnOnce() -> String, spec: &Spec) {
        if self.writer.document == Some(Document::Html) {
            self.background = Background { subject: Some(subject()), spec: Some(spec.clone()), graph: None };
        }
    }

    /// That of what [`Self::write`] is given.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many violations of each property of a trace it should be given. The rest are only counted.
    pub fn most_shown(&self) -> u64 {
        match self.format {
            Format::Text => MOST_SHOWN,
            Format::Json if self.writer.document.is_some() => MOST_IN_DOCUMENT,
            Format::Json => u64::MAX,
        }
    }

    /// Whether another program reads it, and may show it on the terminal at any moment.
    pub fn is_piped(&self) -> bool {
        self.writer.output.is_piped()
    }

    /// One that waits for its reader only at the end of the report.
    pub fn spooled(mut self) -> Self {
        self.writer.output = self.writer.output.spooled();
        self
    }

    pub fn backlog(&self) -> Option<Backlog> {
        self.writer.output.backlog()
    }

    pub fn finding(&mut self, finding: &Finding) {
        let identity = self.triage.judge(finding);
        self.judged(finding, identity);
    }

    pub fn judged(&mut self, finding: &Finding, identity: Identity) {
        self.telemetry.iter().for_each(|telemetry| telemetry.finding(finding, &identity));
        if identity.standing != Standing::New {
            return self.excuse(finding, &identity);
        }
        self.outcome.add(&finding.property, finding.severity, finding.extra.kind);
        self.findings += 1;
        self.echo.iter_mut().for_each(|echo| echo.finding(finding));
        let record = match self.format {
            Format::Text => text::finding(finding, &self.renderer, &mut self.sources),
            Format::Json => json::finding(finding, &identity),
        };
        self.write(&record);
    }

    fn excuse(&mut self, finding: &Finding, identity: &Identity) {
        let so_far = self.outcome.excuse(finding, &identity.standing);
        if self.format == Format::Json && (finding.in_trace.is_none() || so_far <= self.most_shown()) {
            self.findings += 1;
            self.write(&json::finding(finding, identity));
        }
        if let Some(remark) = excuses::hang(finding, &identity.standing) {
            self.echo.iter().for_each(|echo| echo.remark(&remark));
            self.remark(&remark);
        }
    }

    /// How many findings of a property were known or suppressed.
    pub fn excused(&self, property: &str) -> u64 {
        self.outcome.excuses.of(property)
    }

    /// For a finding that is counted and not shown, if it is new.
    pub fn beyond_limit(&mut self, finding: &Finding, identity: Identity) {
        match identity.standing {
            Standing::New => self.count(&finding.property, finding.severity),
            _ => self.judged(finding, identity),
        }
    }

    /// For a new finding that is not shown.
    pub fn count(&mut self, property: &str, severity: Severity) {
        self.outcome.add(property, severity, Kind::Violated);
    }

    pub fn deed(&mut self, deed: &Deed) {
        self.write(&match self.format {
            Format::Text if deed.is_shortfall() => text::caveat(&deed.remark(), &self.renderer),
            Format::Text => text::remark(&deed.remark(), &self.renderer),
            Format::Json => deed.json(),
        });
    }

    /// The text of a reaction that was not done.
    pub fn shortfall(&mut self, notice: &Caveat) {
        self.write(&text::caveat(notice, &self.renderer));
    }

    pub fn caveat(&mut self, caveat: &Caveat) {
        self.outcome.add_caveat(caveat);
        self.telemetry.iter().for_each(|telemetry| _ = telemetry.metrics.caveats.inc());
        self.echo.iter_mut().for_each(|echo| echo.caveat(caveat));
        self.write(&match self.format {
            Format::Text => text::caveat(caveat, &self.renderer),
            Format::Json => json::caveat(caveat),
        });
    }

    /// Says something that takes nothing from the verdicts.
    pub fn remark(&mut self, remark: &Caveat) {
        self.write(&match self.format {
            Format::Text => text::remark(remark, &self.renderer),
            Format::Json => json::remark(remark),
        });
    }

    pub fn profile(&mut self, profile: Profile) {
        self.write(&profile.record(self.format));
    }

    pub fn trial(&mut self, suspect: &Suspect, trial: &Trial) {
        self.write(&match self.format {
            Format::Text => text::remark(&suspect.remark(trial), &self.renderer),
            Format::Json => suspect.json(trial),
        });
    }

    pub fn set_repeated(&mut self, repeated: Vec<Repeated>) {
        self.outcome.repeated = repeated;
        self.outcome.repeated.retain(|repeated| !self.outcome.excuses.covers(repeated));
    }

    pub fn fail(&mut self, error: io::Error) {
        self.writer.fail(error);
    }

    pub fn finish(&mut self, summary: &impl Conclusion) -> Outcome {
        self.outcome.excuses.are_counted = self.triage.is_on();
        let refusal = summary.is_void().then(|| self.triage.refuse_saving()).flatten();
        self.triage.remarks().iter().for_each(|remark| self.remark(remark));
        self.telemetry.take().and_then(|telemetry| telemetry.finish()).inspect(|loss| self.remark(loss));
        self.write(&match self.format {
            Format::Text => summary.text(&self.outcome),
            Format::Json => json::with_text(&summary.json(&self.outcome), &summary.text(&self.outcome)),
        });
        let echo = self.echo.take().map(|echo| (echo, summary.text(&self.outcome)));
        let outcome = self.end(true);
        echo.into_iter().filter(|_| outcome.failure.is_none()).for_each(|(echo, summary)| echo.finish(&summary));
        Outcome { unsaved: refusal.or(self.triage.save(outcome.failure.is_none()).err()), ..outcome }
    }

    /// Ends the report with no summary, so it does not take the place of an older one.
    pub fn abandon(&mut self) -> Outcome {
        self.end(false)
    }

    fn end(&mut self, is_complete: bool) -> Outcome {
        self.writer.end(&self.background, is_complete);
        Outcome { failure: self.writer.failure.take(), ..std::mem::take(&mut self.outcome) }
    }

    /// Ends the report of a run that could not begin. Nothing more is written.
    pub fn withdraw(&mut self) {
        self.writer.close(false);
    }

    pub fn has_failed(&self) -> bool {
        self.writer.failure.is_some()
    }

    pub fn flush(&mut self) {
        self.writer.flush();
    }

    pub fn write(&mut self, record: &str) {
        self.writer.write(record);
    }
}
