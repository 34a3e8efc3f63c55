//! Shows what a pointcut can name in a program and its libraries, or in the kernel.

mod kernel;
mod markers;
mod matches;
mod pattern;

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Arc;

use agent::Exit;
use probes::{Obstacle, Subject, Target};
use serde_json::json;
use symbols::Module;

use crate::coverage::Unmatched;
use crate::failure::Failure;
use crate::printout::{self, columns, print};
use crate::program::Program;
use crate::report::{Format, list};
use matches::{Key, Match};

/// The arguments of `rvtrace list`.
#[derive(Debug, clap::Args)]
pub struct List {
    /// How the list is written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// A program or library, which is not run; leave it out before 'kernel:vfs_*' or 'tracepoint:sched_*'
    program: OsString,
    /// A name or glob, with a prefix if you like: 'store::*', 'libc:*alloc', 'syscall:open*', 'usdt:' [default: all]
    pattern: Option<String>,
}

pub fn run(list: &List) -> Result<Exit, Failure> {
    let lone = list.program.to_str().filter(|text| pattern::parse(text).subject.is_in_kernel());
    let target = pattern::parse(list.pattern.as_deref().or(lone).unwrap_or_default());
    if target.subject.is_in_kernel() {
        return kernel::list(&target, list.format);
    }
    let program = Program::open(&list.program)?;
    program.caveats.iter().for_each(printout::warn);
    match target.subject {
        Subject::SystemCall => return system_calls(&target, &program, list.format),
        Subject::Marker => return markers::list(&target, &program, list.format),
        _ => {}
    }
    let mut is_empty = true;
    let exit = print(None, |out| {
        for module in &program.modules {
            let all = matches::find(&target, module);
            is_empty &= all.is_empty();
            write(out, list.format, module, all.iter())?;
            // A reader that has had enough spares us the other modules.
            out.flush()?;
        }
        Ok(())
    })?;
    if is_empty { Err(no_match(target, &program)) } else { Ok(exit) }
}

fn write<'a>(
    out: &mut dyn Write,
    format: Format,
    module: &Module,
    mut all: impl Iterator<Item = (&'a Key, &'a Match)>,
) -> io::Result<()> {
    let prefix = pattern::prefix(module);
    let pointcut = |name: &str| format!("{prefix}:{}", pattern::written(name));
    let kind = |is_variable| if is_variable { "variable" } else { "function" };
    if format == Format::Text {
        let row = |((is_variable, name, declared), found): (&Key, &Match)| {
            let details = Vec::from_iter(declared.iter().cloned().chain(notes(found)));
            [kind(*is_variable).into(), pointcut(name), details.join("  ")]
        };
        return columns(out, "", all.map(row));
    }
    all.try_for_each(|((is_variable, name, declared), found)| {
        let fields = json!({
            "pointcut": pointcut(name),
            "name": name,
            "module": module.path().to_string_lossy(),
            "signature": declared,
            "addresses": Vec::from_iter(found.addresses.iter().map(|address| format!("{address:#x}"))),
            "ifunc": found.is_ifunc,
            "result_address": found.has_result_address,
            "inlined": found.inlined,
            "obstacles": obstacles_in_json(&found.obstacles),
        });
        printout::json(out, kind(*is_variable), &fields)
    })
}

fn obstacles_in_json<'a>(all: impl IntoIterator<Item = &'a Obstacle>) -> Vec<serde_json::Value> {
    all.into_iter().map(|it| json!({ "reason": it.to_string(), "help": it.cure() })).collect()
}

/// Empty if there is no obstacle.
fn refusal_note<'a>(all: impl IntoIterator<Item = &'a Obstacle>) -> String {
    notes(&Match { obstacles: all.into_iter().cloned().collect(), ..Match::default() }).unwrap_or_default()
}

fn notes(found: &Match) -> Option<String> {
    let mut notes = Vec::new();
    match found.addresses.len() {
        _ if found.is_ifunc => notes.push("IFUNC".into()),
        0 | 1 => {}
        count => notes.push(format!("{count} of this name")),
    }
    notes.extend(found.has_result_address.then(|| "the result's address comes first".into()));
    let extent = if found.addresses.is_empty() { "only" } else { "also" };
    match found.inlined {
        0 => {}
        1 => notes.push(format!("{extent} inlined, in 1 place")),
        count => notes.push(format!("{extent} inlined, in {count} places")),
    }
    notes.extend(found.obstacles.iter().map(|obstacle| format!("cannot be probed: {obstacle}")));
    (!notes.is_empty()).then(|| format!("[{}]", notes.join("; ")))
}

fn system_calls(target: &Target, program: &Program, format: Format) -> Result<Exit, Failure> {
    let all = matches::system_calls(target, &program.modules);
    if all.is_empty() {
        let text = target.function.text();
        let names = probes::system_calls::all().map(|(name, _)| name);
        let help = match language::nearest(&text.replace('*', ""), names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "the pattern `syscall:` lists them all".into(),
        };
        return Err(Failure::Refused { message: format!("`{target}` matches no system call"), help });
    }
    print(None, |out| match format {
        Format::Text => {
            let row = |(name, number, modules): &(&str, u32, Vec<&Module>)| {
                let modules = Vec::from_iter(modules.iter().map(|module| module.name())).join(", ");
                ["syscall".into(), format!("syscall:{name}"), number.to_string(), modules]
            };
            columns(out, "", all.iter().map(row))
        }
        Format::Json => all.iter().try_for_each(|(name, number, modules)| {
            let modules = Vec::from_iter(modules.iter().map(|module| module.path().to_string_lossy()));
            let fields =
                json!({ "pointcut": format!("syscall:{name}"), "name": name, "number": number, "modules": modules });
            printout::json(out, "syscall", &fields)
        }),
    })
}

fn no_match(target: Target, program: &Program) -> Failure {
    let message = format!("`{target}` matches no function or variable");
    let targets = [target.clone(), Target { subject: Subject::Variable, ..target }];
    let help = suggestion(&targets, &program.modules).unwrap_or_else(|| {
        let files = list(program.modules.iter().map(|module| module.name()));
        let stripped =
            if program.modules[0].has_symbols() { "" } else { "; the first is stripped, so install its debug file" };
        format!("a pattern matches whole names, and a prefix the start of one of {files}{stripped}")
    });
    Failure::Refused { message, help }
}

/// Names that are near to those of targets that match nothing.
fn suggestion(targets: &[Target], modules: &[Arc<Module>]) -> Option<String> {
    let (spec, plan) = pattern::plan(targets.iter().cloned());
    let mut unmatched = Unmatched::new(&spec, &plan);
    modules.iter().for_each(|module| unmatched.searched(module.clone(), std::iter::empty()));
    unmatched.suggestion()
}
