//! Whole reports, made from the real stacks of small programs.

mod program;
mod repeats;
mod streams;
mod whole_reports;

use std::io;

use super::*;

fn locks(acquisitions: u64, evicted: u64) -> Option<LockSummary> {
    Some(LockSummary {
        properties: vec!["lock_order".into(), "unlock_unowned".into()],
        acquisitions,
        evicted,
        ..LockSummary::default()
    })
}

fn summary() -> Summary {
    Summary {
        locks: locks(4, 0),
        processes: 1,
        threads: 3,
        watched: vec![Watched {
            module: "libc.so.6".into(),
            probed: super::Probed { functions: 9, ..Default::default() },
        }],
        ..Summary::default()
    }
}

/// What a reporter writes when `send` has used it.
fn written(format: Format, summary: &Summary, send: impl FnOnce(&Reporter)) -> (String, Outcome) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let reporter = Reporter::to_file(format, file.path()).unwrap();
    send(&reporter);
    let outcome = reporter.finish(summary);
    (std::fs::read_to_string(file.path()).unwrap(), outcome)
}

fn reported(format: Format, findings: impl IntoIterator<Item = LockFinding>) -> (String, Outcome) {
    written(format, &summary(), |reporter| findings.into_iter().for_each(|finding| reporter.lock_finding(finding)))
}
