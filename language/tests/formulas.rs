//! What formulas, patterns, `def`s and constants mean.

use rvtrace_language::formula::{Arithmetic, Comparison, Formula, Interval, Regex, Term};
use rvtrace_language::load_text;
use rvtrace_language::property::{Argument, Body, PatternId, Property, Role, VariableId};
use rvtrace_language::spec::EventId;
use rvtrace_language::value::Literal::{self, Bool, Float, Integer};

const EVENTS: &str = "event a() event b() event c() event p(x) event q(x, y) event f(x: f32, y: f64)";

fn try_property(items: &str, clauses: &str) -> Result<Property, String> {
    let text = format!("property it {{ {clauses} }} {items} {EVENTS}");
    let spec = load_text("spec.rv", &text, &[("even", 1), ("max", 2)]);
    spec.map(|mut spec| spec.properties.remove(0)).map_err(|error| error.to_string())
}

#[track_caller]
fn property(items: &str, clauses: &str) -> Property {
    try_property(items, clauses).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn formula(items: &str, text: &str) -> Formula {
    let Body::Assert(formula) = property(items, &format!("assert {text}")).body else { panic!() };
    formula
}

#[track_caller]
fn assert_alike(items: &str, keyword: &str, pairs: &[(&str, &str)]) {
    for (one, other) in pairs {
        let [lowered, expected] = [one, other].map(|text| property(items, &format!("{keyword} {text}")));
        assert_eq!((lowered.body, lowered.alphabet), (expected.body, expected.alphabet), "{one}");
    }
}

fn argument(items: &str, pattern: &str) -> Literal {
    let Argument::Literal(literal) =
        property(items, &format!("match {pattern}")).alphabet.remove(0).arguments.remove(0)
    else {
        panic!()
    };
    literal
}

fn event(index: usize) -> Box<Formula> {
    Box::new(Formula::Event(PatternId(index)))
}

#[test]
fn formulas_bind_as_the_reference_says() {
    assert_alike(
        "",
        "assert",
        &[
            ("a() implies b() implies c()", "not a() or not b() or c()"),
            ("a() or b() and c() implies a()", "(a() or (b() and c())) implies a()"),
            ("a() and b() until c() since a()", "a() and (b() until (c() since a()))"),
            ("not a() unless always b()", "(not a()) unless (always b())"),
            ("always (a()) until b()", "(always a()) until b()"),
            ("not exists x . p(x) and a() or b()", "not (exists x . ((p(x) and a()) or b()))"),
            ("forall x, y . q(x, y)", "forall x . forall y . q(x, y)"),
            ("{ a() } |=> b() implies c()", "{ a() } |=> (b() implies c())"),
            ("exists x . p(x) and not x + 1 > 2", "exists x . p(x) and not (2 < (x + 1))"),
            ("exists x . p(x) and next (x + 1) * 2 >= 3", "exists x . p(x) and next (3 <= (x + 1) * 2)"),
            ("exists x . p(x) and not (x) - 1 == 0", "exists x . p(x) and not (x - 1 == 0)"),
            ("exists x . p(x) and -x < ~x", "exists x . p(x) and 0 - x < x ^ -1"),
            ("exists x . p(x) and x", "exists x . p(x) and x == true"),
            ("always[0, ..] startup() until[0, ..] shutdown", "always startup until shutdown()"),
        ],
    );
    let (always, next) = (Box::new(Formula::Always(Interval::ANY, event(0))), Box::new(Formula::WeakNext(event(1))));
    assert_eq!(formula("", "always a() unless weak_next b()"), Formula::Unless(always, next));
}

#[test]
fn patterns_bind_as_the_reference_says() {
    assert_alike(
        "",
        "match",
        &[
            ("a() | b() & c(); a()*", "a() | (b() & (c(); (a()*)))"),
            ("~a()*; b()", "(~(a()*)); b()"),
            ("a()*; a()+; a()?; a(){2}; a(){2,..}", "a(){0,}; a(){1,}; a(){0,1}; a(){2,2}; a(){2,}"),
            ("(a(); b()); (c(); a())", "a(); b(); c(); a()"),
            ("a()* alphabet b()", "(a()*) alphabet b()"),
            ("q(..) | q(1, ..) | q(x, x)", "q(_, _) | q(1.0, _) | q(_, _)"),
        ],
    );
    let repeat = Regex::Repeat(Box::new(Regex::Sequence(vec![Regex::Any, Regex::Event(PatternId(0))])), 2, Some(6));
    let body = property("const N = 3", "never prefixes((any; a()){2, 2 * N})").body;
    assert_eq!(body, Body::Never(Regex::Prefixes(Box::new(repeat))));
}

#[test]
fn an_event_wins_over_an_operator_of_its_name() {
    let items = "event next(x) event count(x) event until(x) event forall(x) event any() def twice(f) = next (f)";
    assert_alike(
        items,
        "assert",
        &[
            (
                "next(1) until until(1) and count(1) and forall(1)",
                "`next`(1) until `until`(1) and `count`(1) and `forall`(1)",
            ),
            ("always until(1)", "always (`until`(1))"),
            ("next (next(1))", "next `next`(1)"),
            ("twice(a())", "next a()"),
        ],
    );
    assert_alike(items, "match", &[("next(1)*; any(); any", "(`next`(1)){0,}; `any`(); any")]);
    assert_eq!(formula(items, "next(1)"), *event(0));
    assert_eq!(formula("", "next(true)"), Formula::Next(Box::new(Formula::Constant(true))));
}

#[test]
fn a_variable_may_have_the_name_of_a_keyword() {
    assert_alike(
        "",
        "assert",
        &[(
            "forall next, previous, count . q(next, previous) and p(count) implies next > previous and (count == next)",
            "forall x, y, z . q(x, y) and p(z) implies x > y and z == x",
        )],
    );
}

#[test]
fn a_parameter_may_have_the_name_of_an_item() {
    let items = "def held(event, lock) = not event until (lock) and next lock or always event
        def first(event) =
            event until (a())
        def many(property) = property*
        def twice(const) = 2 * const";
    assert_alike(
        items,
        "assert",
        &[("held(a(), b())", "not a() until b() and next b() or always a()"), ("first(p(twice(2)))", "p(4) until a()")],
    );
    assert_alike(items, "match", &[("many(a())", "a()*")]);
}

#[test]
fn a_def_is_replaced_by_its_body() {
    let items =
        "def between(x, y, f) = always (x implies f unless y) def rounds(r, n) = r{n}; c()* def both(x) = q(x, x)
        def double(x) = x * 2 def soon(f, t) = eventually[0, t] f def ping = a() | b()+ def nothing() = false";
    assert_alike(
        items,
        "assert",
        &[
            ("between(a(), b() or c(), not nothing)", "always (a() implies (not false) unless (b() or c()))"),
            ("exists x . both(x) and double(double(x + 1)) > 3", "exists x . q(x, x) and (x + 1) * 2 * 2 > 3"),
            ("both(_) and both(double(2)) and nothing()", "q(_, _) and q(4, 4) and false"),
            ("soon(a(), double(1s))", "eventually[0, 2s] a()"),
        ],
    );
    assert_alike(items, "match", &[("rounds(ping; a()*, 1 + 1)", "((a() | b()+); a()*){2}; c()*")]);
}

#[test]
fn a_def_is_hygienic() {
    let items = "def paired(y) = exists x . q(x, y) def loose = p(x) const K = 1 def fixed = p(K)";
    assert_alike(
        items,
        "assert",
        &[
            ("forall x . paired(x) and paired(x)", "forall x . (exists y . q(y, x)) and (exists z . q(z, x))"),
            ("forall x . loose", "forall x . p(_)"),
            ("forall K . fixed and p(K)", "forall x . p(1) and p(x)"),
        ],
    );
    let roles = property(items, "for each x assert paired(x) or paired(x)").variables.into_iter().map(|it| it.role);
    assert_eq!(roles.collect::<Vec<_>>(), [Role::Quantified, Role::Bound, Role::Bound]);
}

#[test]
fn constants_are_exact() {
    let items = "const HALF = 7 / 2 const WHOLE: u8 = 7 / 2 const SLOW = 250ms const ON = HALF > 3 and not false";
    for (text, value) in [
        ("HALF", Float(3.5)),
        ("HALF * 2", Integer(7)),
        ("WHOLE", Integer(3)),
        ("SLOW", Float(0.25)),
        ("2min", Integer(120)),
        ("1s / SLOW", Integer(4)),
        ("-7 % 2", Integer(-1)),
        ("1e-3", Float(0.001)),
        ("0xe-3", Integer(11)),
        ("(1 << 63) * 4 / 8", Integer(1 << 62)),
        ("-9223372036854775808", Integer(i64::MIN.into())),
        ("ON", Bool(true)),
        ("null", Literal::Null),
        (r#""a\"b""#, Literal::Text("a\"b".into())),
    ] {
        assert_eq!(argument(items, &format!("p({text})")), value, "{text}");
    }
}

#[test]
fn time_bounds_are_exact() {
    for (text, from, to) in [
        ("0.1s, 4.35s", 100_000_000, 4_350_000_000),
        ("1ns, 2_562_047h + 1ns", 1, 2_562_047 * 3_600_000_000_000 + 1),
        ("SLOW / 4, 1.5 * SLOW - 1us", 500_000, 2_999_000),
        ("1min, ..", 60_000_000_000, i64::MAX),
    ] {
        let expected = Formula::Once(Interval { from, to }, event(0));
        assert_eq!(formula("const SLOW = 2ms", &format!("once[{text}] a()")), expected, "{text}");
    }
}

#[test]
fn a_literal_beside_an_f32_is_rounded() {
    assert_eq!(argument("", "f(0.1, _)"), Float(0.1_f32.into()));
    assert_eq!(argument("", "f(16777217, _)"), Integer(16_777_216));
    assert_alike(
        "",
        "assert",
        &[(
            "forall x, y . x == 0.1 and y == 0.1 or f(x, y)",
            "forall x, y . x == 0.10000000149011612 and y == 0.1 or f(x, y)",
        )],
    );
    assert!(format!("{:?}", formula("", "forall y . y == 0.1 or f(_, y)")).contains("Float(0.1)"));
}

#[test]
fn functions_of_the_host_are_values_and_conditions() {
    let (x, number) = (Term::Variable(VariableId(0)), |number| Term::Literal(Integer(number)));
    let half = Term::Arithmetic(Arithmetic::Divide, Box::new(x.clone()), Box::new(number(2)));
    let call = Term::Call(0, vec![Term::Call(1, vec![half, number(1)])]);
    let body = Formula::And(vec![*event(0), Formula::Compare(Comparison::Equal, call, Term::Literal(Bool(true)))]);
    assert_eq!(formula("", "exists x . p(x) and even(max(x / 2, 1))"), Formula::Exists(VariableId(0), Box::new(body)));
    for (items, clauses, cause) in [
        ("", "assert even(1, 2)", "`even` takes 1 argument, but this has 2"),
        ("", "assert exists x . even(x)", "`x` is ordered or computed with"),
        ("event even(x)", "assert a()", "`even` is already a function"),
        ("const C = even(1)", "assert a()", "this is no constant"),
        ("import locks", "assert a()", "cannot import"),
    ] {
        assert!(try_property(items, clauses).unwrap_err().contains(cause), "{clauses}");
    }
}

#[test]
fn only_a_present_or_past_pattern_guards_a_comparison() {
    for (text, is_guarded) in [
        ("p(x) implies eventually x > 0", true),
        ("x > 0 since p(x)", true),
        ("not once p(x) or x > 0", true),
        ("{ a(); (p(x) | q(x, _))+ } |=> x > 0", true),
        ("x == 3 or x != 4", true),
        ("{ a(); p(x)* } |=> x > 0", false),
        ("{ p(x) | a() } |=> x > 0", false),
        ("p(x) or x > 0", false),
        ("next p(x) implies x > 0", false),
        ("p(x) since x > 0", false),
    ] {
        assert_eq!(try_property("", &format!("assert forall x . {text}")).is_ok(), is_guarded, "{text}");
    }
}

#[test]
fn for_each_thread_is_the_thread_of_the_event_unless_a_pattern_has_it() {
    let threads = |clauses| property("", clauses).alphabet.iter().map(|it| (it.event, it.thread)).collect::<Vec<_>>();
    let thread = Some(VariableId(1));
    assert_eq!(
        threads("for each x, thread never startup; p(x) alphabet a()"),
        [(EventId::STARTUP, None), (EventId(5), thread), (EventId(2), thread)]
    );
    assert_eq!(threads("for each thread never a() alphabet p(thread)"), [(EventId(2), None), (EventId(5), None)]);
}
