//! Rules that excuse findings: ThreadSanitizer's, and those that name a property, a class or a fingerprint.

use std::collections::BTreeSet;

use symbols::Location;

use super::essence::{lock_fault, text};
use super::file::{bad_line, lines};
use super::template::Template;
use crate::failure::Failure;
use crate::locks::LockProperty;
use crate::report::{Caveat, Finding, Frame, Step};

/// With the properties of races.
const TYPES: [&str; 8] =
    ["race", "race_top", "mutex", "called_from_lib", "class", "fingerprint", "data_race", "view_consistency"];
/// ThreadSanitizer's types for what rvtrace does not look for.
const FOREIGN_TYPES: [&str; 2] = ["thread", "signal"];

#[derive(Default)]
pub struct Suppressions {
    rules: Vec<Rule>,
    /// Those that have had a finding, which a misspelt type may mean.
    properties: BTreeSet<String>,
}

struct Rule {
    /// Its file and line.
    origin: String,
    written: String,
    kind: String,
    template: Template,
    is_used: bool,
}

impl Suppressions {
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), Failure> {
        for line in lines(name, text) {
            let (number, line) = line?;
            if line.starts_with('#') {
                continue;
            }
            let is_word = |kind: &str| !kind.is_empty() && kind.chars().all(|it| it.is_alphanumeric() || it == '_');
            let Some((kind, pattern)) = line.split_once(':').filter(|(kind, _)| is_word(kind)) else {
                let help = "write `TYPE:PATTERN`, as in `deadlock:libfoo.so`, or begin a comment with `#`";
                return Err(bad_line(name, number, "this is no suppression", help));
            };
            let pattern = pattern.trim_start();
            let template = match kind {
                "fingerprint" if pattern.len() != 16 || !pattern.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                    let help = "copy it from a baseline, or from a report with --format json";
                    return Err(bad_line(name, number, "a fingerprint has 16 hexadecimal digits", help));
                }
                "fingerprint" => Template::whole(&pattern.to_ascii_lowercase()),
                "class" => Template::whole(pattern),
                _ => Template::new(pattern),
            };
            let origin = format!("{name}:{number}");
            self.rules.push(Rule { origin, written: line.into(), kind: kind.into(), template, is_used: false });
        }
        Ok(())
    }

    /// The first rule that matches. The others that do are used too, so that none is called needless by mistake.
    pub fn excuse(&mut self, finding: &Finding, fingerprint: &str) -> Option<String> {
        if !self.properties.contains(&finding.property) {
            self.properties.insert(finding.property.clone());
        }
        let mut first = None;
        for rule in &mut self.rules {
            if (first.is_none() || !rule.is_used) && rule.matches(finding, fingerprint) {
                rule.is_used = true;
                first.get_or_insert_with(|| rule.written.clone());
            }
        }
        first
    }

    pub fn unused(&self) -> impl Iterator<Item = Caveat> {
        self.rules.iter().filter(|rule| !rule.is_used).map(|Rule { origin, written, kind, .. }| Caveat {
            message: format!("{origin}: the suppression `{written}` was not used"),
            help: self.doubt(kind).or(written.contains(" #").then(|| "a comment needs a line of its own".into())),
        })
    }

    /// One file may serve runs under several specs, so a type that this run does not know is no error.
    fn doubt(&self, kind: &str) -> Option<String> {
        let of_locks = LockProperty::ALL.map(LockProperty::name);
        let known = || TYPES.into_iter().chain(of_locks).chain(self.properties.iter().map(String::as_str));
        if FOREIGN_TYPES.contains(&kind) {
            return Some(format!("only ThreadSanitizer has findings of the type `{kind}`"));
        } else if known().any(|name| name == kind) {
            return None;
        }
        let near = known().filter_map(|name| Some((language::typos(&kind.to_lowercase(), name)?, name))).min();
        Some(match near {
            Some((_, name)) => format!("did you mean the type `{name}`?"),
            None => format!("`{kind}` is taken for the name of a property, and none of that name had a finding"),
        })
    }
}

impl Rule {
    fn matches(&self, finding: &Finding, fingerprint: &str) -> bool {
        let (property, is_race) = (finding.property.as_str(), finding.extra.is_race);
        let accesses = || finding.steps().filter(|step| step.recorded.is_some());
        match self.kind.as_str() {
            kind if kind == property => self.is_in_any(finding.steps()),
            "deadlock" => lock_fault(finding).is_some_and(LockProperty::is_of_edges) && self.is_in_any(finding.steps()),
            "mutex" => is_misuse(finding) && self.is_in_any(finding.steps()),
            "race" => is_race && self.is_in_any(accesses()),
            "race_top" => is_race && accesses().filter_map(top).any(|frame| self.is_in(frame)),
            "called_from_lib" => finding.steps().filter_map(top).any(|frame| self.is_module_of(frame)),
            "class" => finding.steps().flat_map(locks).any(|class| self.template.matches(class)),
            "fingerprint" => self.template.matches(fingerprint),
            _ => false,
        }
    }

    /// An event of a trace has no frames, so it goes by how it is shown.
    fn is_in_any<'a>(&self, mut steps: impl Iterator<Item = &'a Step>) -> bool {
        self.template.matches_all()
            || steps.any(|step| {
                let label = step.stack.frames.is_empty().then_some(step.label.as_str());
                locks(step).chain(text(step, "variable")).chain(label).any(|name| self.template.matches(name))
                    || step.stack.frames.iter().any(|frame| self.is_in(frame))
            })
    }

    fn is_in(&self, frame: &Frame) -> bool {
        let is_in_file = |Location { file, .. }: &Location| self.template.matches(&file.to_string_lossy());
        frame.function.iter().flat_map(|function| [&function.full, &function.path]).any(|it| self.template.matches(it))
            || frame.location.as_ref().is_ok_and(is_in_file)
            || self.is_module_of(frame)
    }

    fn is_module_of(&self, Frame { address, .. }: &Frame) -> bool {
        let path = address.module.as_ref().map(|path| path.to_string_lossy());
        path.into_iter().chain(address.module_name()).any(|name| self.template.matches(&name))
    }
}

/// ThreadSanitizer counts a double lock among these.
fn is_misuse(finding: &Finding) -> bool {
    match lock_fault(finding) {
        Some(LockProperty::Deadlock) => finding.witness.len() == 1,
        fault => fault.is_some_and(|property| !property.is_of_edges()),
    }
}

/// The code of an access, or what called the function of an event.
fn top(step: &Step) -> Option<&Frame> {
    step.stack.frames.first().map(|frame| &**frame)
}

/// The class of a step's lock. In a RAPID trace that is its name.
fn locks(step: &Step) -> impl Iterator<Item = &str> {
    let arguments = if step.args.contains_key("location") { &["l", "holds"][..] } else { &["class"] };
    arguments.iter().filter_map(|argument| text(step, argument))
}
