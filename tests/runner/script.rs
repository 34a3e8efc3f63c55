//! Runs a bash script after `scripts/prelude.bash`. It passes if every command in it succeeds.

use std::path::Path;

use libtest_mimic::{Completion, Failed};

use crate::sandbox::Sandbox;

/// The status with which the prelude's `ignore` exits.
const IGNORED: i32 = 77;

/// Empty for a script that tries each of the `$BACKENDS`.
pub fn suited_backends(path: &Path) -> String {
    let tries_each = std::fs::read_to_string(path).unwrap().contains("${backends[@]");
    let is_for_ebpf = path.parent().is_some_and(|folder| folder.ends_with("ebpf"));
    String::from(if is_for_ebpf {
        "ebpf"
    } else if tries_each {
        ""
    } else {
        "auto"
    })
}

pub fn check(path: &Path, backends: &[&str]) -> Result<Completion, Failed> {
    let run = r#"source "$TESTS/scripts/prelude.bash"; source "$0""#;
    let backends = format!("BACKENDS={}", backends.join(" "));
    let outcome = Sandbox::new()?.run(&["env", &backends, "bash", "-c", run, path.to_str().unwrap()])?;
    match outcome.status {
        0 => Ok(Completion::Completed),
        IGNORED => Ok(Completion::ignored_with(outcome.stdout.trim())),
        _ => Err(format!("{}{}", outcome.stdout, outcome.stderr).into()),
    }
}
