//! What events, clauses and machines mean, and what happens past the limits on them.

use std::thread;

use rvtrace_language::expression::Expression;
use rvtrace_language::formula::{Arithmetic, Comparison, Formula, Term};
use rvtrace_language::load_text;
use rvtrace_language::property::{
    Argument, Body, Machine, Message, Piece, Property, Quantifier, Role, Semantics, Severity, StateId, Target,
    VariableId,
};
use rvtrace_language::spec::{EventId, Spec};
use rvtrace_language::value::{Literal, Type};

const TOUR: &str = include_str!("tour.rv");

fn tour() -> Spec {
    load_text("tour.rv", TOUR, &[]).unwrap_or_else(|error| panic!("{error}"))
}

fn of_tour(name: &str) -> Property {
    tour().properties.into_iter().find(|property| property.name == name).unwrap()
}

fn machine(property: &Property) -> &Machine {
    let Body::Machine(machine) = &property.body else { panic!() };
    machine
}

/// Loads on the smallest stack that a thread gets by default.
fn load(text: String) -> Result<Spec, String> {
    let load =
        move || load_text("spec.rv", &format!("event a(x) event z() {text}"), &[]).map_err(|error| error.to_string());
    thread::Builder::new().stack_size(2 << 20).spawn(load).unwrap().join().unwrap()
}

fn joined(count: usize, part: impl Fn(usize) -> String, separator: &str) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

#[test]
fn events_follow_the_built_in_ones() {
    let spec = tour();
    let ids = ["startup", "shutdown", "opened", "log line", "missing"].map(|name| spec.event_id(name));
    assert_eq!(ids, [Some(EventId::STARTUP), Some(EventId::SHUTDOWN), Some(EventId(2)), Some(EventId(7)), None]);
    let from_outside = |id: usize| spec.events[id].pointcut.as_ref().map(|it| it.alternatives[0].from_outside);
    assert_eq!([2, 3, 7].map(from_outside), [Some(false), Some(true), None]);
}

#[test]
fn floats_count_in_their_own_registers() {
    let text = "event e(s: str, x: f32, y: f64, r: f64) = return f(_, x, skipped: f64, s, z: f64) -> r let y = z";
    let event = load(text.into()).unwrap().events.pop().unwrap();
    let expected = {
        let [text, single, double] = [Type::Text, Type::Single, Type::Double].map(Some);
        let second_double = Expression::Cast(Expression::Argument(2, double).into(), Type::Double);
        [Expression::Argument(1, text), Expression::Argument(0, single), second_double, Expression::Result(double)]
    };
    assert_eq!(event.pointcut.unwrap().alternatives[0].values, expected);
    assert_eq!(event.parameters[1].ty, Some(Type::Single));
}

#[test]
fn clauses_are_kept() {
    let (batches, predicted) = (of_tour("batches"), of_tour("predicted"));
    assert_eq!(batches.quantifiers, [Quantifier::Each, Quantifier::AtLeast(995_000)]);
    assert_eq!((batches.across_processes, batches.severity, batches.alphabet.len()), (true, Severity::Error, 5));
    assert_eq!((predicted.semantics, predicted.alphabet.len()), (Semantics::RvLtl, 4));
    assert!(predicted.assumption.is_some() && !predicted.across_processes);
    assert_eq!(of_tour("lifecycle").severity, Severity::Warning);
    let report = vec![Piece::Variable(VariableId(1)), Piece::Text(" bytes".into())];
    assert_eq!(of_tour("bounded").report, Some(Message(report)));
}

#[test]
fn a_machine_has_its_states_and_variables() {
    let property = of_tour("lifecycle");
    let variables: Vec<_> = property.variables.iter().map(|it| (it.name.as_str(), it.role.clone())).collect();
    let (zero, no) = (Literal::Integer(0), Literal::Bool(false));
    let declared = [("total", Role::Local(zero.clone())), ("is_big", Role::Local(no)), ("open", Role::Global(zero))];
    assert_eq!(variables[1..4], declared);
    assert_eq!(variables[4..], [("path", Role::Free), ("n", Role::Free)]);
    assert_eq!(property.variables[4].ty, Some(Type::Text));

    let states = &machine(&property).states;
    let headers: Vec<_> = states.iter().map(|it| (it.name.as_deref(), it.is_pending, it.skips)).collect();
    assert_eq!(headers, [(Some("absent"), false, false), (Some("live"), true, true), (None, true, false)]);
    let targets: Vec<_> = states.iter().flat_map(|it| &it.transitions).map(|it| it.target.clone()).collect();
    let text = vec![Piece::Variable(VariableId(0)), Piece::Text(" is written {after} it was closed".into())];
    let to = |state| Target::State(StateId(state));
    assert_eq!(targets, [to(1), Target::Error(Some(Message(text))), to(2), to(0), Target::Ok]);
}

#[test]
fn an_action_assigns_a_value_or_a_truth() {
    let text = "property p { var next = 1, once = false state s { a(n) do next /= 2, once = n > next -> s } }";
    let property = load(text.into()).unwrap().properties.remove(0);
    let variable = |index| Term::Variable(VariableId(index));
    let half = Term::Arithmetic(Arithmetic::Divide, variable(0).into(), Term::Literal(Literal::Integer(2)).into());
    let truth = Term::Truth(Formula::Compare(Comparison::Less, variable(0), variable(2)).into());
    assert_eq!(machine(&property).states[0].transitions[0].actions, [(VariableId(0), half), (VariableId(1), truth)]);
}

#[test]
fn only_a_free_variable_that_is_read_is_kept() {
    let text = r#"def got(v) = a(v) property p { var last = 0 report "{shown}" alphabet a(shown), a(last)
        state s { a(unread) -> s  got(shown) -> s  a(last) -> s  a(_) -> s } }"#;
    let property = load(text.into()).unwrap().properties.remove(0);
    let arguments: Vec<_> = property.alphabet.iter().map(|pattern| pattern.arguments[0].clone()).collect();
    assert_eq!(arguments, [Argument::Any, Argument::Variable(VariableId(1)), Argument::Variable(VariableId(0))]);
}

#[test]
fn a_read_needs_a_path_that_binds_its_variable() {
    for (states, is_accepted) in [
        ("state s { a(x) if x > 0 -> s }", true),
        ("state s { z() if x == 0 -> s  a(x) -> s }", true),
        ("state s { a(x) -> t } state t { z() if x > 0 -> t }", true),
        ("state s { a(x) -> t  z() -> t } state t { z() if x > 0 -> t }", false),
        ("state s { a(x) -> s  z() do kept = x -> s }", false),
        ("state s { a(x) -> s  z() do kept = x == 1 -> error \"{x}\" }", true),
        ("state s { a(x) -> s  a(n) -> s  z() if n > 0 -> s }", true),
        ("state s { a(x) -> s  a(n) -> ok  z() if n > 0 -> s }", false),
    ] {
        let loaded = load(format!("property p {{ for each x var kept = 0 {states} }}"));
        assert_eq!(loaded.is_ok(), is_accepted, "{states}: {:?}", loaded.err());
    }
}

#[test]
fn a_diagnostic_can_be_drawn_at_an_origin() {
    let spec = load_text("s.rv", "event a()\r\nproperty idle { match a() }", &[]).unwrap();
    let origin = &spec.properties[0].origin;
    let drawn = spec.render(Severity::Warning, origin, "it never fails", Some("remove it"), false);
    let source = " --> s.rv:2:10\n  |\n2 | property idle { match a() }\n  |          ^^^^\n  |\n";
    assert_eq!(drawn, format!("warning: it never fails\n{source}  = help: remove it"));
    assert!(spec.render(Severity::Note, origin, "it never fails", None, true).contains('\x1b'));
    assert_eq!(
        Spec::default().render(Severity::Error, origin, "of another spec", None, false),
        "error: of another spec"
    );
}

#[test]
fn long_chains_are_flat() {
    for (keyword, operator) in [("assert", " and "), ("assert", " or "), ("match", ";"), ("match", "|"), ("match", "&")]
    {
        let chain = joined(5000, |n| format!("a({})", n % 1024), operator);
        assert_eq!(load(format!("property p {{ {keyword} {chain} }}")).unwrap().properties[0].alphabet.len(), 1024);
    }
}

#[test]
fn any_depth_is_accepted_or_refused_on_a_small_stack() {
    for (start, open, core, close, end) in [
        ("assert", "next ", "z()", "", ""),
        ("assert", "once (", "z()", ")", ""),
        ("assert", "(", "z()", ")", ""),
        ("assert", "z() until ", "z()", "", ""),
        ("assert", "(z() implies ", "z()", ")", ""),
        ("assert", "{ z() } |=> ", "z()", "", ""),
        ("assert", "later(", "z()", ")", ""),
        ("assert forall x . a(x) and 0 <", "-(", "x", ")", ""),
        ("assert forall x . a(x) and 0 <", "x | ", "x", "", ""),
        ("var v = true state s { z() do v =", "not (", "v", ") == v", "-> s }"),
        ("match", "prefixes(z(); ", "z()", ")", ""),
        ("match", "", "z()", "*", ""),
        ("state s", "{ z() -> ", "ok", "}", ""),
        ("var v = 0 state s { z() do v =", "(v == ", "v", ")", "-> s }"),
    ] {
        for depth in [40, 66, 99, 190, 199, 20_000] {
            let nested = format!("{start} {}{core}{} {end}", open.repeat(depth), close.repeat(depth));
            match load(format!("def later(f) = next f property p {{ {nested} }}")) {
                Ok(_) => assert!(depth < 200, "{open}"),
                Err(error) => assert!(depth > 40 && error.contains("200 levels"), "{error}"),
            }
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let defs = |count, body: &str| {
        let defs = joined(count, |n| format!("def d{} = {}", n + 1, body.replace('@', &format!("d{n}"))), "\n");
        format!("def d0 = z() {defs}")
    };
    let names = |count| joined(count, |n| format!("x{n}"), ", ");
    let wide = format!("event w({0}) property p {{ assert forall {0} . once w({0}) }}", names(9));
    for (text, cause) in [
        (defs(60, "@ and @"), "over 100000 terms"),
        (defs(300, "@"), "over 200 levels"),
        (defs(100, "next next next @"), "over 200 levels"),
        (defs(14, "@ or @") + &joined(30, |n| format!(" property p{n} {{ assert d14 }}"), ""), "over 1000000 terms"),
        (
            format!("const S = {:?} property p {{ match {} }}", "s".repeat(100_000), ["a(S)"; 99].join(";")),
            "100000 terms",
        ),
        (format!("property p {{ match {} }}", joined(1025, |n| format!("a({n})"), ";")), "over 1024 different"),
        (format!("property p {{ assert forall {} . true }}", names(65)), "over 64 variables"),
        (format!("event w({})", names(33)), "at most 32 parameters"),
        (format!("def d = {}z(){}", "z(){count(x . ".repeat(40), ")}".repeat(40)), "cannot have `count`"),
        (wide, "at most 8 variables"),
        (" ".repeat(1 << 20), "over the limit of 1 MiB"),
    ] {
        let error = load(text).expect_err(cause);
        assert!(error.contains(cause) && error.matches("error: ").count() == 1, "{error}");
    }
}
