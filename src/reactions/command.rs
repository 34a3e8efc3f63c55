//! Puts a violation's values into a command, each as a part of one argument or as a variable of its environment.

use std::process::Command;

use language::property::{Message, Piece, Property, VariableId};
use language::reaction::Reaction;
use monitor_core::{Kind, Violation};

/// `None` for another reaction. An error says why it must not be run.
pub fn of(
    reaction: &Reaction,
    found: &Violation,
    property: &Property,
    pid: Option<i32>,
) -> Option<Result<Command, String>> {
    let Reaction::Run(written) = reaction else { return None };
    let literal = |id: VariableId| found.values.get(id.0)?.clone();
    let value = |id: VariableId| Some(without_nul(&literal(id)?.shown(property.variables[id.0].ty)));
    let piece = |piece: &Piece| without_nul(&piece.shown(property, literal));
    let (mut command, mut has_options) = (Command::new(&written.program), true);
    for Message(pieces) in &written.arguments {
        let argument: String = pieces.iter().map(piece).collect();
        match pieces[..] {
            [Piece::Variable(id), ..] if has_options && argument.starts_with('-') => {
                let name = &property.variables[id.0].name;
                return Some(Err(format!("`{name}` starts with `-`, so it would be an option; put \"--\" before it")));
            }
            [Piece::Text(ref text)] if text == "--" => has_options = false,
            _ => {}
        }
        command.arg(argument);
    }
    // Those of an outer rvtrace must not pass for this one's.
    let inherited = std::env::vars_os().map(|(name, _)| name);
    inherited.filter(|name| name == "RVTRACE_PID" || name.as_encoded_bytes().starts_with(b"RVTRACE_VAR_")).for_each(
        |name| {
            command.env_remove(name);
        },
    );
    let variables = property.variables.iter().enumerate().filter(|(_, it)| !it.name.contains(['=', '\0']));
    command
        .env("RVTRACE_PROPERTY", without_nul(&property.name))
        .env("RVTRACE_ON", if found.kind == Kind::Matched { "match" } else { "violation" })
        .env("RVTRACE_MESSAGE", without_nul(&found.message))
        .envs(pid.map(|pid| ("RVTRACE_PID", pid.to_string())))
        .envs(variables.filter_map(|(id, it)| Some((format!("RVTRACE_VAR_{}", it.name), value(VariableId(id))?))));
    Some(Ok(command))
}

/// The kernel would end the string there.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
