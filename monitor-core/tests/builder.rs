//! The builder gives the spec that its text would, and its monitor takes typed events.

use std::time::Duration;

use rvtrace_monitor_core::builder::*;
use rvtrace_monitor_core::language::property::{Argument, Body, Semantics, Severity};
use rvtrace_monitor_core::language::value::Literal;
use rvtrace_monitor_core::language::{self, load_text};
use rvtrace_monitor_core::{Monitor, Record, RecordError, Verdict};

const SECOND: Duration = Duration::from_secs(1);
const X: Variable<i32> = variable("x");
const Y: Variable<i32> = variable("y");
const EVENTS: &str = "event a() event next(n: i32)";

/// The property that `text` has, without the places at which it was written.
fn meaning(text: &str) -> language::property::Property {
    let mut property = load_text("spec", text, &[]).unwrap_or_else(|error| panic!("{error}")).properties.remove(0);
    property.origin = Default::default();
    if let Body::Machine(machine) = &mut property.body {
        for state in &mut machine.states {
            state.origin = Default::default();
            state.transitions.iter_mut().for_each(|transition| transition.origin = Default::default());
        }
    }
    property
}

#[track_caller]
fn assert_builds(clauses: &str, build: impl FnOnce(&mut Property, &dyn Fn() -> Pattern, Event<i32>)) {
    let mut spec = Builder::new();
    let (a, next) = (spec.event::<()>("a", []), spec.event::<i32>("next", ["n"]));
    build(spec.property("it"), &|| a.with(()), next);
    assert_eq!(meaning(&spec.to_string()), meaning(&format!("{EVENTS} property it {{ {clauses} }}")), "{spec}");
}

#[test]
fn formulas_are_those_of_the_text() {
    assert_builds(
        "assert ((a() or next true) and not a()) implies (a() until a()) unless weak_next previous a()",
        |it, a, _| {
            it.assert(((a() | next(true)) & !a()).implies(a().until(a()).unless(weak_next(previous(a())))));
        },
    );
    assert_builds("assert always[0, 1s] once[1s, ..] (a() since[0, 999999999ns] historically a())", |it, a, _| {
        it.assert(always_within(..=SECOND, once_within(SECOND.., a().since_within(..SECOND, historically(a())))));
    });
    assert_builds(
        "assert forall x . next(x) implies count(y . once next(y) and y - (x - -1) * 2 >= 0) / 2 < 1.5",
        |it, _, next| {
            let larger = count(Y, once(next.with(Y)) & (Y - (X - -1) * 2).ge(0));
            it.assert(forall(X, next.with(X).implies((larger / 2).lt(1.5))));
        },
    );
    assert_builds(
        "assert { a(); next(1) } |=> eventually a() assuming a() semantics ltl3 severity note",
        |it, a, next| {
            it.assert(a().then(next.with(1)).triggers(eventually(a())));
            it.assuming(a()).semantics(Semantics::Ltl3).severity(Severity::Note);
        },
    );
}

#[test]
fn patterns_are_those_of_the_text() {
    assert_builds(
        "for some x for at least 7.5% of y match prefixes((next(x) | a()); any*) & ~(a()+){2,3} alphabet next(y)",
        |it, a, next| {
            let start = prefixes(next.with(X).or(a()).then(any().repeat(..)));
            it.for_some(X)
                .for_at_least(7.5, Y)
                .matches(start.and(a().repeat(1..).repeat(2..4).complement()))
                .alphabet(next.with(Y));
        },
    );
    let long = format!("never startup{}; shutdown across processes", "; a()".repeat(500));
    assert_builds(&long, |it, a, _| {
        it.never((0..500).fold(Regex::from(startup()), |regex, _| regex.then(a())).then(shutdown())).across_processes();
    });
}

#[test]
fn machines_are_those_of_the_text() {
    let text = r#"for each x var seen = false global var n = 0 report "{x}"
        pending skip state `ok` { next(x) if not seen and x > 0 do n = n + x, seen = x == 3 -> `error`  a() -> ok }
        pending "{n}" state `error` { a() -> error  next(_) -> error "late" }"#;
    assert_builds(text, |it, a, next| {
        let (seen, n) = (variable::<bool>("seen"), variable::<i64>("n"));
        let counted = on(next.with(X)).when(!seen).when(X.gt(0)).set(n, n + X.retyped()).set(seen, X.eq(3));
        it.for_each(X).var(seen, false).global_var(n, 0).report("{x}").machine([
            state("ok", [counted.goto("error"), on(a()).ok()]).skip().pending(),
            state("error", [on(a()).error(), on(next.with(ANY)).error_with("late")]).pending_with("{n}"),
        ]);
    });
}

#[test]
fn reactions_are_those_of_the_text() {
    assert_builds("match a(); a() on violation reset on match note on match reset enforce return", |it, a, _| {
        it.matches(a().then(a())).reset_on_violation().note_matches().reset_on_match().enforce();
    });
}

#[test]
fn any_name_and_value_is_quoted() {
    const NAME: &str = "a`) event \\ `b \"é'";
    let text = "\"\\'`\n\r\t\0\u{1b}\u{301}\u{feff} {} // ∀";
    let mut spec = Builder::new();
    let event = spec.event::<(&str, f32, f64, i64, u64)>(NAME, [NAME, "_", "", "true", "if"]);
    spec.property(NAME).never(event.with((text, 0.1, -1e-300, i64::MIN, u64::MAX)));
    let monitor = spec.build().unwrap();
    let (event, property) = (&monitor.spec().events[2], &monitor.spec().properties[0]);
    assert_eq!([&event.name, &event.parameters[0].name, &property.name], [NAME; 3]);
    let (whole, real) = (Literal::Integer, Literal::Float);
    let values = [
        Literal::Text(text.into()),
        real(0.1_f32.into()),
        real(-1e-300),
        whole(i64::MIN.into()),
        whole(u64::MAX.into()),
    ];
    assert_eq!(property.alphabet[0].arguments, values.map(Argument::Literal));
}

#[test]
fn what_the_types_allow_is_still_checked() {
    let refusal = |build: fn(&mut Builder, Event<f64>)| {
        let mut spec = Builder::new();
        let event = spec.event::<f64>("e", ["x"]);
        build(&mut spec, event);
        spec.build().err().expect("the spec was accepted").to_string()
    };
    let lost = refusal(|spec, e| _ = spec.property("p").machine([state("idle", [on(e.with(ANY)).goto("idel")])]));
    assert!(lost.contains("did you mean `idle`?"), "{lost}");
    assert!(refusal(|spec, e| _ = spec.property("p").never(e.with(f64::NAN))).contains("divides by zero"));
    assert!(refusal(|spec, _| _ = spec.event::<()>("two\nlines", [])).contains("unexpected character"));
    assert!(
        refusal(|spec, _| _ = [true, false].map(|truth| spec.function::<(), _>("f", move |()| truth)))
            .contains("two functions")
    );
    assert!(matches!(Monitor::from_text("property p { match q() }"), Err(BuildError::Load(_))));
}

#[test]
fn closures_are_called_with_typed_values() {
    let mut spec = Builder::new();
    let sent = spec.event::<(&str, u32)>("sent", ["text", "length"]);
    let length_of = spec.function::<&str, u32>("length_of", |text| text.len() as u32);
    let divides = spec.function::<(u8, u32), _>("next", |(divisor, number)| number % u32::from(divisor) == 0);
    let (text, length) = (variable("text"), variable("length"));
    let is_sound = length_of.call(text).eq(length) & divides.call((length.retyped(), 1200));
    spec.property("sound").assert(always(forall(text, forall(length, sent.with((text, length)).implies(is_sound)))));
    let mut monitor = spec.build().unwrap();
    // 300 divides 1200, but is no `u8`.
    for (text, length) in [("abc".to_owned(), 3), ("abc".to_owned(), 4), ("a".repeat(7), 7), ("a".repeat(300), 300)] {
        sent.emit(&mut monitor, (&text, length)).unwrap();
    }
    let indices: Vec<_> = monitor.violations().iter().map(|violation| violation.event_index).collect();
    assert_eq!(indices, [Some(2), Some(3), Some(4)]);
}

#[test]
fn an_event_can_carry_its_thread() {
    let mut spec = Builder::new();
    let enter = spec.event::<()>("enter", []);
    spec.property("once_each").for_each(variable::<i64>("thread")).never(enter.with(()).repeat(2..));
    let mut monitor = spec.build().unwrap();
    let verdicts = [1, 2, 1].map(|thread| {
        enter.emit_in(&mut monitor, (), Record { thread: Some(thread), ..Record::default() }).unwrap();
        monitor.verdicts()[0]
    });
    assert_eq!(verdicts, [Verdict::PresumablyTrue, Verdict::PresumablyTrue, Verdict::False]);
}

#[test]
fn an_event_of_another_spec_is_refused() {
    let stranger = Builder::new().event::<()>("stranger", []);
    let mut monitor = Monitor::from_text(EVENTS).unwrap();
    assert_eq!(stranger.emit(&mut monitor, ()), Err(RecordError::UnknownEvent("stranger".into())));
}

#[test]
fn a_time_bound_is_not_met_by_events_with_no_times() {
    let spec = "event ask() event reply() property prompt { assert always (ask() implies eventually[0, 1s] reply()) }";
    let mut monitor = rvtrace_monitor_core::Monitor::from_text(spec).unwrap();
    ["ask", "reply"].into_iter().for_each(|event| monitor.emit(event, &[]).unwrap());
    monitor.finish();
    assert_eq!(monitor.verdicts(), [rvtrace_monitor_core::Verdict::Inconclusive]);
}

#[test]
fn races_are_refused_or_left_without_a_verdict() {
    let text =
        "lock spin(l) { acquire = call take(l)  release = call give(l) }  ordering all(t) { join = call join(t) }
                event used()  property alone { never concurrent(used(), used()) }";
    let spec = rvtrace_monitor_core::language::load_text("spec", text, &[]).unwrap();
    assert!(Monitor::new(&spec).is_err_and(|refusal| refusal.reason.contains("needs the locks")));
    let mut monitor = Monitor::leaving_races(&spec).unwrap();
    monitor.emit("used", &[]).unwrap();
    monitor.finish();
    assert_eq!(monitor.sure_verdicts(), [None]);
}

#[test]
fn aggregates_are_those_of_the_text() {
    assert_builds(
        "let x = sum[0, 1s](y * 2 . next(y) and y > 0) - min(y . next(y))  let calls = count(a())  answer x, calls",
        |it, a, next| {
            let (calls, recent) = (variable("calls"), window(..=SECOND).sum(Y * 2, next.with(Y) & Y.gt(0)));
            it.define(X, recent - window(..).min(Y, next.with(Y))).define(calls, window(..).count(a()));
            it.answer(X).answer(calls);
        },
    );
}
