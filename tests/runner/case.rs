//! Builds a program, runs it alone and under rvtrace, and holds the run to the program's `// key: value` lines.
//!
//! | Key | Value |
//! |---|---|
//! | `expect` | The property of each error, or `none` |
//! | `allow` | Properties that may have errors too |
//! | `warnings` | The property of each warning; without this line they are not checked |
//! | `latent` | The reason of a `lock_order_latent` note that must be there |
//! | `frames`, `not-frames` | Functions that the errors must show, and must not |
//! | `lines` | `function:line` for frames that must point at that line of the case |
//! | `mentions` | Words that the errors must contain |
//! | `bindings` | `name=value` for variables that the errors must have |
//! | `events`, `counts` | All events in order, as `name(value,…)`; or `name=count` and `name(value,…)=count` for some |
//! | `caveats` | Text that a caveat must contain; a case with `events` or `counts` may have no others |
//! | `rv`, `spec` | A line of the spec, or the name of a bundled one; the default is `locks.rv` |
//! | `build`, `link` | The compiler (default `cc -O2 -g`), and trailing flags |
//! | `plugin` | A library to build from the same source, with `-DPLUGIN` |
//! | `then` | A shell command to run after the build |
//! | `attach` | How often to attach to it, for half a second each time, in place of launching it; see [`Running`] |
//! | `backends` | The back ends that the case suits; it is run with each of `auto`, `ptrace` and `ebpf` that does, or else with these |

use std::fs;
use std::path::Path;

use libtest_mimic::{Completion, Failed};
use serde_json::Value;

use crate::header::Case;
use crate::report::{RVTRACE, Report, plain};
use crate::running::Running;
use crate::sandbox::{Outcome, Sandbox};
use crate::{TESTS, require};

const KEYS: &str = "expect allow warnings latent frames not-frames lines mentions bindings events counts caveats rv spec \
                    build link plugin then attach backends";
const VIOLATION_STATUS: i32 = 66;

/// Empty for all.
pub fn suited_backends(path: &Path) -> String {
    Case::parse("", &fs::read_to_string(path).unwrap()).map(|case| case.words("backends").join(" ")).unwrap_or_default()
}

pub fn check(path: &Path, backends: &[&str]) -> Result<Completion, Failed> {
    let source = fs::read_to_string(path)?;
    let case = Case::parse(path.to_str().unwrap(), &source)?;
    let sandbox = Sandbox::new()?;
    case.build(&sandbox)?;
    let spec = case.spec(&sandbox.path(""))?;

    let attachments: Option<u32> = case.words("attach").pop().map(str::parse).transpose()?;
    let alone = attachments.is_none().then(|| sandbox.run(&["./app"])).transpose()?;
    let suited = case.words("backends");
    let backends: Vec<_> = backends.iter().copied().filter(|it| suited.is_empty() || suited.contains(it)).collect();
    for backend in if backends.is_empty() { suited } else { backends } {
        let events = case.lists_events().then_some("--events");
        let options: Vec<_> = events.into_iter().chain(["--backend", backend, "--spec", spec]).collect();
        let command = [RVTRACE, &options].concat();
        let compared = match &alone {
            Some(alone) => case.compare(&sandbox, alone, &sandbox.run(&[&command[..], &["--", "./app"]].concat())?),
            None => case.attach(&sandbox, &command, attachments.unwrap_or(1)),
        };
        compared.map_err(|failure| format!("with {backend}: {}", failure.message().unwrap_or_default()))?;
    }
    Ok(Completion::Completed)
}

impl<'a> Case<'a> {
    fn parse(path: &'a str, source: &'a str) -> Result<Self, Failed> {
        let case = Self::new(path, source);
        for (key, _) in &case.header {
            require(KEYS.split(' ').any(|known| known == *key), || format!("`{key}:` is not one of: {KEYS}"))?;
        }
        let expects = !case.lines("expect").is_empty() || case.lists_events();
        require(expects, || "the case has no `expect:`, `events:` or `counts:`".to_owned())?;
        Ok(case)
    }

    fn build(&self, sandbox: &Sandbox) -> Result<(), Failed> {
        let include = format!("-I{TESTS}/cases");
        self.build_commands(&include, &[]).iter().try_for_each(|command| sandbox.succeed(command).map(drop))
    }

    fn lists_events(&self) -> bool {
        !self.lines("events").is_empty() || !self.lines("counts").is_empty()
    }

    fn attach(&self, sandbox: &Sandbox, command: &[&str], times: u32) -> Result<(), Failed> {
        let mut program = Running::start(sandbox)?;
        let silence = Outcome { status: 0, stdout: String::new(), stderr: String::new() };
        for _ in 0..times {
            let watched = sandbox.run(&[command, &["--pid", &program.pid(), "--duration", "500ms"]].concat())?;
            program.require_intact()?;
            self.compare(sandbox, &silence, &watched)?;
        }
        program.finish()
    }

    fn compare(&self, sandbox: &Sandbox, alone: &Outcome, traced: &Outcome) -> Result<(), Failed> {
        let report = Report::read(sandbox, traced)?;
        let judged = self.judge(&report).and_then(|()| self.judge_events(&report));
        judged.map_err(|failure| format!("{}\n{:.4000}", failure.message().unwrap_or_default(), report.text))?;
        require(traced.stdout == alone.stdout, || format!("it printed {:?}, not {:?}", traced.stdout, alone.stdout))?;
        let status = if report.violations("error").next().is_some() { VIOLATION_STATUS } else { alone.status };
        require(traced.status == status, || format!("exit status {}, not {status}:\n{}", traced.status, traced.stderr))
    }

    fn judge_events(&self, report: &Report) -> Result<(), Failed> {
        let (events, expected) = (report.events(), self.words("events"));
        require(events == expected || expected.is_empty(), || format!("the events are {:.900}", events.join(" ")))?;
        self.each("counts", |entry| {
            let (name, count) = entry.rsplit_once('=').unwrap();
            let is_it = |event: &&String| *event == name || event.split('(').next() == Some(name);
            Ok(events.iter().filter(is_it).count()) == count.parse()
        })?;
        let (caveats, expected) = (report.caveats(), self.lines("caveats"));
        let is_told = |text: &&str| caveats.iter().any(|caveat| caveat.contains(text));
        let is_expected = |caveat: &String| !self.lists_events() || expected.iter().any(|text| caveat.contains(text));
        require(expected.iter().all(is_told) && caveats.iter().all(is_expected), || {
            format!("the caveats are {caveats:?}")
        })
    }

    fn judge(&self, report: &Report) -> Result<(), Failed> {
        for (key, severity) in [("expect", "error"), ("warnings", "warning")] {
            let mut expected: Vec<_> = self.words(key).into_iter().filter(|&word| word != "none").collect();
            let mut found: Vec<_> =
                report.violations(severity).filter_map(|found| found["property"].as_str()).collect();
            found.retain(|property| !self.words("allow").contains(property));
            expected.sort_unstable();
            found.sort_unstable();
            require(found == expected || self.lines(key).is_empty(), || format!("found {found:?}, not {expected:?}"))?;
        }
        self.each("latent", |reason| report.violations("note").any(|note| note["reason"] == reason))?;
        self.each("frames", |function| report.frames(function).next().is_some())?;
        self.each("not-frames", |function| report.frames(function).next().is_none())?;
        self.each("mentions", |word| report.violations("error").any(|error| error.to_string().contains(word)))?;
        self.each("bindings", |binding| {
            let (name, value) = binding.split_once('=').unwrap();
            report.violations("error").any(|error| plain(&error["bindings"][name]) == value)
        })?;
        self.each("lines", |place| {
            let (function, line) = place.rsplit_once(':').unwrap();
            let in_case = |frame: &Value| frame["file"].as_str().is_some_and(|file| self.path.ends_with(file));
            report.frames(function).any(|frame| in_case(frame) && frame["line"].as_u64() == line.parse().ok())
        })
    }

    fn each(&self, key: &str, holds: impl Fn(&str) -> bool) -> Result<(), Failed> {
        self.words(key).into_iter().try_for_each(|word| require(holds(word), || format!("`{key}: {word}` is not met")))
    }
}
