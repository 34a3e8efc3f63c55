//! Prints the nanoseconds that an event takes, for `cargo xtask bench library`: `feed WAY EVENTS OPEN`.
//!
//! Files are opened, read and closed in random order, with so many open at once. The last event is the only violation.

use std::collections::HashSet;
use std::error::Error;
use std::time::Instant;

use rvtrace_monitor_core::{Monitor, Record, Value};

const NAMES: [&str; 3] = ["open", "read", "close"];
const SPEC: &str = "
    event open(f)  event read(f)  event close(f)
    property files { for each f  match prefixes((open(f); read(f)*; close(f))*) }";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [way, events, open] = &arguments[..] else { return Err("run this by `cargo xtask bench library`".into()) };
    let (trace, mut monitor) = (trace(events.parse()?, open.parse()?), Monitor::from_text(SPEC)?);
    let ids = NAMES.map(|name| monitor.spec().event_id(name));
    let start = Instant::now();
    let found = match way.as_str() {
        "emit" => {
            trace.iter().try_for_each(|&(event, file)| monitor.emit(NAMES[event], &[file.into()]))?;
            monitor.violations().len()
        }
        "feed" => {
            for &(event, file) in &trace {
                monitor.feed(&Record { event: ids[event], arguments: &[Value::from(file)], ..Record::default() })?;
            }
            monitor.violations().len()
        }
        _ => by_hand(&trace),
    };
    assert_eq!(found, 1);
    println!("{}", start.elapsed().as_secs_f64() * 1e9 / trace.len() as f64);
    Ok(())
}

/// What a program would do without the library. It has no witnesses.
fn by_hand(trace: &[(usize, u64)]) -> usize {
    let mut open = HashSet::new();
    let is_wrong = |&&(event, file): &&(usize, u64)| match event {
        0 => !open.insert(file),
        1 => !open.contains(&file),
        _ => !open.remove(&file),
    };
    trace.iter().filter(is_wrong).count()
}

/// Each event is an index into [`NAMES`], and a file.
fn trace(events: usize, most_open: u64) -> Vec<(usize, u64)> {
    let (mut random, mut open) = (fastrand::Rng::with_seed(1), Vec::from_iter(1..=most_open));
    let mut trace = Vec::from_iter(open.iter().map(|&file| (0, file)));
    while trace.len() < events {
        let (place, new) = (random.usize(..open.len()), trace.len() as u64 + 1);
        match random.u8(..4) {
            0 => trace.extend([(2, std::mem::replace(&mut open[place], new)), (0, new)]),
            _ => trace.push((1, open[place])),
        }
    }
    trace.push((1, 0));
    trace
}
