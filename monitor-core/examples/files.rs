//! Checks that files are closed, once from the text of a spec and once with the typed builder.

use std::error::Error;

use rvtrace_monitor_core::Monitor;
use rvtrace_monitor_core::builder::{Builder, on, state, variable};

const SPEC: &str = r#"
    event open(fd: i32, path: str)
    event close(fd: i32)

    property closed {
        for each fd
        state absent {
            open(fd, path) -> live
            close(fd) -> error "{fd} is closed twice"
        }
        pending "{path} is never closed" state live { close(fd) -> absent }
    }
"#;

fn from_text() -> Result<Monitor, Box<dyn Error>> {
    let mut monitor = Monitor::from_text(SPEC)?;
    monitor.emit("open", &[3.into(), "notes.txt".into()])?;
    monitor.emit("open", &[4.into(), "data.csv".into()])?;
    monitor.emit("close", &[3.into()])?;
    monitor.emit("close", &[3.into()])?;
    Ok(monitor)
}

fn with_builder() -> Result<Monitor, Box<dyn Error>> {
    let mut spec = Builder::new();
    let open = spec.event::<(i32, &str)>("open", ["fd", "path"]);
    let close = spec.event::<i32>("close", ["fd"]);
    let (fd, path) = (variable("fd"), variable("path"));
    spec.property("closed").for_each(fd).machine([
        state(
            "absent",
            [on(open.with((fd, path))).goto("live"), on(close.with(fd)).error_with("{fd} is closed twice")],
        ),
        state("live", [on(close.with(fd)).goto("absent")]).pending_with("{path} is never closed"),
    ]);

    let mut monitor = spec.build()?;
    open.emit(&mut monitor, (3, "notes.txt"))?;
    open.emit(&mut monitor, (4, "data.csv"))?;
    close.emit(&mut monitor, 3)?;
    close.emit(&mut monitor, 3)?;
    Ok(monitor)
}

fn report(mut monitor: Monitor) -> Vec<String> {
    monitor.finish();
    let lines = monitor.violations().into_iter().map(|violation| match violation.event_index {
        Some(index) => format!("event {index}: {}", violation.message),
        None => format!("at the end: {}", violation.message),
    });
    lines.collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    for (way, monitor) in [("from text", from_text()?), ("with the builder", with_builder()?)] {
        println!("{way}:\n  {}", report(monitor).join("\n  "));
    }
    Ok(())
}

#[test]
fn both_ways_find_both_faults() {
    for monitor in [from_text(), with_builder()] {
        assert_eq!(report(monitor.unwrap()), ["event 4: 3 is closed twice", "at the end: data.csv is never closed"]);
    }
}
