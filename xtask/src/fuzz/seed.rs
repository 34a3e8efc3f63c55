//! The sound inputs that `seeds.sh` makes, and which damage suits each kind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::{elf, json, recording, session, text};
use crate::build;

pub struct Seed {
    pub kind: String,
    file: PathBuf,
    /// Those of rvtrace, for a shell, with `{}` for the file.
    pub arguments: String,
}

/// Seeds are kept, since no two recordings are alike and a run's number must give the same input again.
pub fn all(rvtrace: &Path, folder: &Path) -> Result<Vec<Seed>> {
    let list = folder.join("seeds.tsv");
    if !list.exists() {
        fs::create_dir_all(folder)?;
        let made = build::succeed(Command::new("bash").arg("xtask/src/fuzz/seeds.sh").arg(rvtrace).arg(folder))?;
        fs::write(&list, made)?;
    }
    let seed = |line: &str| {
        let (kind, rest) = line.split_once('\t')?;
        let (file, arguments) = rest.split_once('\t')?;
        Some(Seed { kind: kind.into(), file: folder.join(file), arguments: arguments.into() })
    };
    fs::read_to_string(&list)?.lines().map(seed).collect::<Option<_>>().context("the list of seeds is damaged")
}

impl Seed {
    pub fn write_damaged(&self, folder: &Path, number: u64, rng: &mut Rng) -> Result<PathBuf> {
        let sound = fs::read(&self.file)?;
        let damaged = match self.kind.as_str() {
            "recording" => recording::damage(&sound, rng)?,
            "elf" => elf::anywhere(sound, rng)?,
            "elf-launched" => elf::where_nothing_runs(sound, rng)?,
            "model" => json::model(&sound, rng)?,
            "lsp" => session::around(&text::damage(&sound, rng), &self.file, rng),
            "baseline" | "graph" | "report" | "trace-json" if rng.u8(..8) > 0 => json::lines(&sound, rng)?,
            _ => text::damage(&sound, rng),
        };
        let extension = self.file.extension().unwrap_or_default();
        let path = folder.join(format!("{}-{number}", self.kind)).with_extension(extension);
        fs::write(&path, damaged)?;
        fs::set_permissions(&path, fs::metadata(&self.file)?.permissions())?;
        Ok(path)
    }
}
