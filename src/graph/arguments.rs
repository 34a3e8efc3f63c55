//! The command line of `rvtrace graph`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::cli::Reporting;
use crate::report::Form;
use crate::triage::Triaging;

const STATUSES: &str = "\
Exit status:
  0    No cycle can deadlock, or a picture was drawn
  66   A cycle can deadlock, or with --strict anything was reported
  125  rvtrace itself failed, or a file is no graph";

/// The arguments of `rvtrace graph`.
#[derive(Debug, Args)]
#[command(after_help = STATUSES)]
pub struct Graphs {
    /// What to write [default: by the extension of --output, or else text]
    #[arg(long, value_enum)]
    format: Option<View>,
    /// Write to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Fail on notes and warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    triaging: Triaging,
    /// Save the merged graph to this file, which may be one of those that are read
    #[arg(long, value_name = "FILE")]
    pub save_graph: Option<PathBuf>,
    /// Graphs that --save-graph wrote
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}

/// A way to show a graph.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum View {
    /// Its cycles, for people
    Text,
    /// Its cycles, as one JSON object a line
    Json,
    /// Its cycles, as SARIF 2.1.0
    Sarif,
    /// Its cycles, as JUnit XML
    Junit,
    /// An image that a browser shows
    Svg,
    /// A graph for Graphviz to lay out
    Dot,
    /// The `lock order` that it implies, for --spec
    Spec,
}

impl Graphs {
    pub fn view(&self) -> View {
        let extension = self.output.as_deref().and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase());
        self.format.unwrap_or(match extension.as_deref() {
            Some("sarif") => View::Sarif,
            Some("svg") => View::Svg,
            Some("dot" | "gv") => View::Dot,
            Some("rv") => View::Spec,
            _ => View::Text,
        })
    }

    pub fn reporting(&self) -> Reporting {
        let format = match self.view() {
            View::Json => Form::Json,
            View::Sarif => Form::Sarif,
            View::Junit => Form::Junit,
            _ => Form::Text,
        };
        let (output, triaging) = (self.output.clone(), self.triaging.clone());
        Reporting { format, output, strict: self.strict, triaging, ..Reporting::default() }
    }
}
