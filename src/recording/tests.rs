//! A real recording, cut and damaged in every way. No replay may panic or hang.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use language::spec::Spec;
use monitor_core::Monitor;

use super::frames::FrameReader;
use super::*;
use crate::observer::{RunObserver, Setup};
use crate::report::{Format, Reporter};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
/// The signature and the version.
const PREAMBLE: usize = 12;

fn fixture(version: usize) -> (Spec, Vec<u8>) {
    let spec = format!("{TESTS}/specs/{}.rv", ["handles", "hung"][version - 1]);
    let spec = language::load(&[&spec, "locks"], specs::BUNDLED).unwrap();
    let encoded = format!("{TESTS}/scripts/recording/version_{version}.base64");
    let decoded = Command::new("base64").args(["-d", &encoded]).output();
    (spec, decoded.unwrap().stdout)
}

/// Whether it was complete; `None` if it was refused.
fn replay(spec: &Spec, recording: &[u8]) -> Option<bool> {
    let (replay, mut spec) = (Replay::open(recording).ok()?, spec.clone());
    let fit = replay.fit(&mut spec, &BTreeSet::new()).ok()?;
    let reporter = Reporter::to_file(Format::Text, Path::new("/dev/null")).unwrap();
    let observer = RunObserver::new(&spec, Setup::default(), Monitor::new(&spec).unwrap(), reporter);
    let is_complete = replay.play(&fit, &observer).ok();
    assert!(observer.finish().failure.is_none());
    is_complete
}

#[test]
fn a_recording_that_is_cut_anywhere_after_its_header_is_read_as_unfinished() {
    let (spec, whole) = fixture(1);
    let header = PREAMBLE + 4 + u32::from_le_bytes(*whole[PREAMBLE..].first_chunk().unwrap()) as usize;
    for length in (0..whole.len()).rev().step_by(23) {
        assert_eq!(replay(&spec, &whole[..length]), (length >= header).then_some(false), "{length}");
    }
    assert_eq!(replay(&spec, &whole), Some(true));
}

#[test]
fn nonsense_with_right_checksums_is_judged_or_refused() {
    try_nonsense(fixture(1), 400);
    try_nonsense(fixture(2), 100);
}

fn try_nonsense((spec, whole): (Spec, Vec<u8>), tries: usize) {
    let mut reader = FrameReader::new(&whole[..]).unwrap();
    let frames: Vec<_> = std::iter::from_fn(|| reader.next().unwrap()).collect();
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(4), BTreeSet::new());
    for _ in 0..tries {
        let mut frames = frames.clone();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..frames.len());
            let (at, frame) = (random.usize(..frames[index].len()), &mut frames[index]);
            match random.u8(..4) {
                0 => frame[at] = random.u8(..),
                1 => drop(frame.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
                _ => frame[at] = frame[at] & 0x80 | random.u8(..4),
            }
        }
        let mut recording = whole[..PREAMBLE].to_vec();
        for frame in frames.iter().map(|frame| zstd::bulk::compress(frame, 1).unwrap()) {
            recording.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
        }
        outcomes.insert(replay(&spec, &recording));
    }
    assert!(outcomes.contains(&Some(true)) && outcomes.contains(&None));
}
