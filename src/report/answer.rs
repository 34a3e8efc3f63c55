//! Writes the answers of queries, one a line.

use std::fmt::Write;

use language::spec::Spec;
use monitor_core::Answer;
use serde_json::json;

use super::values::{list_values, object};
use super::violation::circumstances;
use super::{Format, for_terminal, json};

/// `pid` is what to call its process.
pub fn answer_line(answer: &Answer, pid: Option<i64>, spec: &Spec, format: Format) -> String {
    let (Answer { bindings, values, is_partial, .. }, property) = (answer, &spec.properties[answer.property].name);
    let (mut message, circumstances) = (list_values(values), circumstances(bindings, pid));
    if !circumstances.is_empty() {
        _ = write!(message, "; {circumstances}");
    }
    if *is_partial {
        message += "; only of the events that were seen";
    }
    if format == Format::Text {
        return answer_text(property, &message);
    }
    let fields = json!({
        "property": property, "pid": pid, "bindings": object(bindings), "values": object(values),
        "partial": is_partial, "message": message,
    });
    json::line("answer", &fields)
}

pub fn answer_text(property: &str, message: &str) -> String {
    for_terminal(&format!("answer[{property}]: {message}")) + "\n"
}
