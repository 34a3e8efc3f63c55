//! What a page shows beyond the records of its report.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use clap::Args;
use language::spec::Spec;

use crate::cli::{Reporting, Specs};
use crate::failure::Failure;
use crate::graph::{self, Merged};
use crate::report::Form;

#[derive(Default)]
pub struct Background {
    /// What was watched or checked.
    pub subject: Option<String>,
    pub spec: Option<Spec>,
    pub graph: Option<Arc<Mutex<Merged>>>,
}

/// The options with which `rvtrace report` gets what a run would have known.
#[derive(Debug, Args)]
pub struct Backdrop {
    /// A spec of the runs, for the automata of --format html; may be repeated
    #[arg(long = "spec", value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// A graph that --save-graph wrote, for the lock graph of --format html; may be repeated
    #[arg(long = "graph", value_name = "FILE")]
    graphs: Vec<PathBuf>,
}

impl Background {
    /// The graph to which a run must add each process, if a page will show it.
    pub fn graph_of_run(&mut self) -> Option<Arc<Mutex<Merged>>> {
        self.spec.as_ref().filter(|spec| !spec.locks.is_empty())?;
        Some(Arc::clone(self.graph.get_or_insert_default()))
    }
}

impl Backdrop {
    pub fn load(&self, reporting: &Reporting, reports: &[PathBuf]) -> Result<Background, Failure> {
        let Self { specs, graphs } = self;
        if reporting.format != Form::Html && specs.len() + graphs.len() > 0 {
            let message = "only a page has the pictures that --spec and --graph are for".into();
            return Err(Failure::Refused { message, help: "add `--format html`".into() });
        }
        let spec = (!specs.is_empty()).then(|| Specs { roots: specs.clone() }.load()).transpose()?;
        reporting.spare(spec.iter().flat_map(|spec| &spec.files).chain(graphs).map(PathBuf::as_path))?;
        let mut merged = Merged::default();
        graphs.iter().try_for_each(|file| graph::read_into(file, &mut merged))?;
        let subject = Vec::from_iter(reports.iter().map(|report| report.to_string_lossy())).join(" ");
        Ok(Background { subject: Some(subject), spec, graph: (!graphs.is_empty()).then(|| Arc::new(merged.into())) })
    }
}
