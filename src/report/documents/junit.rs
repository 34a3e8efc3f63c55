//! JUnit XML, as Jenkins and GitLab read it: a case for each finding, for each property without one, and for the run.
//!
//! A case fails only if it makes the exit status 66.

use std::io;

use annotate_snippets::Renderer;
use foldhash::{HashMap, HashSet};
use monitor_core::Kind;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::asides::UNFINISHED;
use crate::report::finding::Finding;
use crate::report::saved::{Rigour, Saved};
use crate::report::sources::Sources;
use crate::report::{Caveat, count, for_terminal, text};
use crate::triage::{Identity, Standing};

/// A name has this many digits of a fingerprint.
const DIGITS: usize = 8;

#[derive(Default)]
struct Case {
    /// Both systems group cases by it.
    class: String,
    name: String,
    file: Option<String>,
    /// Why it has not passed.
    fate: Option<(Fate, String)>,
    body: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Failure,
    Error,
    Skipped,
}

pub fn write(report: &Saved) -> String {
    let found = HashSet::from_iter(report.findings.iter().filter(|it| !is_match(&it.0)).map(|it| &*it.0.property));
    let findings = report.findings.iter().filter(|(finding, _)| !is_match(finding));
    let sources = &mut Sources::default();
    let mut cases = Vec::from_iter(findings.map(|(finding, identity)| of_finding(report, finding, identity, sources)));
    cases.extend(report.verdicts().filter(|(name, _)| !found.contains(name)).map(|it| of_property(report, it)));
    cases.push(of_run(report, cases.iter().any(|case| case.is(Fate::Failure)), sources));

    // GitLab keeps only the first case of a name.
    let mut names = HashMap::default();
    for case in &mut cases {
        let seen = names.entry((case.class.clone(), case.name.clone())).and_modify(|seen| *seen += 1).or_insert(1);
        case.name += &if *seen > 1 { format!(" #{seen}") } else { String::new() };
    }
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suite(&mut xml, &cases).expect("memory can be written");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn is_match(finding: &Finding) -> bool {
    finding.extra.kind == Kind::Matched
}

/// Its name stays the same from run to run, which a message with threads and addresses would not.
fn of_finding(report: &Saved, finding: &Finding, identity: &Identity, sources: &mut Sources) -> Case {
    let Finding { property, message, .. } = finding;
    let frames = finding.witness.iter().filter_map(|scene| scene.steps.last()?.stack.focused());
    let frame = frames.filter(|frame| !frame.library).min_by_key(|frame| (frame.name().is_none(), frame.name()));
    let function = frame.and_then(|frame| frame.name()).map(|name| format!(" in {name}")).unwrap_or_default();
    let fate = match &identity.standing {
        _ if report.fails(finding, identity) => (Fate::Failure, message.clone()),
        Standing::New if report.rigour.accepts_all => (Fate::Skipped, format!("it goes into the baseline: {message}")),
        Standing::New => (Fate::Skipped, format!("it fails only with --strict: {message}")),
        Standing::Known => (Fate::Skipped, format!("the baseline has it: {message}")),
        Standing::Suppressed(rule) => (Fate::Skipped, format!("it is suppressed by `{rule}`: {message}")),
    };
    let file = frame.filter(|frame| frame.location.is_ok()).map(|frame| frame.position());
    Case {
        class: format!("rvtrace.{property}"),
        name: format!("{property}{function} [{}]", String::from_iter(identity.fingerprint.chars().take(DIGITS))),
        file: file.and_then(|position| Some(position.rsplit_once(':')?.0.into())),
        fate: Some(fate),
        body: text::finding(finding, &Renderer::plain(), sources),
    }
}

fn of_property(report: &Saved, (property, verdict): (&str, &str)) -> Case {
    let is_listed = |field: &str| {
        let names = report.summary.iter().filter_map(|summary| summary[field].as_array());
        names.flatten().any(|name| name == property)
    };
    let reason = match (verdict, report.caveats.first()) {
        ("true" | "presumably_true", _) => None,
        ("unknown", _) if is_listed("inapplicable") => Some("the program has no code for its events".into()),
        ("unknown", _) if is_listed("need_start") => Some("it can be judged only from the start of a process".into()),
        ("unknown", Some(caveat)) => Some(format!("no verdict: {}", caveat.message)),
        ("unknown", None) => Some(format!("no verdict; {}", report.summary_lines().last().unwrap_or(&UNFINISHED))),
        ("out_of_model", _) => Some("the events break its `assuming`".into()),
        _ => Some(format!("its verdict is {}", verdict.replace('_', " "))),
    };
    let fate = reason.map(|reason| (Fate::Skipped, reason));
    Case { class: format!("rvtrace.{property}"), name: property.into(), fate, ..Case::default() }
}

/// It has all that belongs to no other case.
fn of_run(report: &Saved, has_failure: bool, sources: &mut Sources) -> Case {
    let counted = |field: &str| report.summary.as_ref().and_then(|summary| summary[field].as_u64()).unwrap_or(0);
    let Rigour { is_strict, accepts_all } = report.rigour;
    let failing = counted(if is_strict { "violations" } else { "errors" });
    let fate = match report.caveats.first() {
        _ if !report.is_complete() => Some((Fate::Error, UNFINISHED.into())),
        _ if failing > 0 && !has_failure && !accepts_all => {
            Some((Fate::Failure, format!("{} only counted", count(failing, "finding"))))
        }
        Some(caveat) => Some((if is_strict { Fate::Failure } else { Fate::Skipped }, caveat.message.clone())),
        None => None,
    };
    let matches = report.findings.iter().filter(|(finding, _)| is_match(finding));
    let body = (matches.map(|(finding, _)| text::finding(finding, &Renderer::plain(), sources)))
        .chain(report.caveats.iter().map(Caveat::in_one_line).map(|caveat| format!("warning: {caveat}")))
        .chain(report.asides().map(|(_, aside)| aside))
        .chain(report.summary_lines().into_iter().map(String::from));
    let body = Vec::from_iter(body).join("\n");
    Case { class: "rvtrace.run".into(), name: "the whole run was watched".into(), file: None, fate, body }
}

fn write_suite(xml: &mut Writer<Vec<u8>>, cases: &[Case]) -> io::Result<()> {
    let number = |fate| cases.iter().filter(|case| case.is(fate)).count().to_string();
    let [failures, errors, skipped] = [Fate::Failure, Fate::Error, Fate::Skipped].map(number);
    let tests = cases.len().to_string();
    let totals = [("name", "rvtrace"), ("tests", &*tests), ("failures", &*failures), ("errors", &*errors)];
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals).with_attribute(("skipped", &*skipped));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    Ok(())
}

impl Case {
    fn is(&self, fate: Fate) -> bool {
        self.fate.as_ref().is_some_and(|(its, _)| *its == fate)
    }

    fn write(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let fields = [("classname", Some(&self.class)), ("name", Some(&self.name)), ("file", self.file.as_ref())];
        let fields = Vec::from_iter(fields.into_iter().filter_map(|(name, value)| Some((name, for_xml(value?)))));
        let case = xml.create_element("testcase").with_attributes(fields.iter().map(|(name, value)| (*name, &**value)));
        let body = Vec::from_iter(self.body.trim_end().split('\n').map(for_xml)).join("\n");
        if self.fate.is_none() && body.is_empty() {
            return case.write_empty().map(drop);
        }
        let content = |xml: &mut Writer<Vec<u8>>| {
            let (element, message) = match &self.fate {
                Some((Fate::Failure, message)) => ("failure", Some(for_xml(message))),
                Some((Fate::Error, message)) => ("error", Some(for_xml(message))),
                Some((Fate::Skipped, message)) => {
                    xml.create_element("skipped").with_attribute(("message", &*for_xml(message))).write_empty()?;
                    ("system-out", None)
                }
                None => ("system-out", None),
            };
            // GitLab shows the text of a failure, and not its message.
            let text = Some(&body).filter(|body| !body.is_empty()).or(message.as_ref());
            let element = xml.create_element(element).with_attributes(message.as_deref().map(|it| ("message", it)));
            text.map_or(Ok(()), |text| element.write_text_content(BytesText::new(text)).map(drop))
        };
        case.write_inner_content(content).map(drop)
    }
}

/// XML cannot hold most controls, nor these two, even as references.
fn for_xml(line: &str) -> String {
    for_terminal(line).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}
