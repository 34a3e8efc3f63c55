//! Sends the records of one run after another to a printer, each finding and caveat once.

use std::path::Path;

use foldhash::HashSet;
use monitor_core::Kind;
use serde_json::Value;

use super::read::{self, Taken};
use super::repeats::Repeats;
use super::sameness::{Seen, Source};
use super::totals::Totals;
use crate::failure::Failure;
use crate::inputs;
use crate::report::answer::answer_text;
use crate::report::finding::Finding;
use crate::report::profile::Profile;
use crate::report::saved::{Record, ShownBy};
use crate::report::stripped::Namer;
use crate::report::{Caveat, Format, Outcome, Printer, count, excuses, in_json, trace};
use crate::triage::{Identity, Standing};

pub struct Merger {
    printer: Printer,
    namer: Namer,
    has_several_files: bool,
    seen: Seen,
    repeats: Repeats,
    notices: HashSet<Caveat>,
    profile: Profile,
    totals: Totals,
    /// How many `event` and `blind_spot` records were left out.
    events: u64,
    run: Run,
}

/// A file has one, or several if reports were joined end to end.
#[derive(Default)]
struct Run {
    number: usize,
    has_begun: bool,
    violations: u64,
    /// The key of each of its findings.
    findings: Vec<u64>,
    lookalikes: Vec<Lookalike>,
}

/// A finding that looks like one of a shard. Only the summary of its run tells whether it is a repeat.
struct Lookalike {
    /// The run that is that shard.
    shard: usize,
    key: u64,
    finding: Finding,
    saved: Identity,
}

impl Merger {
    pub fn new(printer: Printer, namer: Namer, has_several_files: bool) -> Self {
        let (seen, repeats, notices, profile, totals, events, run) = Default::default();
        Self { printer, namer, has_several_files, seen, repeats, notices, profile, totals, events, run }
    }

    /// Among other files, an empty one is a run that had yet to report anything.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        let name = inputs::name(path);
        let reading = read::file(path, |record, line| self.add(record, line, &name))?;
        if reading.records == 0 && !self.has_several_files {
            return Err(read::empty(path));
        }
        if reading.strays > 0 {
            let (lines, first) = (count(reading.strays, "line"), reading.first_stray);
            self.printer.remark(&Caveat {
                message: format!("passed over {lines} that rvtrace did not write, from {name}:{first} on"),
                help: Some("--output keeps a report apart from what the program prints".into()),
            });
        }
        if self.run.has_begun || reading.records == 0 {
            self.printer.caveat(&Caveat {
                message: format!("the report `{name}` has no summary, so its run may have had more findings"),
                help: Some("rvtrace was killed, stopped at a bad record, or is still writing it".into()),
            });
            self.end_run(None);
        }
        Ok(())
    }

    /// Why the reports of shards do not make up whole checks.
    pub fn shard_fault(&self) -> Option<Caveat> {
        let help = "merge each of the shards 1/N to N/N once, all of the same spec and trace";
        self.totals.shards.fault().map(|message| Caveat { message, help: Some(help.into()) })
    }

    pub fn finish(mut self) -> Outcome {
        self.shard_fault().iter().for_each(|fault| self.printer.caveat(fault));
        if self.events > 0 {
            let message = format!("left out {} of --events", count(self.events, "record"));
            self.printer.remark(&Caveat { message, help: Some("`rvtrace check --events` reads them".into()) });
        }
        self.printer.list_commands();
        self.printer.profile(self.profile);
        self.printer.set_repeated(self.repeats.into_repeated());
        self.printer.finish(&self.totals)
    }

    pub fn abandon(mut self) {
        self.printer.abandon();
    }

    fn add(&mut self, record: Record, line: &str, file: &str) -> Taken {
        match record {
            Record::Finding(saved) => self.finding(saved.0, saved.1),
            Record::ShownBy(ShownBy { finding, commands, more }) => {
                if let Some(&key) = self.run.findings.get(finding.wrapping_sub(1)) {
                    self.printer.add_commands(key, commands, more);
                }
            }
            Record::Caveat(caveat) if self.notices.insert(caveat.clone()) => self.printer.caveat(&caveat),
            Record::Remark(remark) if self.notices.insert(remark.clone()) => self.printer.remark(&remark),
            Record::Caveat(_) | Record::Remark(_) => {}
            Record::Event => self.events += 1,
            Record::Other(kind, _) if kind == "blind_spot" => self.events += 1,
            Record::Other(kind, fields) if kind == "lock_profile" => {
                self.profile.add_saved(&fields, |class, site| self.namer.row(class, site))?;
            }
            Record::Other(kind, mut fields) if is_own(&kind, &fields) => {
                let is_renamed = kind == "confirmation" && self.namer.record(&mut fields);
                self.other(&kind, &fields, &if is_renamed { fields.to_string() } else { line.into() });
            }
            Record::Other(..) => return Ok(false),
            Record::Summary(mut summary) => {
                self.namer.record(&mut summary);
                if let missing @ 1.. = summary["violations"].as_u64().unwrap_or(0).saturating_sub(self.run.violations) {
                    let message = format!("`{file}` lacks {} that its summary counts", count(missing, "finding"));
                    self.printer.caveat(&Caveat { message, help: None });
                }
                self.end_run(Some(summary));
                return Ok(true);
            }
        }
        self.run.has_begun = true;
        // It may be following a run, through a pipe.
        if self.printer.format() == Format::Text {
            self.printer.flush();
        }
        Ok(true)
    }

    fn end_run(&mut self, summary: Option<Value>) {
        self.repeats.end_run(summary.as_ref().unwrap_or_default());
        self.totals.add(self.run.number, summary);
        for Lookalike { shard, key, finding, saved } in std::mem::take(&mut self.run.lookalikes) {
            if self.totals.shards.are_disjoint(shard, self.run.number) {
                self.first(key, finding, saved);
            }
        }
        self.namer.end_run();
        self.namer.take_remarks().iter().for_each(|remark| self.printer.remark(remark));
        self.run = Run { number: self.run.number + 1, ..Run::default() };
    }

    fn finding(&mut self, mut finding: Finding, saved: Identity) {
        self.run.violations += u64::from(finding.extra.kind != Kind::Matched && saved.standing == Standing::New);
        let has_new_lines = self.namer.finding(&mut finding);
        let (is_excused, is_suppressed) = (saved.standing != Standing::New, self.printer.triage.suppresses(&finding));
        let source = Source { run: self.run.number, has_new_lines, is_excused, is_suppressed };
        let (key, earlier) = self.seen.admit(&finding, source);
        self.run.findings.push(key);
        self.repeats.add(key, &finding);
        // The printer says this again if it is still true.
        self.notices.extend(excuses::hang(&finding, &saved.standing).filter(|_| source.is_excused));
        let commands = finding.extra.commands.clone();
        finding.extra.is_of_first_command &= !self.has_several_files;
        match earlier {
            None => self.first(key, finding, saved),
            Some(shard) if self.totals.shards.has(shard) => {
                self.run.lookalikes.push(Lookalike { shard, key, finding, saved });
            }
            Some(_) => {}
        }
        self.printer.add_commands(key, commands, 0);
    }

    fn first(&mut self, key: u64, mut finding: Finding, saved: Identity) {
        let is_match = finding.extra.kind == Kind::Matched;
        let identity = self.printer.triage.judge_again(&finding, saved.standing);
        if identity.standing == Standing::New && trace::is_of_spec(&finding) {
            let so_far = self.totals.of_traces.entry((finding.property.clone(), is_match)).or_default();
            *so_far += 1;
            let most = self.printer.most_shown();
            if *so_far == most {
                finding.notes.push(trace::only_counted(is_match));
            } else if *so_far > most {
                if !is_match {
                    self.printer.count(&finding.property, finding.severity);
                    self.totals.abridged.insert(finding.property, (*so_far, most));
                }
                return;
            }
        }
        self.printer.begin(key, &finding, identity);
    }

    fn other(&mut self, kind: &str, fields: &Value, line: &str) {
        let notice = Caveat::of_record(fields);
        match (self.printer.format(), kind) {
            (Format::Json, _) => self.printer.write(&(in_json(line.into()) + "\n")),
            (_, "answer") => {
                self.printer.write(&answer_text(fields["property"].as_str().unwrap_or("?"), &notice.message))
            }
            (_, "reaction") if fields["outcome"] != "done" => self.printer.shortfall(&notice),
            _ => self.printer.remark(&notice),
        }
    }
}

/// A program may log objects that have a `type` too.
fn is_own(kind: &str, fields: &Value) -> bool {
    matches!(kind, "answer" | "reaction") && fields["property"].is_string()
        || fields["message"].is_string() && fields.get("help").is_some()
}
