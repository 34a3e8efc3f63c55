//! End-to-end tests. Each is a file, so a new test needs no new Rust.
//!
//! - `cases/`: a program whose header says what rvtrace must find in it.
//! - `scripts/`: a bash script that uses the command as a person would.
//! - `workloads/`: a real program, which must behave as it does alone.
//!
//! eBPF needs privileges, so the cases and the scripts that attach are tests of their own with it, under `ebpf/`.

mod case;
mod header;
mod report;
mod running;
mod sandbox;
mod script;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use agent::{Ability, Lack};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// The back ends that any user has.
const PLAIN: &[&str] = &["auto", "ptrace"];
const EBPF: &[&str] = &["ebpf"];

type Check = fn(&Path, &[&str]) -> Result<Completion, Failed>;

static EBPF_REFUSAL: LazyLock<Option<Lack>> = LazyLock::new(|| Ability::Uprobes.refusal());

fn main() {
    let kinds: [(&str, &[&str], Check); 3] = [
        ("workloads", &["sh"], workload::check),
        ("scripts", &["sh"], script::check),
        ("cases", &["c", "cc", "rs"], case::check),
    ];
    let mut trials = Vec::new();
    for (folder, extensions, check) in kinds {
        let mut paths = files_under(&Path::new(TESTS).join(folder));
        paths.retain(|path| extensions.iter().any(|extension| path.extension() == Some(extension.as_ref())));
        paths.sort();
        assert!(!paths.is_empty(), "there are no tests in {folder}");
        for path in paths {
            let name = path.strip_prefix(TESTS).unwrap().with_extension("").display().to_string();
            let suited = if folder == "cases" { case::suited_backends(&path) } else { script::suited_backends(&path) };
            let (uses_ebpf, uses_only_ebpf) = (suited.is_empty() || suited.contains("ebpf"), suited == "ebpf");
            if uses_ebpf {
                let path = path.clone();
                trials.push(Trial::ignorable_test(format!("ebpf/{name}"), move || match &*EBPF_REFUSAL {
                    Some(lack) => Ok(Completion::ignored_with(&lack.reason)),
                    None => check(&path, EBPF),
                }));
            }
            if !uses_only_ebpf {
                trials.push(Trial::ignorable_test(name, move || check(&path, PLAIN)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Failed> {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}
