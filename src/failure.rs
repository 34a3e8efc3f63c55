//! rvtrace's own errors. Each is told with its cause and its cure.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use agent::{AttachError, Exit, LaunchError};
use annotate_snippets::{Level, Renderer};
use clap::Subcommand;
use clap::error::{ContextKind, ErrorKind};
use language::pointcut::Origin;
use language::property::Severity;
use language::spec::Spec;
use monitor_core::Refusal;
use probes::PlanError;

use crate::cli::Task;
use crate::recording::Unreadable;
use crate::report::for_terminal;
use crate::trace::BadRecord;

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
    #[error(transparent)]
    Attach(#[from] AttachError),
    #[error("cannot write the report to {destination}: {cause}")]
    Output { destination: String, cause: io::Error },
    /// It has been drawn, with its place in the spec.
    #[error("{0}")]
    InSpec(String),
    #[error("the spec has no property to check on a trace")]
    NoProperties,
    /// A command has worded its own refusal.
    #[error("{message}")]
    Refused { message: String, help: String },
    #[error("cannot read the trace `{}`: {cause}", path.display())]
    NoTrace { path: PathBuf, cause: io::Error },
    #[error("cannot write the recording `{}`: {cause}", path.display())]
    NoRecording { path: PathBuf, cause: io::Error },
    #[error("cannot read the recording `{name}`: {cause}")]
    BadRecording { name: String, cause: Unreadable },
    #[error("{trace}:{}: {}", record.line, record.fault)]
    BadRecord { trace: String, record: BadRecord },
}

impl Failure {
    /// For a part of a spec that loads, but cannot be used.
    pub fn in_spec(spec: &Spec, origin: &Origin, message: &str, help: &str) -> Self {
        Self::InSpec(spec.render(Severity::Error, origin, message, Some(help), true))
    }

    /// For a property that is too large to check.
    pub fn refused(spec: &Spec, refusal: &Refusal) -> Self {
        Self::in_spec(spec, &spec.properties[refusal.property].origin, &refusal.to_string(), refusal.help)
    }

    /// For a report that cannot be written, to `--output` or else to this standard stream.
    pub fn unwritable(output: Option<&Path>, stream: &str, cause: io::Error) -> Self {
        Self::Output {
            destination: output.map_or_else(|| stream.into(), |path| format!("`{}`", path.display())),
            cause,
        }
    }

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
            Self::InSpec(drawn) => return drawn.clone(),
            Self::NoProperties => {
                "add a `property`; locks are checked on a program (`rvtrace -- ./app`), a recording or a RAPID trace"
                    .into()
            }
            Self::Refused { help, .. } => help.clone(),
            Self::NoTrace { .. } => "name a file that you can read, or `-` for standard input".into(),
            Self::NoRecording { cause, .. } if cause.kind() == io::ErrorKind::StorageFull => {
                "`rvtrace check` reads what was written; for all of it, free some space and run it again".into()
            }
            Self::NoRecording { cause, .. } if cause.kind() == io::ErrorKind::WouldBlock => {
                "`rvtrace check` reads what was written; for all of it, record to a file on a faster disk".into()
            }
            Self::NoRecording { .. } => "name a file in a folder that you can write with --record".into(),
            Self::BadRecording { cause, .. } => cause.help(),
            Self::BadRecord { record, .. } => record.fault.help().into(),
            Self::Plan(PlanError::TooManyLockTypes(_)) => "merge some `lock` blocks, or load fewer specs".into(),
            Self::Plan(PlanError::TooManyArguments(_)) => "test some of them in a `call` pointcut instead".into(),
            Self::Plan(PlanError::NeedsEbpf(_)) => "leave out `--backend`, or choose `ebpf`".into(),
            Self::Plan(PlanError::CannotHold(_)) => {
                "leave out `--backend ebpf`, and keep the property apart from what needs the kernel".into()
            }
            Self::Plan(PlanError::NoLocksToProfile) => "add `--spec locks`, or a `lock` block".into(),
            Self::Launch(error) => error.help(),
            Self::Attach(error) => error.help(),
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
    let task = std::env::args_os().nth(1).and_then(|first| first.into_string().ok());
    let unexpected = error.get(ContextKind::InvalidArg).or_else(|| error.get(ContextKind::InvalidSubcommand));
    let is_misplaced_task = unexpected.is_some_and(|word| Task::has_subcommand(&word.to_string()));
    let help = match (task.filter(|first| Task::has_subcommand(first)), error.kind()) {
        (Some(task), _) => &format!("`rvtrace {task} --help` lists the options and their values"),
        (None, _) if is_misplaced_task => "the command comes first, as in `rvtrace check --spec SPEC TRACE`",
        (None, ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument | ErrorKind::MissingRequiredArgument) => {
            "options come first, then `--` and the program, as in `rvtrace -- ./app`; `rvtrace --help` lists them"
        }
        (None, ErrorKind::ArgumentConflict)
            if unexpected.is_some_and(|it| it.to_string().starts_with("--duration")) =>
        {
            "a launched program is watched to its end; to limit that, write `rvtrace -- timeout 30 ./app`"
        }
        _ => "`rvtrace --help` lists the options and their values",
    };
    let text = error.render().ansi().to_string();
    // The last paragraph is clap's own pointer to `--help`.
    let cause = text.rsplit_once("\n\n").map_or(text.as_str(), |(cause, _)| cause);
    format!("{cause}\n\nhelp: {help}")
}
