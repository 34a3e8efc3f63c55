//! One manual page, with every command.

use std::io::{self, Write};

use agent::Exit;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::cli::Cli;
use crate::failure::Failure;
use crate::printout::print;

const DESCRIPTION: &str = "rvtrace turns the calls that a spec names into events, checks them as they happen, and prints \
    each violation with its source lines. The program needs no rebuilding. It keeps its streams, signals and environment, \
    and reports go to standard error. The default spec finds deadlocks, orders of locks that could deadlock, and misuses of locks.";

const EXAMPLES: &[(&str, &str)] = &[
    ("Check the locking of a program:", "rvtrace -- ./app"),
    ("Check a test suite against every bundled spec that applies:", "rvtrace --spec auto -- make check"),
    ("Take stock of a test suite's findings:", "rvtrace --save-baseline known.jsonl -- ctest"),
    (
        "Fail only on new ones, and write SARIF:",
        "rvtrace --baseline known.jsonl --format sarif --output out.sarif -- ctest",
    ),
    ("Add names and lines to the report of a stripped program:", "rvtrace report --debug app.debug report.json"),
    ("Watch a running process for half a minute:", "rvtrace --pid 1234 --duration 30s"),
    ("Check a spec of your own on a trace file:", "rvtrace check --spec files.rv trace.csv"),
    ("Leave it on in a service:", "rvtrace --keep-pid --metrics 9464 --otlp http://localhost:4318 -- ./server"),
    ("Read a bundled spec:", "rvtrace specs locks"),
];

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

pub fn manual() -> Result<Exit, Failure> {
    print(None, |out| {
        let mut command = Cli::command().long_about(DESCRIPTION).disable_help_subcommand(true);
        command.build();
        let man = Man::new(command.clone()).title("RVTRACE").manual("User Commands");
        man.render_title(out)?;
        for section in [Man::render_name_section, Man::render_synopsis_section, Man::render_description_section] {
            out.write_all(rendered(&man, section)?.as_bytes())?;
        }
        out.write_all(rendered(&man, Man::render_options_section)?.as_bytes())?;
        writeln!(out, ".SH COMMANDS")?;
        command.get_subcommands().try_for_each(|task| subcommand(task, out))?;

        let mut roff = Roff::new();
        roff.control("SH", ["EXIT STATUS"]);
        after_help(&command, 1, &mut roff);
        roff.control("SH", ["EXAMPLES"]);
        for &(purpose, line) in EXAMPLES {
            roff.control("TP", []).text([roman(purpose)]).text([bold(line)]);
        }
        out.write_all(without_preamble(&roff.render()).as_bytes())
    })
}

fn subcommand(task: &Command, out: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(task.clone().mut_args(|it| if it.get_id() == "help" { it.hide(true) } else { it }));
    writeln!(out, ".SS rvtrace {}", task.get_name())?;
    for section in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
        let text = rendered(&man, section)?;
        text.lines().try_for_each(|line| writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line }))?;
    }
    let mut roff = Roff::new();
    after_help(task, 0, &mut roff);
    out.write_all(without_preamble(&roff.render()).as_bytes())
}

/// Lines with two columns, such as exit statuses, become tagged paragraphs.
fn after_help(command: &Command, skipped: usize, roff: &mut Roff) {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for line in text.lines().skip(skipped).map(str::trim).filter(|line| !line.is_empty()) {
        match line.split_once("  ") {
            Some((tag, meaning)) => roff.control("TP", []).text([bold(tag)]).text([roman(meaning.trim())]),
            None => roff.control("PP", []).text([roman(line)]),
        };
    }
}

fn rendered(man: &Man, section: Section) -> io::Result<String> {
    let mut text = Vec::new();
    section(man, &mut text)?;
    Ok(without_preamble(&String::from_utf8_lossy(&text)).into())
}

/// Each piece starts with a definition that the title has made already.
fn without_preamble(text: &str) -> &str {
    text.strip_prefix(&Roff::new().render()).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn the_examples_are_commands() {
        for (_, line) in EXAMPLES {
            assert!(Cli::try_parse_from(line.split(' ')).is_ok(), "{line}");
        }
    }
}
