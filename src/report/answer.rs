//! Writes the answers of queries, one a line.

use std::fmt::Write;

use language::spec::Spec;
use monitor_core::{Answer, Binding};
use serde_json::{Map, json};

use super::values::for_scripts;
use super::violation::{circumstances, list_values};
use super::{Format, for_terminal, json};

/// `pid` is what to call its process.
pub fn answer_line(answer: &Answer, pid: Option<i64>, spec: &Spec, format: Format) -> String {
    let (Answer { bindings, values, is_partial, .. }, property) = (answer, &spec.properties[answer.property].name);
    if format == Format::Json {
        let object = |all: &[Binding]| {
            Map::from_iter(all.iter().map(|own| (own.name.clone(), for_scripts(own.value.clone(), own.ty))))
        };
        let (bindings, values) = (object(bindings), object(values));
        let fields =
            json!({ "property": property, "pid": pid, "bindings": bindings, "values": values, "partial": is_partial });
        return json::line("answer", &fields);
    }
    let (mut line, circumstances) =
        (format!("answer[{property}]: {}", list_values(values)), circumstances(bindings, pid));
    if !circumstances.is_empty() {
        _ = write!(line, "; {circumstances}");
    }
    if *is_partial {
        line += "; only of the events that were seen";
    }
    for_terminal(&line) + "\n"
}
