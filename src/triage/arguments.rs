//! The options of triage.

use std::path::{Path, PathBuf};

use super::file::read;
use super::{Baseline, Saving, Suppressions, Triage, format};
use crate::failure::Failure;
use crate::inputs::same_file;

/// Which findings count.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Triaging {
    /// Show, and fail on, only the findings that this file does not have
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save the findings to this file, for --baseline; without that option they do not fail the run
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Leave out the findings that this file's rules match, which may be ThreadSanitizer's; may be repeated
    #[arg(long, value_name = "FILE")]
    suppressions: Vec<PathBuf>,
}

impl Triaging {
    pub fn open(&self) -> Result<Triage, Failure> {
        let mut suppressions = None::<Suppressions>;
        for path in &self.suppressions {
            let text = read(path).map_err(|cause| Failure::Refused {
                message: format!("cannot read the suppressions `{}`: {cause}", path.display()),
                help: "name a file that you can read with --suppressions".into(),
            })?;
            suppressions.get_or_insert_default().add(&path.to_string_lossy(), &text)?;
        }
        let baseline = self.baseline.as_deref().map(baseline).transpose()?;
        if let Some(path) = self.save_baseline.as_deref() {
            refuse_overwriting(path, self.suppressions.iter())?;
        }
        let saving = self.save_baseline.as_deref().map(Saving::open).transpose()?;
        Ok(Triage { suppressions, baseline, saving })
    }

    /// Refuses the outputs of a run that are one of the files that triage reads.
    pub fn spare<'a>(&self, outputs: impl IntoIterator<Item = &'a Option<PathBuf>>) -> Result<(), Failure> {
        let inputs = || self.baseline.iter().chain(&self.suppressions);
        outputs.into_iter().flatten().try_for_each(|output| refuse_overwriting(output, inputs()))
    }

    /// Whether the run only takes stock, so that no finding fails it.
    pub fn accepts_all(&self) -> bool {
        self.save_baseline.is_some() && self.baseline.is_none()
    }

    /// Whether any of the options is given.
    pub fn is_on(&self) -> bool {
        self.baseline.is_some() || self.save_baseline.is_some() || !self.suppressions.is_empty()
    }
}

fn baseline(path: &Path) -> Result<Baseline, Failure> {
    let name = path.to_string_lossy();
    let text = read(path).map_err(|cause| Failure::Refused {
        message: format!("cannot read the baseline `{name}`: {cause}"),
        help: "name a file that you can read, or make the first one with --save-baseline and no --baseline".into(),
    })?;
    Ok(Baseline::new(&name, format::read(&name, &text)?))
}

fn refuse_overwriting<'a>(output: &Path, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let Some(input) = same_file(output, inputs.map(PathBuf::as_path)) else { return Ok(()) };
    let message = format!("an output would overwrite `{}`, which this run reads", input.display());
    Err(Failure::Refused { message, help: "give the output another name".into() })
}
