//! Builds one case, and runs it alone and under each tool.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempDir};

use super::header::Case;
use super::tool::Tool;
use super::verdict::{Problem, Verdict};
use crate::build;
use crate::demo::VIOLATION_STATUS;

const TIME_LIMIT: Duration = Duration::from_secs(20);

struct Run {
    /// `None` if it timed out.
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// One for each of [`Tool::ALL`].
pub fn verdicts(case: &Case, is_of_races: bool, rvtrace: &Path) -> Result<[Verdict; 3]> {
    let [plain, sanitized] = [TempDir::new()?, TempDir::new()?];
    let failure = compile(case, &[], plain.path())?;
    ensure!(failure.is_none(), "it does not build:\n{}", failure.unwrap_or_default());
    let (alone, spec) = (run(&["./app"], plain.path())?, case.spec(plain.path())?);
    let rvtrace = rvtrace.to_str().context("the path of rvtrace is not UTF-8")?;
    let expected = case.words("expect").into_iter().filter(|&word| word != "none");
    let expected = expected.map(|property| Problem::of_property(property, is_of_races)).collect();
    let is_static = case.words("build").iter().chain(&case.words("link")).any(|flag| flag.starts_with("-static"));
    // A peer needs no word of which variables to watch.
    let needs_annotations = case.lines("rv").iter().any(|line| line.starts_with("lock ") || line.starts_with("event "));

    let verdict = |tool: Tool| -> Result<Verdict> {
        let folder = match tool {
            Tool::Rvtrace => &plain,
            _ if needs_annotations => return Ok(Verdict::NotRun("needs annotations")),
            // Neither peer can replace a function in such a program, so silence would mean nothing.
            _ if is_static => return Ok(Verdict::NotRun("static")),
            Tool::Helgrind => &plain,
            Tool::ThreadSanitizer => match compile(case, &["-fsanitize=thread"], sanitized.path())? {
                Some(_) => return Ok(Verdict::NotRun("does not build")),
                None => &sanitized,
            },
        };
        let watched = run(&[&tool.command(rvtrace, spec)[..], &["./app"]].concat(), folder.path())?;
        let has_own_status = tool == Tool::Rvtrace && watched.status == Some(VIOLATION_STATUS);
        let is_as_alone = watched.stdout == alone.stdout && (watched.status == alone.status || has_own_status);
        let disturbance = (!is_as_alone).then_some(if watched.status.is_none() { "timed out" } else { "fails" });
        Ok(Verdict::of(&expected, is_of_races, tool.read(&watched.stderr, is_of_races), disturbance))
    };
    let [first, second, third] = Tool::ALL.map(verdict);
    Ok([first?, second?, third?])
}

/// Gives the compiler's complaint, if it has one.
fn compile(case: &Case, flags: &[&str], folder: &Path) -> Result<Option<String>> {
    let include = format!("-I{}/tests/cases", build::root().display());
    for command in case.build_commands(&include, flags) {
        let Run { status, stderr, .. } = run(&command, folder)?;
        if status != Some(0) {
            return Ok(Some(stderr));
        }
    }
    Ok(None)
}

fn run(words: &[&str], folder: &Path) -> Result<Run> {
    // Files, because a stray process would hold a pipe open.
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", &TIME_LIMIT.as_secs().to_string()]).args(words).current_dir(folder);
    command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let start = Instant::now();
    let status = command.status().with_context(|| build::cannot_start(&command))?;
    let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let status = (start.elapsed() < TIME_LIMIT).then(|| as_shell_has_it(status));
    Ok(Run { status, stdout: text(stdout)?, stderr: text(stderr)? })
}

fn as_shell_has_it(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or(0))
}
