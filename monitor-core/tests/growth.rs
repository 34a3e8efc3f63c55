//! What is kept follows what can still matter, not the length of the trace or the product of its values.

use rvtrace_monitor_core::{BlindSpot, Monitor, Record, Time, Value, Verdict};

const EVENTS: &str = "event a(x) event b(x) event pair(x, y) event beat() ";
const ROUNDS: u32 = 2000;

/// Feeds some events for each number, a millisecond apart.
fn after(property: &str, events: &[&str]) -> Monitor {
    fed(monitor(property), events)
}

fn monitor(property: &str) -> Monitor {
    Monitor::from_text(&format!("{EVENTS} property p {{ {property} }}")).unwrap()
}

fn fed(mut monitor: Monitor, events: &[&str]) -> Monitor {
    for (number, name) in (0..ROUNDS).flat_map(|number| events.iter().map(move |name| (number, name))) {
        let event = monitor.spec().event_id(name);
        let arguments = &[Value::from(number); 2][..monitor.spec().events[event.unwrap().0].parameters.len()];
        let time = Some(Time(i64::from(number) * 1_000_000));
        monitor.feed(&Record { event, arguments, time, ..Record::default() }).unwrap();
    }
    assert_eq!(monitor.violations(), []);
    monitor
}

#[test]
fn slices_that_are_back_at_their_start_are_freed() {
    for body in [
        "state free { a(x) -> held } pending state held { b(x) -> free }",
        "match (a(x); b(x))*",
        "assert always (a(x) implies eventually b(x))",
        "assert always (a(x) implies eventually[0, 1s] b(x))",
    ] {
        assert_eq!(after(&format!("for each x {body}"), &["a", "b"]).slices(), 1, "{body}");
    }
}

#[test]
fn after_an_unknown_past_slices_are_freed_if_their_start_is_the_kindest_state() {
    for body in [
        "skip state free { a(x) -> held } pending state held { b(x) -> free }",
        "skip state free { a(x) if x >= 0 -> held } pending skip state held { b(x) -> free }",
        "assert always (a(x) implies eventually b(x))",
        "assert always (a(x) implies eventually[0, 1s] b(x))",
    ] {
        let mut monitor = monitor(&format!("for each x {body}"));
        monitor.allow_for(&BlindSpot::UnknownPast { process: None });
        assert_eq!(fed(monitor, &["a", "b"]).slices(), 2, "{body}");
    }
}

#[test]
fn a_slice_is_freed_once_its_past_has_expired() {
    let slices = after("for each x assert always (b(x) implies not once[0, 10ms] a(x))", &["a"]).slices();
    assert!(slices <= 12, "{slices}");
}

#[test]
fn pairs_whose_halves_agree_have_no_slices() {
    for body in [
        "never (a(x) | b(y)); any*; pair(x, y)",
        "skip state open { a(x) -> closed  b(y) -> closed } skip state closed { pair(x, y) -> error }",
        "assert always (pair(x, y) implies not once (a(x) or b(y)))",
    ] {
        let mut monitor = after(&format!("for each x, y {body}"), &["pair", "a", "b"]);
        assert_eq!(monitor.slices(), 1 + 2 * ROUNDS as usize, "{body}");
        monitor.emit("pair", &[3.into(), 7.into()]).unwrap();
        assert_eq!(monitor.violations().len(), 1, "{body}");
    }
}

/// With a deadline kept for each earlier event, this would not finish.
#[test]
fn nested_time_bounds_keep_only_the_deadline_that_matters() {
    let body = "assert always (a(0) implies eventually[0, 100s] (b(_) and always[0, 50s] not beat()))";
    assert_eq!(after(body, &["a", "b"]).verdicts(), [Verdict::PresumablyTrue]);
}

#[test]
fn each_obligation_that_one_event_breaks_is_reported() {
    let mut monitor = after("assert always forall x . a(x) implies (not beat() unless b(x))", &["a"]);
    monitor.emit("beat", &[]).unwrap();
    assert_eq!(monitor.violations().len(), ROUNDS as usize);
}

#[test]
fn slices_whose_windows_have_emptied_are_freed() {
    for body in ["assert always n < 9", "skip state s { a(x) if n > 9 -> error }", "never b(x)"] {
        let property = format!("for each x  let n = count[0, 10ms](a(x))  {body}");
        assert_eq!(after(&property, &["a"]).slices(), 12, "{body}");
    }
    // A query owes each slice an answer.
    assert_eq!(after("for each x  let n = count[0, 10ms](a(x))  answer n", &["a"]).slices(), 1 + ROUNDS as usize);
    let mut late = monitor("for each x  let n = count[0, 10ms](a(x))  skip state s { a(x) if n > 9 -> error }");
    late.allow_for(&BlindSpot::UnknownPast { process: None });
    assert_eq!(fed(late, &["a"]).slices(), 13);
}

const GRAMMARS: &str = "def nested(x) = (a(x); nested(x); b(x))*
    def pairs(x) = (pairs(x); pairs(x) | a(x); pairs(x); b(x))?
    def twice(x) = (a(x); twice(x)*; b(x))*
    def idle(x) = (a(x); busy(x))?  def busy(x) = a(x); busy(x) | b(x); (busy(x) | idle(x))
    def lifo = (exists l . a(l); lifo; b(l))*";

fn with_grammars(property: &str) -> Monitor {
    Monitor::from_text(&format!("{EVENTS} {GRAMMARS} property p {{ {property} }}")).unwrap()
}

#[test]
fn slices_of_a_grammar_are_freed() {
    for body in ["match nested(x)", "match pairs(x)", "match twice(x)", "match startup; nested(x); shutdown"] {
        assert_eq!(fed(with_grammars(&format!("for each x {body}")), &["a", "a", "b", "b"]).slices(), 1, "{body}");
    }
    let never = with_grammars("for each x never nested(x); pair(x, _)");
    assert_eq!(fed(never, &["a", "a", "b", "b"]).slices(), 1);
}

/// With work for each level at each event this would not finish, and with recursion it would overflow the stack.
#[test]
fn depth_costs_a_grammar_nothing() {
    const DEPTH: usize = 10_000;
    for body in ["match pairs(1)", "match twice(1)", "match prefixes(lifo)", "match idle(1)", "never lifo; beat()"] {
        let mut monitor = with_grammars(body);
        let events = ["a", "a", "b"].into_iter().cycle().take(3 * DEPTH).chain(["b"; 100]);
        events.for_each(|name| monitor.emit(name, &[1.into()]).unwrap());
        assert_eq!(monitor.violations(), [], "{body}");
    }
}

#[test]
fn the_witness_has_the_innermost_open_event_however_old() {
    let mut monitor = with_grammars("match lifo");
    ["the outermost one", "one that stays open"]
        .into_iter()
        .for_each(|name| monitor.emit("a", &[name.into()]).unwrap());
    for name in (0..10_000).map(|number| format!("{number} comes and goes")) {
        ["a", "b"].into_iter().for_each(|event| monitor.emit(event, &[name.as_str().into()]).unwrap());
    }
    monitor.finish();
    let [violation] = &monitor.violations()[..] else { panic!("there is not one violation") };
    assert_eq!(violation.message, "the trace ends while the pattern expects `a(_)` or `b(\"one that stays open\")`");
    assert_eq!(Vec::from_iter(violation.witness.iter().map(|event| event.origin)), [1, 2, 20_001, 20_002]);
}

#[test]
fn an_aggregate_of_all_slices_keeps_none_of_them() {
    let lets = "let own = count[0, 10ms](a(x)), all = count(a(_))";
    assert_eq!(
        after(&format!("for each x  {lets}  skip state s {{ a(x) if own > all -> error }}"), &["a"]).slices(),
        12
    );
}
