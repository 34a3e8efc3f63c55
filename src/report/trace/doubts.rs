//! The caveats of a trace file, for every command that reads one.

use language::spec::{EventId, Spec};

use super::summary::examples;
use crate::report::Caveat;
use crate::report::outcome::count;
use crate::trace::{Census, slices_by_thread};

/// For one of the [near misses](Census::near_misses).
pub fn misspelling(spec: &Spec, trace: &str, (meant, (name, line)): (&EventId, &(String, u64))) -> Caveat {
    let meant = &spec.events[meant.0].name;
    if spec.is_qtl() {
        return Caveat {
            message: format!("{trace}:{line}: `{name}` looks like `{meant}`, but is another event"),
            help: Some("it is a step like any other; if it is a slip, spell it as the spec does".into()),
        };
    }
    Caveat {
        message: format!("{trace}:{line}: `{name}` looks like `{meant}`, but is not declared and not checked"),
        help: Some("spell it as the spec does, or if it is another event, declare that too".into()),
    }
}

/// Why the trace as a whole may not mean what the monitor took it to.
pub fn doubts(spec: &Spec, trace: &str, census: &Census) -> Vec<Caveat> {
    let caveat = |message: &str, help: String| Caveat { message: message.into(), help: Some(help) };
    let declared: Vec<_> = spec
        .events
        .iter()
        .filter(|event| event.origin.is_some() && event.derivation.is_none())
        .map(|it| &it.name)
        .collect();
    let matched = census.records - census.undeclared - if declared.is_empty() { 0 } else { census.built_in };
    let mut doubts = Vec::new();
    if census.records == 0 {
        doubts.push(caveat("the trace has no records", "check the program that wrote it".into()));
    } else if matched == 0 && !census.was_judged {
        let mut help = format!("the spec declares {}", examples(declared));
        if !census.examples.is_empty() {
            help += &format!(", but the trace has {}", examples(&census.examples));
            help += match spec.is_qtl() {
                true => "; each row of a log must start with the name of its event",
                false => "; if its names are not in the first column, add a header row that calls theirs `event`",
            };
        }
        doubts.push(caveat("no record is of an event that the spec declares", help));
    } else if matched > 0 && slices_by_thread(spec) && !census.has_threads {
        let help = "`for each thread` needs a number under `tid`, as a JSON key or a column of a CSV header";
        doubts.push(caveat("no record says which thread it is of", help.into()));
    }
    let timed = spec.properties.iter().find(|property| spec.needs_times(property));
    if let Some(timed) =
        timed.or(spec.intervals.first().map(|it| &it.frame)).filter(|_| matched > 0 && !census.has_times)
    {
        let need = if timed.is_timed() { "has a time bound" } else { "depends on times" };
        let help = "give seconds under `time`, as a JSON key or a column of a CSV header";
        doubts.push(caveat(&format!("`{}` {need}, but no record has a time", timed.name), help.into()));
    }
    if let Some(line) = census.first_step_back.filter(|_| spec.properties.iter().any(|it| it.is_timed())) {
        let help = "such a row is taken to have the latest time before it; sort the log by time";
        doubts.push(caveat(&format!("time goes back at {trace}:{line}"), help.into()));
    }
    if census.lost > 0 {
        doubts.push(Caveat { message: format!("the recording lost {}", count(census.lost, "event")), help: None });
    } else if census.missing > 0 {
        doubts.push(Caveat { message: format!("the trace lacks {}", count(census.missing, "event")), help: None });
    }
    doubts
}
