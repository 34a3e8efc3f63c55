//! Compares the path that a page marks with the one that a slice took, on random machines and traces.

use std::fmt::Write;

use fastrand::Rng;
use monitor_core::diagram::{Diagram, Moves};
use monitor_core::{Monitor, Record, Value};

/// The last has no argument, so a slice may inherit its past.
const EVENTS: [&str; 4] = ["a", "b", "c", "all"];

/// By state and event.
type Targets = Vec<[Option<usize>; EVENTS.len()]>;

fn machine(random: &mut Rng) -> (String, Targets, Vec<bool>) {
    let (states, has_all) = (random.usize(2..6), random.bool());
    let mut text = String::from("event a(x) event b(x) event c(x) event all()\nproperty p { for each x\n");
    let (mut targets, mut skips) = (Targets::new(), Vec::new());
    for state in 0..states {
        let mut has = |event| (state, event) == (0, 0) || (event < 3 || has_all) && random.bool();
        let own = std::array::from_fn(&mut has).map(|has| has.then(|| random.usize(..states)));
        skips.push(random.bool());
        let marks = [if state > 0 && random.bool() { "pending" } else { "" }, if skips[state] { "skip" } else { "" }];
        _ = writeln!(text, "{} state s{state} {{", marks.join(" "));
        for (event, target) in EVENTS.iter().zip(own).filter_map(|(event, target)| Some((event, target?))) {
            _ = writeln!(text, "{event}({}) -> s{target}", if *event == "all" { "" } else { "x" });
        }
        text += "}\n";
        targets.push(own);
    }
    (text + "}\n", targets, skips)
}

#[test]
fn only_what_a_slice_did_is_marked() {
    let (mut random, folder) = (Rng::with_seed(8), tempfile::tempdir().unwrap());
    let (mut whole, mut partial) = (0, 0);
    for _ in 0..300 {
        let ((text, targets, skips), file) = (machine(&mut random), folder.path().join("p.rv"));
        std::fs::write(&file, &text).unwrap();
        let spec = language::load(&[file], specs::BUNDLED).unwrap();
        let moves = Moves::of(&spec, 0, &Diagram::of(&spec, 0).unwrap().unwrap()).unwrap();
        let is_named = |event: usize| targets.iter().any(|own| own[event].is_some());
        for _ in 0..8 {
            let trace = Vec::from_iter([0].into_iter().chain((0..random.usize(..9)).map(|_| random.usize(..4))));
            let mut monitor = Monitor::new(&spec).unwrap();
            for (&event, origin) in trace.iter().zip(1..) {
                let (id, one) = (spec.event_id(EVENTS[event]).unwrap(), [Value::Signed(1)]);
                let (arguments, origin) = (&one[..usize::from(event < 3)], Some(origin));
                monitor.feed(&Record { event: Some(id), arguments, origin, ..Record::default() }).unwrap();
            }
            monitor.finish();
            let Some(violation) = monitor.violations().pop() else { continue };
            let trail = violation.trail.unwrap().written(&spec, &spec.properties[0]);
            let path = moves.path(&trail).unwrap_or_else(|| panic!("{text}{trace:?} {trail:?}"));

            // A slice that can only fail is not followed any further.
            let is_stillborn = trail.is_doomed && trail.last.is_none() && trail.changes.is_empty();
            let length =
                violation.event_index.map_or(trace.len(), |index| if is_stillborn { 0 } else { index as usize });
            let (mut state, mut taken) = (0, Vec::new());
            for &event in trace[..length].iter().filter(|&&event| is_named(event)) {
                let to = targets[state][event].or(skips[state].then_some(state));
                taken.push((state, to, EVENTS[event]));
                state = to.unwrap_or(state);
            }
            let story = format!("{text}{trace:?} {trail:?} {path:?}");
            assert_eq!(path.end, Some(state), "{story}");
            let mut rest = taken.iter();
            for stride in path.strides.iter().flatten() {
                let is_of = |event| stride.pattern.as_ref().is_none_or(|it| it.starts_with(&format!("{event}(")));
                assert!(
                    rest.any(|&(from, to, event)| (from, to) == (stride.from, stride.to) && is_of(event)),
                    "{story}"
                );
            }
            *if path.strides.contains(&None) { &mut partial } else { &mut whole } += 1;
        }
    }
    assert!(whole > 500 && partial > 50, "{whole} {partial}");
}
