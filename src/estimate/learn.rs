//! `rvtrace learn`: from complete traces to a saved model.

use std::path::PathBuf;

use agent::Exit;
use monitor_core::estimation::Learner;

use super::file;
use crate::cli::Specs;
use crate::corpus;
use crate::destination::Readers;
use crate::failure::Failure;
use crate::printout::warn;
use crate::product::Sort;
use crate::report::Caveat;

const MODEL: Sort =
    Sort { noun: "model", readers: Readers::Owner, is_replaceable: file::is_model, replaceable: "a model" };

/// The arguments of `rvtrace learn`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("roots", |specs| specs.default_value(None).required(true)))]
pub struct Learn {
    #[command(flatten)]
    specs: Specs,
    /// Save the model to this file, for --model
    #[arg(long, value_name = "MODEL")]
    output: PathBuf,
    /// Recordings, CSV or JSON Lines that lack no event, of good and bad runs alike; - is standard input
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
}

pub fn learn(Learn { specs, output, traces }: &Learn) -> Result<Exit, Failure> {
    let spec = specs.load()?;
    let product = MODEL.open(output, [traces, &spec.files])?;
    let traces = corpus::open(traces)?;
    let (learner, bare) = (Learner::new(&spec), corpus::events_of(&spec));
    for &(property, reason) in learner.left_out() {
        let message = format!("`{}` can have no estimate: {reason}", spec.properties[property].name);
        warn(&Caveat { message, help: None });
    }
    if learner.left_out().len() == spec.properties.len() {
        let help = "add a pattern, a plain formula, or a machine without guards and variables".into();
        return Err(Failure::Refused { message: "the spec has no property to learn a model of".into(), help });
    }
    for trace in &traces {
        let played = trace.play(&bare, &|monitor| learner.listen_to(monitor))?;
        if !played.is_complete || learner.has_blind_spot() {
            return Err(Failure::Refused {
                message: format!("`{}` lacks some events, so it would teach the wrong chances", trace.name),
                help: "learn from runs that were recorded from start to end, with this spec's events".into(),
            });
        }
        trace.warn(&spec, &played);
    }
    product.write(|out| file::write(learner.model(), out))?;
    Ok(Exit::Status(0))
}
