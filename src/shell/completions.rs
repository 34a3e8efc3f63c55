//! Scripts that complete the command line.

use agent::Exit;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::failure::Failure;
use crate::printout::print;

/// What follows `--` is completed as a command line of its own.
const ZSH_PROGRAM: &str = "    local ret=1 dashes=${words[(i)--]}
    if (( dashes < CURRENT )); then
        shift $dashes words
        (( CURRENT -= dashes ))
        _normal
        return
    fi
";

/// The arguments of `rvtrace completions`.
#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<Exit, Failure> {
        let mut script = Vec::new();
        let listing =
            |specs: Command| specs.mut_arg("name", |it| it.value_parser(PossibleValuesParser::new(bundled())));
        let mut command = hinted(Cli::command()).mut_subcommand("specs", listing);
        clap_complete::generate(self.shell, &mut command, "rvtrace", &mut script);
        let script = mended(self.shell, &String::from_utf8_lossy(&script), &command);
        print(None, |out| out.write_all(script.as_bytes()))
    }
}

fn bundled() -> impl Iterator<Item = &'static str> {
    specs::BUNDLED.iter().map(|&(name, _)| name)
}

/// Only a path is completed as one, and with its spaces kept.
fn hinted(command: Command) -> Command {
    let hint = |argument: Arg| match argument.get_value_hint() {
        _ if argument.is_last_set() => argument.value_hint(ValueHint::CommandWithArguments),
        ValueHint::AnyPath => argument.value_hint(ValueHint::FilePath),
        ValueHint::Unknown | ValueHint::Url if argument.get_action().takes_values() => {
            argument.value_hint(ValueHint::Other)
        }
        _ => argument,
    };
    command.mut_args(hint).mut_subcommands(hinted)
}

/// clap can offer an option's fixed values or files, but `--spec` takes both. Nor do its scripts know that the program
/// comes only after `--`, and a command only first.
fn mended(shell: Shell, script: &str, command: &Command) -> String {
    let specs = Vec::from_iter(bundled().chain(["auto"])).join(" ");
    match shell {
        Shell::Bash => script.to_owned() + &include_str!("completion.bash").replace("@BUNDLED@", &specs),
        Shell::Zsh => {
            let (before, after) = script.split_once("'::command -- ").unwrap_or((script, ""));
            (before.to_owned() + after.split_once('\n').unwrap_or_default().1)
                .replace("$line[2]", "$line[1]")
                .replacen("    local ret=1\n", ZSH_PROGRAM, 1)
                .replace(":SPEC:_files", &format!(":SPEC:{{compadd {specs}; _files}}"))
        }
        Shell::Fish => {
            let tasks = Vec::from_iter(command.get_subcommands().map(Command::get_name)).join(" ");
            // Its own condition fails while an option lacks its value.
            script
                .replace(
                    "\"__fish_rvtrace_needs_command\" -l",
                    &format!("\"not __fish_seen_subcommand_from {tasks}\" -l"),
                )
                .replace(" -l spec ", &format!(" -l spec -a '{specs}' "))
        }
        _ => script.into(),
    }
}
