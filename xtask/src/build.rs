//! Builds rvtrace, and the C programs to run under it.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Where cargo builds.
pub fn target_folder() -> Result<PathBuf> {
    let metadata = succeed(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_slice(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("cargo names no target folder")?.into())
}

/// Builds rvtrace in release and returns its path.
pub fn rvtrace() -> Result<PathBuf> {
    release(&["--package", "rvtrace"])
}

/// Likewise for the executable that some options of cargo choose.
pub fn release(options: &[&str]) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--message-format", "json-render-diagnostics"]).args(options);
    // Build scripts watch what `cargo run` has set for xtask, so their crates would be built again.
    let is_for_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_xtask)) {
        cargo.env_remove(name);
    }
    let executable = |line: String| Some(serde_json::from_str::<Value>(&line).ok()?["executable"].as_str()?.into());
    succeed(&mut cargo)?.lines().map_while(Result::ok).find_map(executable).context("cargo built no executable")
}

/// Compiles a C source, given by its path from [`root`].
pub fn c_program(source: &str, flags: &[&str], program: &Path) -> Result<()> {
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-g", "-Wall", "-pthread", source, "-o"]).arg(program).args(flags);
    succeed(&mut cc).map(drop)
}

/// The context for a command that could not be started.
pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {:?}; scripts/install-packages installs the tools that are needed", command.get_program())
}

/// Runs a command that must succeed, and returns its output.
pub fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    command.current_dir(root()).stderr(Stdio::inherit());
    let output = command.output().with_context(|| cannot_start(command))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
