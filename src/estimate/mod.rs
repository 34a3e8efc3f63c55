//! The `--model` and `--sampled` of a check.

mod file;
mod learn;

use std::path::{Path, PathBuf};

use language::spec::Spec;
use monitor_core::Monitor;

use crate::failure::Failure;
use crate::inputs;
pub use learn::{Learn, learn};

/// A sample with less than this could not be told from an empty trace.
const LEAST_KEPT: f64 = 1e-6;

/// Has a monitor estimate with a model, which must not be among the run's `outputs`.
pub fn prepare<'a>(
    (spec, monitor): (&Spec, &mut Monitor),
    model: Option<&Path>,
    kept: Option<f64>,
    outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
) -> Result<(), Failure> {
    let Some(path) = model else {
        let refusal = Failure::Refused {
            message: "nothing can be judged on a sample, so --sampled needs --model".into(),
            help: "make a model of complete traces with `rvtrace learn`, and name it with --model".into(),
        };
        return kept.map_or(Ok(()), |_| Err(refusal));
    };
    outputs.into_iter().try_for_each(|output| inputs::spare(output.as_deref(), [path].into_iter()))?;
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
    monitor.estimate_with(&model, kept.unwrap_or(1.0)).map_err(mismatch)
}

/// Reads `10%` as 0.1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok()).map(|percent| percent / 100.0);
    share.filter(|share| (LEAST_KEPT..=1.0).contains(share)).ok_or("write a share from 0.0001% to 100%, such as 10%")
}
