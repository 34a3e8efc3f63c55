//! Scripts that complete the command line.

use agent::Exit;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::failure::Failure;
use crate::printout::print;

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
        let script = with_bundled_specs(self.shell, &String::from_utf8_lossy(&script));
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

/// clap can offer an option's fixed values or files, but `--spec` takes both.
fn with_bundled_specs(shell: Shell, script: &str) -> String {
    let names = Vec::from_iter(bundled().chain(["auto"])).join(" ");
    match shell {
        Shell::Bash => script.to_owned() + &include_str!("completion.bash").replace("@BUNDLED@", &names),
        Shell::Zsh => script.replace(":SPEC:_files", &format!(":SPEC:{{compadd {names}; _files}}")),
        Shell::Fish => script.replace(" -l spec ", &format!(" -l spec -a '{names}' ")),
        _ => script.into(),
    }
}
