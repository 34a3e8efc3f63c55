//! Runs a real program alone and under rvtrace. It must print the same, with its locks seen and no error in them.
//!
//! A workload is a bash script. Its arguments are the command to run the program under, and `$SCALE` sets its size.
//! A line `# locks: KIND=COUNT ...` gives the fewest acquisitions that the summary must show of some kinds.

use std::path::Path;

use libtest_mimic::{Completion, Failed};

use crate::report::{RVTRACE, Report};
use crate::require;
use crate::sandbox::Sandbox;

pub fn check(path: &Path, _: &[&str]) -> Result<Completion, Failed> {
    let workload = ["env", "SCALE=1", "bash", "-euo", "pipefail", path.to_str().unwrap()];
    let sandbox = Sandbox::new()?;
    let alone = sandbox.succeed(&workload)?;
    require(!alone.stdout.is_empty(), || "the workload prints nothing to compare".to_owned())?;

    let traced = sandbox.run(&[&workload, RVTRACE, &["--"]].concat())?;
    let report = Report::read(&sandbox, &traced)?;
    require(traced.status == 0, || format!("exit status {}:\n{}{}", traced.status, traced.stderr, report.text))?;
    require(traced.stdout == alone.stdout, || format!("it printed {:?}, not {:?}", traced.stdout, alone.stdout))?;
    require(report.summary["events"].as_u64() > Some(0), || format!("no lock was seen: {}", report.summary))?;
    let script = std::fs::read_to_string(path)?;
    for entry in script.lines().filter_map(|line| line.strip_prefix("# locks: ")).flat_map(str::split_whitespace) {
        let (kind, least) = entry.split_once('=').unwrap();
        let is_met = report.summary["lock_kinds"][kind].as_u64() >= Some(least.parse()?);
        require(is_met, || format!("`locks: {entry}` is not met: {}", report.summary))?;
    }
    Ok(Completion::Completed)
}
