//! The `rvtrace` command.

mod allocator;
mod attach;
mod budget;
mod bundled;
mod check;
mod cli;
mod confirm;
mod corpus;
mod coverage;
mod destination;
mod doctor;
mod estimate;
mod explain;
mod export;
mod failure;
mod graph;
mod inputs;
mod launch;
mod lint;
mod list;
mod live;
mod locks;
mod lsp;
mod memory;
mod mine;
mod observer;
mod only_exe;
mod printout;
mod product;
mod program;
mod properties;
mod races;
mod reactions;
mod recording;
mod report;
mod service;
mod shell;
mod spool;
mod telemetry;
mod trace;
mod triage;

use agent::{Lack, Machine, mutex};
use clap::Parser;

use cli::{Cli, Task};
use failure::Failure;

fn main() {
    let ending = match Cli::try_parse() {
        Ok(Cli { task: Some(Task::Check(check)), .. }) => check::run(&check),
        Ok(Cli { task: Some(Task::Report(report)), .. }) => report.run(),
        Ok(Cli { task: Some(Task::Export(export)), .. }) => export.run(),
        Ok(Cli { task: Some(Task::Mine(mine)), .. }) => mine::run(&mine),
        Ok(Cli { task: Some(Task::Learn(learn)), .. }) => estimate::learn(&learn),
        Ok(Cli { task: Some(Task::Graph(graphs)), .. }) => graph::run(&graphs),
        Ok(Cli { task: Some(Task::Lint(lint)), .. }) => Ok(lint::run(&lint)),
        Ok(Cli { task: Some(Task::Explain(explain)), .. }) => explain::run(&explain),
        Ok(Cli { task: Some(Task::List(list)), .. }) => list::run(&list),
        Ok(Cli { task: Some(Task::Specs(bundled)), .. }) => bundled::run(&bundled),
        Ok(Cli { task: Some(Task::Doctor(doctor)), .. }) => doctor::run(&doctor),
        Ok(Cli { task: Some(Task::Lsp(_)), .. }) => lsp::run(),
        Ok(Cli { task: Some(Task::Completions(completions)), .. }) => completions.run(),
        Ok(Cli { task: Some(Task::Man), .. }) => shell::manual(),
        Ok(_) if let Some(Lack { reason, cure }) = Machine::fatal_filter() => {
            Err(Failure::Refused { message: reason, help: cure })
        }
        Ok(Cli { specs, reporting, watching, target, .. }) => match target.scope() {
            Some(scope) => attach::run(&specs, &reporting, &watching, &scope, target.duration),
            None => launch::run(&specs, &reporting, &watching, &target.command),
        },
        Err(request) if !request.use_stderr() => request.exit(),
        Err(error) => Err(Failure::Usage(error)),
    };
    ending.unwrap_or_else(Failure::tell).imitate()
}
