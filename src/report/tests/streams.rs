use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use super::program::{BANK, Program};
use super::*;

fn caveat() -> Caveat {
    Caveat { message: "it is set-id".into(), help: None }
}

#[test]
fn an_old_report_stays_until_there_is_a_new_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let old = "old\n".repeat(1000);
    fs::write(&file, &old).unwrap();
    drop(Reporter::to_file(Format::Text, file.path()).unwrap());
    assert_eq!(fs::read_to_string(&file).unwrap(), old);
    Reporter::to_file(Format::Text, file.path()).unwrap().finish(&Summary::default());
    assert_eq!(fs::read_to_string(&file).unwrap(), "rvtrace: no verdict: nothing was watched\n");
}

#[test]
fn an_unwritable_output_fails_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let error = |path: &Path| Reporter::to_file(Format::Text, path).err().unwrap().kind();
    assert_eq!(error(&folder.path().join("missing/report")), io::ErrorKind::NotFound);
    assert_eq!(error(folder.path()), io::ErrorKind::IsADirectory);
}

#[test]
fn the_program_does_not_inherit_the_output() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let _reporter = Reporter::to_file(Format::Text, file.path()).unwrap();
    let listing = String::from_utf8(Command::new("ls").args(["-l", "/proc/self/fd"]).output().unwrap().stdout).unwrap();
    assert!(listing.contains("pipe:") && !listing.contains(file.path().to_str().unwrap()), "{listing}");
}

#[test]
fn a_failed_write_is_remembered_and_findings_still_count() {
    let reporter = Reporter::to_file(Format::Text, Path::new("/dev/full")).unwrap();
    reporter.caveat(caveat());
    reporter.lock_finding(Program::run("bank.c", BANK, "-g").cycle(&[0, 2], None));
    let outcome = reporter.finish(&summary());
    assert_eq!((outcome.errors, outcome.failure.unwrap().kind()), (1, io::ErrorKind::StorageFull));
}

#[test]
fn a_pipe_gets_each_record_as_it_happens() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| BufReader::new(File::open(&pipe).unwrap()).lines().next().unwrap().unwrap());
        let reporter = Reporter::to_file(Format::Json, &pipe).unwrap();
        reporter.caveat(caveat());
        assert_eq!(reader.join().unwrap(), r#"{"type":"caveat","help":null,"message":"it is set-id"}"#);
    });
}

#[test]
fn nothing_follows_the_summary() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let reporter = Reporter::to_file(Format::Text, file.path()).unwrap();
    reporter.finish(&Summary::default());
    reporter.caveat(caveat());
    assert_eq!(fs::read_to_string(&file).unwrap(), "rvtrace: no verdict: nothing was watched\n");
}
