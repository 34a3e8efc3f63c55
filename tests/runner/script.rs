//! Runs a bash script after `scripts/prelude.bash`. It passes if every command in it succeeds.

use std::path::Path;

use libtest_mimic::{Completion, Failed};

use crate::sandbox::Sandbox;

/// The status with which the prelude's `ignore` exits.
const IGNORED: i32 = 77;

pub fn check(path: &Path) -> Result<Completion, Failed> {
    let run = r#"source "$TESTS/scripts/prelude.bash"; source "$0""#;
    let outcome = Sandbox::new()?.run(&["bash", "-c", run, path.to_str().unwrap()])?;
    match outcome.status {
        0 => Ok(Completion::Completed),
        IGNORED => Ok(Completion::ignored_with(outcome.stdout.trim())),
        _ => Err(format!("{}{}", outcome.stdout, outcome.stderr).into()),
    }
}
