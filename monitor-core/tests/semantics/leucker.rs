//! The table of maxims and laws that ends Leucker's "LTL semantics for Runtime Verification".
//!
//! Each row is a test over small formulas and all words of up to three events. A "yes" passes if nothing breaks the
//! row, and a "no" if something does. The column for LTL itself is checked on lassos, by the reference evaluator.

use language::property::Body;
use language::spec::Spec;
use libtest_mimic::Trial;
use rvtrace_monitor_core::Verdict::{self, False, Inconclusive, PresumablyFalse, PresumablyTrue, True};

use crate::observation::Observation;
use crate::reference::event::{self, words};
use crate::reference::lasso;
use crate::reference::pattern::Matcher;
use crate::trace;

const READINGS: [&str; 5] = ["fltl", "weak", "strong", "ltl3", "rv_ltl"];

/// Finds something that breaks a row under one reading.
type Search = fn(&str) -> Option<String>;

const TABLE: [(&str, Search, [bool; 5]); 9] = [
    ("existential_next", existential_next, [true, false, true, true, true]),
    ("complementation_by_negation", complementation, [true, false, false, false, true]),
    ("impartiality", impartiality, [false, false, false, true, true]),
    ("anticipation", anticipation, [false, false, false, true, true]),
    ("boolean_laws", |reading| broken_law(reading, &BOOLEAN_LAWS), [true, false, false, true, true]),
    ("equivalences", |reading| broken_law(reading, &EQUIVALENCES), [true; 5]),
    ("ltl_compliant", |reading| broken_law(reading, &LAWS_OF_INFINITE_WORDS), [false, false, false, true, false]),
    ("negation_normal_form", |reading| broken_law(reading, &NEGATIONS), [true; 5]),
    ("inductive_definition", induction, [true, true, true, false, false]),
];

/// Each can be true and can be false on an infinite word.
const CONTINGENT: [&str; 6] =
    ["a()", "next b()", "eventually a()", "always b()", "a() until b()", "always eventually a()"];
const DECIDED: [&str; 4] = ["next true", "next false", "eventually (a() and b())", "always (a() or b())"];

/// Two formulas in which `P`, `Q` and `R` stand for any others. Release is written with `unless`.
type Law = [&'static str; 2];

const BOOLEAN_LAWS: [Law; 4] = [
    ["P or not P", "true"],
    ["P and not P", "false"],
    ["P or (Q and R)", "(P or Q) and (P or R)"],
    ["P and (Q or R)", "(P and Q) or (P and R)"],
];
const EQUIVALENCES: [Law; 4] = [
    ["P until Q", "Q or (P and next (P until Q))"],
    ["Q unless (P and Q)", "Q and (P or weak_next (Q unless (P and Q)))"],
    ["eventually P", "true until P"],
    ["always P", "not eventually not P"],
];
const NEGATIONS: [Law; 6] = [
    ["not not P", "P"],
    ["not (P or Q)", "not P and not Q"],
    ["not (P and Q)", "not P or not Q"],
    ["not next P", "weak_next not P"],
    ["not weak_next P", "next not P"],
    ["not (P until Q)", "not Q unless (not P and not Q)"],
];
const LAWS_OF_INFINITE_WORDS: [Law; 4] = [
    ["next P", "weak_next P"],
    ["next true", "true"],
    ["next false", "false"],
    ["eventually next P", "next eventually P"],
];

pub fn trials() -> Vec<Trial> {
    let row = |(name, search, cells): (&str, Search, [bool; 5])| {
        Trial::test(format!("leucker/{name}"), move || {
            for (reading, is_kept) in READINGS.into_iter().zip(cells) {
                let broken = search(reading);
                assert_eq!(broken.is_none(), is_kept, "under {reading}, the counter-example is {broken:?}");
            }
            Ok(())
        })
    };
    let column = Trial::test("leucker/ltl", || {
        let laws = [&BOOLEAN_LAWS[..], &EQUIVALENCES, &NEGATIONS, &LAWS_OF_INFINITE_WORDS].concat();
        instances(&laws).for_each(|[left, right]| assert_eq!(on_lassos(&left, &[]), on_lassos(&right, &[]), "{left}"));
        Ok(())
    });
    TABLE.into_iter().map(row).chain([column]).collect()
}

fn load(reading: &str, formula: &str) -> Spec {
    let text = format!("event a() event b() property p {{ alphabet a(), b() semantics {reading} assert {formula} }}");
    language::load_text("law.rv", &text, &[]).unwrap_or_else(|error| panic!("{error}"))
}

/// The monitor's verdict on each word, in which 0 is `a()` and 1 is `b()`.
fn verdicts(reading: &str, formula: &str) -> Vec<(Vec<usize>, Verdict)> {
    let spec = load(reading, formula);
    let along = |word: Vec<usize>| {
        let records: Vec<_> = word.iter().map(|&letter| ["a()", "b()"][letter]).collect();
        let observation = Observation::of(&spec, &trace::parse(&records.join(" "))).unwrap();
        (1..=word.len()).map(move |length| (word[..length].to_vec(), observation.verdicts[length][0]))
    };
    words(vec![0, 1], 15).filter(|word| word.len() == 3).flat_map(along).collect()
}

/// The formula's truth on short lassos that start with a word.
fn on_lassos(formula: &str, word: &[usize]) -> Vec<bool> {
    let spec = load("ltl3", formula);
    let property = &spec.properties[0];
    let Body::Assert(formula) = &property.body else { unreachable!() };
    let mut possible = event::possible(&spec, property, &[], &[]);
    possible.sort_by_key(|event| event.id);
    let matcher = Matcher { alphabet: &property.alphabet, values: &[], possible: &possible };
    let mut truths = Vec::new();
    for more in words(vec![0, 1], 15) {
        let events: Vec<_> = word.iter().chain(&more).map(|&letter| &possible[letter]).collect();
        truths.extend(
            (word.len()..events.len()).map(|stem| lasso::holds(formula, &events[..stem], &events[stem..], &matcher)),
        );
    }
    truths
}

fn instances(laws: &[Law]) -> impl Iterator<Item = [String; 2]> {
    let fill = |side: &str, first: usize| {
        let operand = |offset| format!("({})", CONTINGENT[(first + offset) % CONTINGENT.len()]);
        side.replace('P', &operand(0)).replace('Q', &operand(1)).replace('R', &operand(3))
    };
    laws.iter().flat_map(move |law| (0..CONTINGENT.len()).map(move |first| law.map(|side| fill(side, first))))
}

fn broken_law(reading: &str, laws: &[Law]) -> Option<String> {
    instances(laws)
        .find(|[left, right]| verdicts(reading, left) != verdicts(reading, right))
        .map(|law| law.join(" against "))
}

/// `next` does not hold before there is a next event.
fn existential_next(reading: &str) -> Option<String> {
    let holds_alone = |formula: &String| {
        verdicts(reading, formula)
            .iter()
            .any(|(word, verdict)| word.len() == 1 && matches!(verdict, True | PresumablyTrue))
    };
    CONTINGENT.iter().map(|formula| format!("next ({formula})")).find(holds_alone)
}

/// Negation gives the opposite verdict, which is a different one.
fn complementation(reading: &str) -> Option<String> {
    let breaks = |formula: &&str| {
        let mut pairs = verdicts(reading, formula).into_iter().zip(verdicts(reading, &format!("not ({formula})")));
        pairs.any(|((_, plain), (_, negated))| plain == Inconclusive || rank(plain) + rank(negated) != 4)
    };
    CONTINGENT.into_iter().chain(DECIDED).find(breaks).map(String::from)
}

/// Looks for a verdict that is at odds with the one that all infinite continuations give, if they give one.
fn against_lassos(reading: &str, is_wrong: fn(Verdict, Option<Verdict>) -> bool) -> Option<String> {
    CONTINGENT.into_iter().chain(DECIDED).find_map(|formula| {
        let (word, verdict) = verdicts(reading, formula).into_iter().find(|(word, verdict)| {
            let truths = on_lassos(formula, word);
            is_wrong(*verdict, (!truths.contains(&!truths[0])).then_some(if truths[0] { True } else { False }))
        })?;
        Some(format!("{formula} is {verdict} on {word:?}"))
    })
}

fn impartiality(reading: &str) -> Option<String> {
    against_lassos(reading, |verdict, certain| matches!(verdict, True | False) && certain != Some(verdict))
}

fn anticipation(reading: &str) -> Option<String> {
    against_lassos(reading, |verdict, certain| certain.is_some_and(|certain| certain != verdict))
}

/// The verdict of a disjunction is the better of those of its sides.
fn induction(reading: &str) -> Option<String> {
    instances(&[["P", "Q"], ["P", "not P"]]).find_map(|[left, right]| {
        let both = format!("{left} or {right}");
        let [left, right, whole] = [&left, &right, &both].map(|formula| verdicts(reading, formula));
        (0..whole.len()).any(|word| rank(whole[word].1) != rank(left[word].1).max(rank(right[word].1))).then_some(both)
    })
}

fn rank(verdict: Verdict) -> usize {
    [False, PresumablyFalse, Inconclusive, PresumablyTrue, True].iter().position(|&other| other == verdict).unwrap()
}
