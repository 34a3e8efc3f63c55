//! Turns a monitor's violation into a [`Finding`].

use std::fmt::Write;
use std::rc::Rc;

use language::property;
use language::spec::Spec;
use language::value::{Literal, Type};
use monitor_core::{Violation, Witnessed};
use serde_json::{Map, Number, Value};

use crate::report::finding::{Extra, Finding, InTrace, Recorded, Scene, Severity, Stack, Step};

/// A line of a report shows at most this many characters of one value. JSON has them all.
const LONGEST_VALUE: usize = 120;

pub fn finding(violation: Violation, spec: &Spec, trace: &Rc<str>) -> Finding {
    let property = &spec.properties[violation.property];
    let mut heading = String::new();
    for binding in &violation.bindings {
        heading.extend([if heading.is_empty() { "with " } else { ", " }, &binding.name, " = "]);
        show(&binding.value, binding.ty, &mut heading);
    }
    if let Some(process) = violation.process {
        _ = write!(heading, "{}in process {process}", if heading.is_empty() { "" } else { ", " });
    }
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
    notes.push(format!("`{}` is declared at {}", property.name, property.origin));
    Finding {
        property: property.name.clone(),
        severity: violation.severity.into(),
        message: violation.message,
        pid: violation.process,
        event_index: violation.event_index,
        in_trace: Some(InTrace { file: Rc::clone(trace), line: violation.origin.filter(|&line| line > 0) }),
        bindings,
        witness: vec![Scene { heading, steps: violation.witness.into_iter().map(|it| step(it, spec)).collect() }],
        notes,
        help: None,
        extra: Extra { stands_for_more: violation.stands_for_more, ..Extra::default() },
    }
}

fn step(witnessed: Witnessed, spec: &Spec) -> Step {
    let Witnessed { event, origin, arguments, time, thread } = witnessed;
    let event = &spec.events[event.0];
    let (mut label, mut args) = (String::with_capacity(64) + &event.name + "(", Map::new());
    for (index, (parameter, argument)) in event.parameters.iter().zip(arguments).enumerate() {
        label += if index == 0 { "" } else { ", " };
        match argument {
            Some(value) => {
                show(&value, parameter.ty, &mut label);
                args.insert(parameter.name.clone(), for_scripts(value, parameter.ty));
            }
            None => label.push('_'),
        }
    }
    let recorded = Recorded { line: Some(origin).filter(|&line| line > 0), time, tid: thread };
    let event = event.name.clone();
    Step { event, thread: None, args, label: label + ")", stack: Stack::default(), recorded: Some(recorded) }
}

/// Text has quotes only where it could be mistaken without them.
fn show(value: &Literal, ty: Option<Type>, line: &mut String) {
    let Literal::Text(text) = value else { return line.push_str(&value.shown(ty)) };
    let is_word = text.starts_with(|first: char| first.is_alphabetic() || first == '/')
        && text.chars().all(|character| character.is_alphanumeric() || "_-./:@#".contains(character))
        && !["true", "false", "null"].contains(&text.as_str());
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => _ = write!(line, "{:?}…", &text[..end]),
        None if is_word => line.push_str(text),
        None => _ = write!(line, "{value}"),
    }
}

/// A pointer is a string, and so is a number that JSON lacks.
fn for_scripts(value: Literal, ty: Option<Type>) -> Value {
    let number = match value {
        Literal::Null => return Value::Null,
        Literal::Bool(truth) => return truth.into(),
        Literal::Text(text) => return text.into(),
        Literal::Integer(number) => Number::from_i128(number).filter(|_| ty != Some(Type::Pointer)),
        Literal::Float(number) => Number::from_f64(number),
    };
    number.map_or_else(|| value.shown(ty).into(), Value::Number)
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
