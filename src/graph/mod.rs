//! Lock graphs keyed by class: saved by runs, and merged, judged, drawn and ranked by `rvtrace graph`.

mod arguments;
mod cycles;
mod format;
mod merged;
mod order;
pub mod picture;
mod read;
mod saving;
mod site;

use std::io;
use std::path::PathBuf;

use agent::Exit;

use crate::cli::VIOLATION;
use crate::failure::Failure;
use crate::printout::{print, publish, warn};
use crate::report::GraphReport;
pub use arguments::Graphs;
use arguments::View;
pub use merged::{Hold, Merged, Nesting, Run, Verdict};
pub use order::Components;
pub use read::file as read_into;
pub use saving::Saving;
pub use site::Site;

const STREAM: &str = "standard output";

pub fn run(graphs: &Graphs) -> Result<Exit, Failure> {
    let (reporting, files) = (graphs.reporting(), &graphs.files);
    let output = reporting.output.as_deref();
    reporting.spare(files.iter().map(PathBuf::as_path))?;
    reporting.triaging.spare([&graphs.save_graph])?;
    if reporting.triaging.is_on() && matches!(graphs.view(), View::Svg | View::Dot | View::Spec) {
        let message = "baselines and suppressions are for reports, not for pictures or specs".into();
        return Err(Failure::Refused { message, help: "leave them out, or choose --format text or json".into() });
    }
    let saving = graphs.save_graph.as_deref().map(|path| Saving::open(path, output.into_iter())).transpose()?;
    let mut merged = Merged::default();
    files.iter().try_for_each(|file| read::file(file, &mut merged))?;

    let report = || {
        let printer = reporting.printer(STREAM, io::stdout())?;
        let (findings, remarks) = cycles::judge(&merged);
        let (classes, edges) = merged.size();
        let report = GraphReport { files: files.len(), classes, edges, findings, remarks, caveats: merged.caveats() };
        reporting.exit(STREAM, report.write(printer), Exit::Status(0))
    };
    let exit = match graphs.view() {
        View::Text | View::Json | View::Sarif | View::Junit => report()?,
        View::Dot => print(output, |out| out.write_all(picture::dot(&merged).as_bytes()))?,
        View::Svg => picture::svg(&merged).and_then(|svg| print(output, |out| out.write_all(svg.as_bytes())))?,
        View::Spec => {
            let (spec, caveats) = order::spec(&merged)?;
            let exit = publish(output, |out| out.write_all(spec.as_bytes()))?;
            caveats.iter().for_each(warn);
            let has_error = || cycles::judge(&merged).0.iter().any(|finding| finding.extra.reason.is_none());
            if !caveats.is_empty() && (reporting.strict || has_error()) { VIOLATION } else { exit }
        }
    };
    saving.map(|saving| saving.write(&merged)).transpose()?;
    Ok(exit)
}
