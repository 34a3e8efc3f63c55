//! The options of triage, and the files that they name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Baseline, Saving, Suppressions, Triage, format};
use crate::cli::same_file;
use crate::failure::Failure;

const MOST_BYTES: u64 = 64 << 20;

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

/// A comment may be in any encoding.
pub(super) fn read(path: &Path) -> io::Result<String> {
    let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    let mut bytes = Vec::new();
    if file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it has over {} MiB", MOST_BYTES >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines that are not blank, with their numbers. It refuses what a merge has left unresolved.
pub(super) fn lines<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = Result<(usize, &'a str), Failure>> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).map(move |(number, line)| {
        match ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
            true => Err(bad_line(name, number, "this is the marker of a merge conflict", MERGE)),
            false => Ok((number, line)),
        }
    })
}

const MERGE: &str = "resolve the conflict; to keep the lines of both sides, delete only the markers";

pub(super) fn bad_line(name: &str, number: usize, cause: &str, help: &str) -> Failure {
    Failure::Refused { message: format!("{name}:{number}: {cause}"), help: help.into() }
}
