//! `rvtrace mine`: from the traces of good runs to a spec that holds on all of them.

mod heading;
mod preamble;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use agent::Exit;
use language::spec::Spec;
use monitor_core::mining::{self, Mined, Proposal};

use crate::corpus::{self, Trace};
use crate::destination::Readers;
use crate::failure::Failure;
use crate::printout::{print, warn};
use crate::product::Sort;
use crate::properties::STACK_MASK;
use crate::report::{Caveat, list};
use preamble::Events;

const SPEC: Sort = Sort {
    noun: "spec",
    readers: Readers::Anyone,
    is_replaceable: heading::is_unedited,
    replaceable: "a spec as `rvtrace mine` left it",
};

/// The arguments of `rvtrace mine`.
#[derive(Debug, clap::Args)]
pub struct Mine {
    /// A spec that declares the events, which the result imports; may be repeated, or left out for recordings
    #[arg(long = "spec", value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Write the spec to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Propose nothing that fewer objects than this speak for
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = at_least_one)]
    min_support: u64,
    /// Recordings, CSV or JSON Lines of good runs; - is standard input
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
}

pub fn run(Mine { specs, output, min_support, traces }: &Mine) -> Result<Exit, Failure> {
    let given = (!specs.is_empty()).then(|| language::load(specs, specs::BUNDLED)).transpose()?;
    let spec_files = given.as_ref().map_or(&[][..], |spec| &spec.files);
    let product = output.as_deref().map(|path| SPEC.open(path, [traces, spec_files])).transpose()?;
    let traces = corpus::open(traces)?;
    let events = match given {
        Some(spec) => Events::imported(spec, specs)?,
        None => Events::recorded(&traces)?,
    };
    let bare = corpus::events_of(&events.spec);
    let mut warned = 0;
    let Mined { mut proposals, setback } = mining::mine(&events.spec, *min_support, STACK_MASK, |listen| {
        for (index, trace) in traces.iter().enumerate() {
            let played = trace.play(&bare, listen)?;
            if index == warned {
                trace.warn(&bare, &played);
                warned += 1;
            }
        }
        Ok::<_, Failure>(())
    })?;

    let violated = violated(&events, &proposals, &traces)?;
    proposals.retain(|proposal| !violated.contains(&proposal.name));
    if !violated.is_empty() {
        let message = format!("left out {}, which the rest of the traces suggest", list(&violated));
        warn(&Caveat {
            message,
            help: Some("a trace breaks it, as one with a gap can, so that run may not be good".into()),
        });
    }
    if proposals.is_empty() {
        let setback = setback.map(|setback| format!(": {setback}")).unwrap_or_default();
        return Err(Failure::Refused {
            message: format!("the traces support no lifecycle or order{setback}"),
            help: "give more or longer runs, with the start of each process, or lower --min-support".into(),
        });
    }
    let text = text(events.preamble(&proposals, Some(output.as_deref())), &proposals);
    let write = |out: &mut dyn Write| out.write_all(heading::with_heading(&text).as_bytes());
    match product {
        Some(product) => product.write(write).map(|()| Exit::Status(0)),
        None => print(None, write).map_err(|failure| match failure {
            Failure::Output { cause, .. } => SPEC.unwritable(Path::new("/dev/stdout"), &cause),
            other => other,
        }),
    }
}

fn at_least_one(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("write a whole number, 1 or more")
}

fn text(preamble: String, proposals: &[Proposal]) -> String {
    proposals.iter().fold(preamble, |text, proposal| text + "\n" + &proposal.text)
}

/// Loads the proposals as a user would, and checks them on every trace.
fn violated(events: &Events, proposals: &[Proposal], traces: &[Trace]) -> Result<BTreeSet<String>, Failure> {
    if proposals.is_empty() {
        return Ok(BTreeSet::new());
    }
    let text = text(events.preamble(proposals, None), proposals);
    let file = tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file));
    let file = file.map_err(|cause| Failure::Refused {
        message: format!("cannot write a temporary file: {cause}"),
        help: "set TMPDIR to a folder that you can write".into(),
    })?;
    let mut loaded = language::load(&[file.path()], specs::BUNDLED)?;
    loaded.properties.retain(|property| proposals.iter().any(|proposal| proposal.name == property.name));
    let spec = Spec { properties: std::mem::take(&mut loaded.properties), ..corpus::events_of(&loaded) };
    let mut violated = BTreeSet::new();
    for trace in traces {
        violated.extend(trace.play(&spec, &|_| ())?.violated);
    }
    Ok(violated)
}
