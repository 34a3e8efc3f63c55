//! Writes records in the chosen format, and counts them.

use std::collections::BTreeSet;
use std::io;

use annotate_snippets::Renderer;

use super::finding::{Finding, Severity};
use super::output::Output;
use super::{Caveat, Format, Outcome, Summary, json, text};

pub struct Printer {
    format: Format,
    renderer: Renderer,
    output: Output,
    outcome: Outcome,
    violated: BTreeSet<String>,
}

impl Printer {
    pub fn new(format: Format, output: Output) -> Self {
        let renderer = if output.takes_colour() { Renderer::styled() } else { Renderer::plain() };
        Self { format, renderer, output, outcome: Outcome::default(), violated: BTreeSet::new() }
    }

    pub fn finding(&mut self, finding: &Finding) {
        *match finding.severity {
            Severity::Error => &mut self.outcome.errors,
            Severity::Warning => &mut self.outcome.warnings,
            Severity::Note => &mut self.outcome.notes,
        } += 1;
        self.violated.insert(finding.property.clone());
        self.write(&match self.format {
            Format::Text => text::finding(finding, &self.renderer),
            Format::Json => json::finding(finding),
        });
    }

    pub fn caveat(&mut self, caveat: &Caveat) {
        self.outcome.caveats += 1;
        self.write(&match self.format {
            Format::Text => text::caveat(caveat, &self.renderer),
            Format::Json => json::caveat(caveat),
        });
    }

    /// Nothing is written after a failure, so a report with a gap never has a summary.
    pub fn fail(&mut self, error: io::Error) {
        self.outcome.failure.get_or_insert(error);
    }

    pub fn finish(&mut self, summary: &Summary) -> Outcome {
        self.write(&match self.format {
            Format::Text => summary.text(&self.outcome),
            Format::Json => summary.json(&self.outcome, &self.violated),
        });
        std::mem::take(&mut self.outcome)
    }

    fn write(&mut self, record: &str) {
        if self.outcome.failure.is_none() {
            self.outcome.failure = self.output.write(record).err();
        }
    }
}
