//! Writes records in the chosen format, and counts them.

use std::io;
use std::sync::Arc;

use agent::Invocation;
use annotate_snippets::Renderer;
use foldhash::HashSet;
use language::spec::Spec;
use monitor_core::Kind;

use super::documents::{Background, Document, Echo};
use super::finding::{Finding, Severity};
use super::output::Output;
use super::profile::Profile;
use super::properties::Repeated;
use super::saved::{MOST_IN_DOCUMENT, Rigour, Saved};
use super::shown_by::{Showing, ShownBy};
use super::{Caveat, Deed, Form, Format, Outcome, Suspect, Trial, excuses, json, text};
use crate::spool::Backlog;
use crate::telemetry::Telemetry;
use crate::triage::{Identity, Standing, Triage};

/// Records are written without a [`Printer::flush`] once they have this many bytes.
const MOST_UNWRITTEN: usize = 64 << 10;
/// The text shows this many violations of each property of a trace, and counts the rest.
const MOST_SHOWN: u64 = 5;
/// An outcome has the text of this many caveats.
const MOST_KEPT: usize = 16;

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
    output: Output,
    outcome: Outcome,
    unwritten: String,
    /// What the JSON records become at the end. Until then they stay unwritten.
    document: Option<Document>,
    rigour: Rigour,
    echo: Option<Echo>,
    /// How many findings it has written.
    findings: usize,
    /// Those of the [`Showing`]s that it has judged.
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
            output,
            outcome: Outcome::default(),
            unwritten: String::new(),
            document: form.document(),
            rigour: Rigour::default(),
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
    pub fn for_run(self, rigour: Rigour, path: Option<&std::path::Path>) -> Self {
        Self { rigour, echo: self.document.and(path).and_then(Echo::of), ..self }
    }

    /// Says what is checked, and against what. Only a page shows that.
    pub fn introduce(&mut self, subject: impl FnOnce() -> String, spec: &Spec) {
        if self.document == Some(Document::Html) {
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
            Format::Json if self.document.is_some() => MOST_IN_DOCUMENT,
            Format::Json => u64::MAX,
        }
    }

    /// Whether another program reads it, and may show it on the terminal at any moment.
    pub fn is_piped(&self) -> bool {
        self.output.is_piped()
    }

    /// One that waits for its reader only at the end of the report.
    pub fn spooled(self) -> Self {
        Self { output: self.output.spooled(), ..self }
    }

    pub fn backlog(&self) -> Option<Backlog> {
        self.output.backlog()
    }

    /// Writes a finding of a program, with the first of the commands that took part in it, and says whether it is new.
    /// A repeat only adds those.
    pub fn showing(&mut self, Showing { key, is_first, mut finding }: Showing, invocations: &[Invocation]) -> bool {
        // A rule may match the callers of one showing and not of another, and then they are two findings.
        let key = if self.triage.suppresses(&finding) { !key } else { key };
        let mut is_new = false;
        if is_first || self.keys.contains(&!key) && !self.keys.contains(&key) {
            if let Some(Invocation { command, is_first, .. }) = invocations.iter().find(|it| !it.command.is_empty()) {
                finding.extra.commands = vec![command.to_string()];
                finding.extra.is_of_first_command = *is_first;
            }
            let identity = self.triage.judge(&finding);
            is_new = identity.standing == Standing::New;
            self.keys.insert(key);
            self.begin(key, &finding, identity);
        } else if let Some(remark) = excuses::hang_again(&finding, self.shown_by.title(key)) {
            self.remark(&remark);
        }
        invocations.iter().for_each(|invocation| self.shown_by.add(key, invocation));
        is_new
    }

    /// Writes which commands showed the findings that several did.
    pub fn list_commands(&mut self) {
        std::mem::take(&mut self.shown_by).into_records(self.format).for_each(|record| self.write(&record));
    }

    pub fn finding(&mut self, finding: &Finding) {
        let identity = self.triage.judge(finding);
        self.judged(finding, identity);
    }

    /// Writes a finding to which commands may be added under this key.
    pub fn begin(&mut self, key: u64, finding: &Finding, identity: Identity) {
        let (is_shown, before) = (identity.standing == Standing::New, self.findings);
        self.judged(finding, identity);
        if finding.in_trace.is_none() && self.findings > before {
            self.shown_by.begin(key, self.findings, is_shown.then_some(finding));
        }
    }

    /// For those of a saved report, which has only counted `more`.
    pub fn add_commands(&mut self, key: u64, commands: Vec<String>, more: u64) {
        let invocation = |command: String| Invocation { command: command.into(), ..Invocation::default() };
        commands.into_iter().for_each(|command| self.shown_by.add(key, &invocation(command)));
        self.shown_by.add_counted(key, more);
    }

    pub fn judged(&mut self, finding: &Finding, identity: Identity) {
        self.telemetry.iter().for_each(|telemetry| telemetry.finding(finding, &identity));
        match finding.extra.kind {
            _ if identity.standing != Standing::New => return self.excuse(finding, &identity),
            Kind::Matched => {}
            // The trace that did happen has not broken the property.
            Kind::Prevented => self.tally(finding.severity),
            Kind::Violated => self.count(&finding.property, finding.severity),
        }
        self.findings += 1;
        self.echo.iter_mut().for_each(|echo| echo.finding(finding));
        self.write(&match self.format {
            Format::Text => text::finding(finding, &self.renderer),
            Format::Json => json::finding(finding, &identity),
        });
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
        self.tally(severity);
        if !self.outcome.violated.contains(property) {
            self.outcome.violated.insert(property.into());
        }
    }

    fn tally(&mut self, severity: Severity) {
        *match severity {
            Severity::Error => &mut self.outcome.errors,
            Severity::Warning => &mut self.outcome.warnings,
            Severity::Note => &mut self.outcome.notes,
        } += 1;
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
        self.outcome.caveats += 1;
        self.telemetry.iter().for_each(|telemetry| _ = telemetry.metrics.caveats.inc());
        self.echo.iter_mut().for_each(|echo| echo.caveat(caveat));
        if self.outcome.first_caveats.len() < MOST_KEPT {
            self.outcome.first_caveats.push(caveat.clone());
        }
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

    /// Nothing is written after a failure, so a report with a gap never has a summary.
    pub fn fail(&mut self, error: io::Error) {
        self.outcome.failure.get_or_insert(error);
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
        if let Some(document) = self.document.take() {
            let mut report = Saved::new(self.rigour);
            match self.unwritten.lines().try_for_each(|record| report.add(record)) {
                Ok(()) => self.unwritten = document.write(&report, &self.background),
                Err(error) => self.fail(error.into()),
            }
        }
        self.write_out();
        self.close(is_complete);
        std::mem::take(&mut self.outcome)
    }

    /// Nothing more is written.
    pub fn close(&mut self, is_complete: bool) {
        if let Err(error) = self.output.close(is_complete && !self.has_failed()) {
            self.fail(error);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.failure.is_some()
    }

    pub fn flush(&mut self) {
        if !self.unwritten.is_empty() {
            self.write_out();
        }
    }

    pub fn write(&mut self, record: &str) {
        self.unwritten += record;
        if self.unwritten.len() >= MOST_UNWRITTEN {
            self.write_out();
        }
    }

    fn write_out(&mut self) {
        if self.document.is_some() {
            return;
        }
        if !self.has_failed() {
            self.outcome.failure = self.output.write(self.unwritten.as_bytes()).err();
        }
        self.unwritten.clear();
    }
}
