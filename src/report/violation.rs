//! Turns a monitor's violation into a [`Finding`], whether its events came from a file or a program.

use std::fmt::{Display, Write};

use language::property;
use language::spec::Spec;
use monitor_core::{Binding, Kind, Violation, Witnessed};
use serde_json::Map;

use super::finding::{Extra, Finding, Recorded, Severity, Stack, Step};
use super::trail::SavedTrail;
use super::values::{for_scripts, list_values, show};

const DECLARED: &str = "` is declared at ";

/// It has no witness yet.
pub fn finding(violation: Violation, spec: &Spec) -> Finding {
    let property = &spec.properties[violation.property];
    let mut bindings = Map::new();
    for binding in violation.bindings {
        // The variables of two quantifiers may have one name.
        let mut name = binding.name;
        while bindings.contains_key(&name) {
            name.push('\'');
        }
        bindings.insert(name, for_scripts(binding.value, binding.ty));
    }

    let mut notes = Vec::new();
    if violation.stands_for_more {
        notes.push("it stands for more bindings, which differ in the variables that are not shown".into());
    }
    if let Some(enforcement) = property.reactions.enforcement.filter(|_| violation.kind == Kind::Prevented) {
        notes.push(format!("the call was prevented, by `enforce {enforcement}`"));
    }
    let reactions = Vec::from_iter(violation.reactions.iter().map(ToString::to_string));
    if !reactions.is_empty() {
        let occasion = if violation.kind == Kind::Matched { "match" } else { "violation" };
        notes.push(format!("on {occasion}: {}", reactions.join(", ")));
    }
    notes.push(format!("`{}{DECLARED}{}", property.name, property.origin));
    Finding {
        pid: violation.process,
        event_index: violation.event_index,
        bindings,
        notes,
        extra: Extra {
            stands_for_more: violation.stands_for_more,
            kind: violation.kind,
            reactions,
            trail: violation.trail.map(|trail| SavedTrail(trail.written(spec, property))),
            ..Extra::default()
        },
        ..Finding::new(&property.name, violation.severity.into(), violation.message)
    }
}

/// The file and line of a finding's property, if a spec declares that.
pub fn declaration(finding: &Finding) -> Option<(&str, u32)> {
    let origin = finding
        .notes
        .iter()
        .rev()
        .find_map(|note| note.strip_prefix('`')?.strip_prefix(&finding.property)?.strip_prefix(DECLARED))?;
    origin.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
}

/// Such as `with fd = 3, in process 40`. It may be empty.
pub fn circumstances(bindings: &[Binding], process: Option<impl Display>) -> String {
    let mut text = if bindings.is_empty() { String::new() } else { format!("with {}", list_values(bindings)) };
    if let Some(process) = process {
        _ = write!(text, "{}in process {process}", if text.is_empty() { "" } else { ", " });
    }
    text
}

/// It has no line, stack or named thread yet.
pub fn step(witnessed: Witnessed, spec: &Spec, names_parameters: bool) -> Step {
    let Witnessed { event, arguments, time, thread, .. } = witnessed;
    let event = &spec.events[event.0];
    let (mut label, mut args) = (String::with_capacity(64) + &event.name + "(", Map::new());
    for (index, (parameter, argument)) in event.parameters.iter().zip(arguments).enumerate() {
        label += if index == 0 { "" } else { ", " };
        if names_parameters {
            label.extend([&parameter.name, " = "]);
        }
        match argument {
            Some(value) => {
                show(&value, parameter.ty, &mut label);
                args.insert(parameter.name.clone(), for_scripts(value, parameter.ty));
            }
            None => label.push(if names_parameters { '?' } else { '_' }),
        }
    }
    let recorded = Recorded { line: None, time, ticks: None, tid: thread };
    let event = event.name.clone();
    Step { event, thread: None, args, label: label + ")", stack: Stack::default(), recorded: Some(recorded) }
}

impl From<property::Severity> for Severity {
    fn from(severity: property::Severity) -> Self {
        match severity {
            property::Severity::Error => Self::Error,
            property::Severity::Warning => Self::Warning,
            property::Severity::Note => Self::Note,
        }
    }
}
