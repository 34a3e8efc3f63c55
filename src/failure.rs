//! rvtrace's own errors. Each is told with its cause and its cure.

use std::io::{self, Write};
use std::path::PathBuf;

use agent::{Exit, LaunchError};
use annotate_snippets::{Level, Renderer};
use clap::error::ErrorKind;
use probes::PlanError;

use crate::report::for_terminal;

const STATUS: u8 = 125;

/// Why rvtrace could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Usage(clap::Error),
    #[error(transparent)]
    Spec(#[from] language::LoadError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error("cannot write the report to {}: {cause}", destination(path))]
    Output { path: Option<PathBuf>, cause: io::Error },
    #[error("the report would overwrite `{}`, which this run reads", .0.display())]
    Overwrites(PathBuf),
}

impl Failure {
    /// Writes it to standard error, and says how to exit.
    pub fn tell(self) -> Exit {
        // There is nowhere else to say that this failed.
        _ = writeln!(anstream::stderr(), "{}", self.styled());
        Exit::Status(if let Self::Launch(error) = &self { error.status() } else { STATUS })
    }

    fn styled(&self) -> String {
        let help = match self {
            Self::Usage(error) => return usage(error),
            Self::Spec(error) => return error.styled(),
            Self::Plan(PlanError::TooManyLockTypes(_)) => "merge some `lock` blocks, or load fewer specs".into(),
            Self::Plan(PlanError::TooManyArguments(_)) => "test some of them in a `call` pointcut instead".into(),
            Self::Launch(error) => error.help(),
            Self::Overwrites(_) => "name another file with --output".into(),
            Self::Output { cause, .. } => match cause.kind() {
                io::ErrorKind::NotFound => "create its folder, or name another file with --output".into(),
                io::ErrorKind::StorageFull => "free some space, or name another file with --output".into(),
                _ => "name a file that you can write with --output".into(),
            },
        };
        let title = Level::ERROR.primary_title(for_terminal(&self.to_string()));
        Renderer::styled().render(&[title.element(Level::HELP.message(for_terminal(&help)))])
    }
}

fn usage(error: &clap::Error) -> String {
    let help = match error.kind() {
        ErrorKind::UnknownArgument | ErrorKind::MissingRequiredArgument => {
            "options come first, then `--` and the program, as in `rvtrace -- ./app`; `rvtrace --help` lists them"
        }
        _ => "`rvtrace --help` lists the options and their values",
    };
    let text = error.render().ansi().to_string();
    // The last paragraph is clap's own pointer to `--help`.
    let cause = text.rsplit_once("\n\n").map_or(text.as_str(), |(cause, _)| cause);
    format!("{cause}\n\nhelp: {help}")
}

fn destination(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or_else(|| "standard error".into(), |path| format!("`{}`", path.display()))
}
