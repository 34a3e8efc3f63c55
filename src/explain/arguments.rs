//! The command line of `rvtrace explain`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::cli::{Backend, Specs};

const USAGE: &str = "\
rvtrace explain [--spec SPEC]... [OPTIONS] -- PROGRAM [ARG]...
       rvtrace explain --spec SPEC [OPTIONS] [PROPERTY]";

/// The arguments of `rvtrace explain`.
#[derive(Debug, Args)]
#[command(override_usage = USAGE, mut_arg("roots", |specs| specs.required_unless_present("command")))]
pub struct Explain {
    #[command(flatten)]
    pub specs: Specs,
    /// How the run would capture calls
    #[arg(long, value_enum, default_value_t, requires = "command")]
    pub backend: Backend,
    /// How it is written [default: text for sites; for a picture, by the extension of --output, or else svg]
    #[arg(long, value_enum)]
    pub format: Option<Notation>,
    /// Write to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The property to draw, if the spec has several
    #[arg(conflicts_with = "command")]
    pub property: Option<String>,
    /// The program whose sites to show; it is not run, and its arguments are ignored
    #[arg(last = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

/// A format for sites or for pictures.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Notation {
    /// Sites, for people
    Text,
    /// Sites, as one JSON object a line
    Json,
    /// An image that a browser shows
    Svg,
    /// A graph for Graphviz to lay out
    Dot,
}
