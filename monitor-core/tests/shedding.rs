//! Every engine knows what it weighs, and gives that back when it is shed.

use rvtrace_monitor_core::{Holder, Monitor, Record, Time, Value, Verdict};

const EVENTS: &str = "event a(x) event b(x) event beat() ";
const SMALL: &str = "property small { never beat(); beat(); beat() }";
const LIMIT: usize = 1 << 20;

fn monitor(text: &str) -> Monitor {
    Monitor::from_text(&format!("{EVENTS} {SMALL} {text}")).unwrap_or_else(|error| panic!("{error}"))
}

fn feed(monitor: &mut Monitor, name: &str, value: Value<'_>, time: u32) {
    let (event, time) = (monitor.spec().event_id(name), Some(Time(time.into())));
    monitor.feed(&Record { event, arguments: &[value], time, ..Record::default() }).unwrap();
}

fn weight(monitor: &mut Monitor) -> usize {
    monitor.footprints().iter().map(|&(_, bytes)| bytes).sum()
}

/// Feeds new values until something is shed. Returns the last of them.
fn leak(monitor: &mut Monitor, padding: usize) -> u32 {
    for number in 0..100_000 {
        let text = format!("{number:<padding$}");
        feed(monitor, "a", if padding > 0 { text.as_str().into() } else { number.into() }, number);
        if number % 500 == 499 {
            assert!(weight(monitor) < LIMIT);
            monitor.keep_within(LIMIT);
            if let [shed] = monitor.sheddings()[..] {
                assert!(shed.holder != Holder::Property(0) && shed.bytes > LIMIT / 4 && weight(monitor) < LIMIT / 2);
                return number;
            }
        }
    }
    panic!("nothing was shed");
}

#[test]
fn each_kind_of_leak_is_shed_and_a_small_property_is_left_whole() {
    for (text, padding) in [
        ("property p { for each x never a(x); a(x) }", 0),
        ("property p { for each x never a(x); a(x) }", 400),
        ("property p { for each x skip state s { a(x) if x >= 0 -> t } skip state t { b(x) -> s } }", 0),
        ("def nest() = a(_); nest()?; b(_)  property p { never nest(); beat() }", 0),
        ("property p { assert always forall x . (b(x) implies once a(x)) }", 0),
        ("property p { assert always forall x . (a(x) implies (not beat() unless b(x))) }", 0),
        ("property p { fact f(x) rule a(x) do add f(x) rule b(x) if f(x) -> error }", 0),
        ("property p { let n = count[0, 1s](a(_)) assert always n < 1000000 }", 0),
        ("property p { for each x let n = count(a(x)) answer n }", 0),
        ("interval i(x) = a(x) before b(x)", 0),
    ] {
        println!("{text}");
        let mut monitor = monitor(text);
        leak(&mut monitor, padding);
        monitor.finish();
        assert_eq!(monitor.violations(), []);
        let verdicts = monitor.sure_verdicts();
        assert!(verdicts[0] == Some(Verdict::True) && verdicts[1..].iter().all(Option::is_none));
        assert!(monitor.answers().iter().all(|answer| answer.is_partial));
    }
}

#[test]
fn the_latest_slices_outlive_a_shedding() {
    let mut monitor = monitor("property p { for each x never a(x); a(x) }");
    let last = leak(&mut monitor, 0);
    [0, last - 400].into_iter().for_each(|number| feed(&mut monitor, "a", number.into(), last));
    let found = Vec::from_iter(monitor.violations().iter().map(|it| it.bindings[0].value.to_string()));
    assert_eq!(found, [(last - 400).to_string()]);
}

#[test]
fn a_late_form_that_leaks_does_not_cost_a_steady_property_its_verdict() {
    let mut monitor = monitor("property p { for each x match (a(x); b(x))* }");
    (0..6500).for_each(|number| feed(&mut monitor, "a", number.into(), 0));
    let mut limit = usize::MAX;
    for number in 10_000..30_000 {
        if number == 12_000 {
            limit = weight(&mut monitor) * 29 / 10;
        }
        ["a", "b"].into_iter().for_each(|name| feed(&mut monitor, name, number.into(), 0));
        (number % 500 == 0).then(|| monitor.keep_within(limit));
    }
    assert_eq!((monitor.sheddings(), monitor.sure_verdicts()[1]), (vec![], Some(Verdict::PresumablyFalse)));
}

#[test]
fn a_step_that_multiplies_is_stopped_and_later_records_are_judged() {
    for body in [
        "for each x, y never a(x); b(y); b(y)",
        "fact f(x) fact g(x, y) rule a(x) do add f(x) rule b(y) if f(x) do add g(x, y) rule b(y) if g(x, y) -> error",
    ] {
        let mut monitor = monitor(&format!("property p {{ {body} }}"));
        (0..5000).for_each(|number| feed(&mut monitor, "a", number.into(), 0));
        assert_eq!(monitor.violations(), []);
        monitor.limit_bursts(10, |_| false);
        feed(&mut monitor, "b", 1.into(), 0);
        assert!(monitor.slices() < 10 && monitor.sheddings().len() == 1, "{body}");
        ["a", "b", "b"].into_iter().for_each(|name| feed(&mut monitor, name, 2.into(), 0));
        assert_eq!(monitor.violations().len(), 1, "{body}");
    }
}

#[test]
fn a_flood_of_findings_is_counted_and_hides_none_of_another_property() {
    for body in [
        "for each x match (a(x); b(x))*",
        "for each x state s { a(x) -> t } state t { shutdown -> error }  alphabet b(x)",
        "pending fact f(x) rule a(x) do add f(x)",
    ] {
        let mut monitor = monitor(&format!("property p {{ {body} }} property last {{ assert eventually beat() }}"));
        monitor.limit_bursts(10, |_| true);
        (0..1000).for_each(|number| feed(&mut monitor, "a", number.into(), 0));
        monitor.finish();
        let properties = Vec::from_iter(monitor.violations().iter().map(|it| it.property));
        assert_eq!((properties, monitor.unlisted()), ([&[1; 10][..], &[2]].concat(), vec![(1, 990)]), "{body}");
    }
}
