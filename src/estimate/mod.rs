//! `rvtrace learn`, and the `--model` and `--sampled` of a check.

mod file;

use std::path::{Path, PathBuf};

use agent::Exit;
use language::spec::Spec;
use monitor_core::Monitor;
use monitor_core::estimation::Learner;

use crate::cli::{self, Specs};
use crate::corpus;
use crate::failure::Failure;
use crate::printout::warn;
use crate::recording::Destination;
use crate::report::Caveat;

/// A sample with less than this could not be told from an empty trace.
const LEAST_KEPT: f64 = 1e-6;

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
    let traces = corpus::open(traces, &spec.files, Some(output))?;
    let (learner, bare) = (Learner::new(&spec), corpus::events_of(&spec));
    for &(property, reason) in learner.left_out() {
        let message = format!("`{}` can have no estimate: {reason}", spec.properties[property].name);
        warn(&Caveat { message, help: None });
    }
    if learner.left_out().len() == spec.properties.len() {
        let help = "add a pattern, a plain formula, or a machine without guards and variables".into();
        return Err(Failure::Refused { message: "the spec has no property to learn a model of".into(), help });
    }
    let unwritable = |cause| Failure::Refused {
        message: format!("cannot write the model `{}`: {cause}", output.display()),
        help: "name a file in a folder that you can write with --output".into(),
    };
    let destination = Destination::open(output).map_err(unwritable)?;
    for trace in &traces {
        if !trace.play(&bare, &|monitor| learner.listen_to(monitor))?.is_complete || learner.has_blind_spot() {
            return Err(Failure::Refused {
                message: format!("`{}` lacks some events, so it would teach the wrong chances", trace.name),
                help: "learn from runs that were recorded from start to end, with this spec's events".into(),
            });
        }
    }
    destination.write_whole(|out| file::write(learner.model(), out)).map_err(unwritable)?;
    Ok(Exit::Status(0))
}

/// Has a monitor allow for sampling, and estimate with a model. That must not be among the run's `outputs`.
pub fn prepare<'a>(
    (spec, monitor): (&Spec, &mut Monitor),
    model: Option<&Path>,
    kept: Option<f64>,
    outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
) -> Result<(), Failure> {
    let kept = kept.unwrap_or(1.0);
    let Some(path) = model else {
        if kept < 1.0 {
            monitor.allow_for_sampling();
        }
        return Ok(());
    };
    outputs.into_iter().try_for_each(|output| cli::spare(output.as_deref(), [path].into_iter()))?;
    let refused = |cause: String, help: &str| Failure::Refused {
        message: format!("cannot use the model `{}`: {cause}", path.display()),
        help: help.into(),
    };
    let model = file::read(path).map_err(|cause| refused(cause.to_string(), cause.help()))?;
    if spec.properties.is_empty() {
        return Err(refused("the spec has no property".into(), "name the spec that it was learned for with --spec"));
    }
    let mismatch =
        |cause| refused(format!("it is of another spec: {cause}"), "make one for this spec with `rvtrace learn`");
    monitor.estimate_with(&model, kept).map_err(mismatch)
}

/// Reads `10%` as 0.1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok()).map(|percent| percent / 100.0);
    share.filter(|share| (LEAST_KEPT..=1.0).contains(share)).ok_or("write a share from 0.0001% to 100%, such as 10%")
}
