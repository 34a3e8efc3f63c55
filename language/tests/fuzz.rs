//! Damaged specs are refused with a diagnostic, or give a spec that keeps what its types promise.
//!
//! `RVTRACE_SEED_SCALE=1000` tries a thousand times as many.

use std::{env, fs, panic};

use fastrand::Rng;
use rvtrace_language::formula::{Formula, Term};
use rvtrace_language::guarding::unguarded;
use rvtrace_language::property::{Argument, Body, Property, Role, Semantics, Target};
use rvtrace_language::spec::Spec;
use rvtrace_language::{limits, load_text};

const TOUR: &str = include_str!("tour.rv");
const SEEDS: u64 = 1000;
const ODDITIES: &[&str] = &[
    "\"",
    "`",
    "\\",
    "\0",
    "\r",
    "\n",
    "\t",
    "é",
    "∀",
    "“",
    "\u{202e}",
    "\u{feff}",
    "{}",
    "{{",
    "1e999",
    "0x",
    "-0.0",
    "18446744073709551615",
    "9223372036854775807ns",
    "4294967295",
    "0",
    "63",
    "//",
    "\\u{1b}",
    "thread",
    "host",
    "*",
    "/",
    "<<",
];

/// Words, numbers, strings and runs of symbols, each with the blanks after it.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut start, mut last, mut is_quoted) = (Vec::new(), 0, ' ', false);
    for (offset, c) in text.char_indices() {
        let goes_on = is_word(last) && is_word(c) || [last, c].iter().all(|&c| "-+=<>|.!/".contains(c));
        if !is_quoted && !c.is_whitespace() && !goes_on {
            tokens.push(&text[start..offset]);
            start = offset;
        }
        (last, is_quoted) = (c, is_quoted != (c == '"') && c != '\n');
    }
    tokens.push(&text[start..]);
    tokens
}

fn with_damaged_tokens(text: &str, rng: &mut Rng) -> String {
    let (mut damaged, spare) = (tokens(text), tokens(TOUR));
    for _ in 0..rng.usize(1..=2) {
        let at = rng.usize(..damaged.len());
        let run = at..damaged.len().min(at + rng.usize(1..8));
        let is_word = |token: &str| token.starts_with(char::is_alphanumeric);
        match rng.u8(..8) {
            0 => drop(damaged.drain(run)),
            1 => drop(damaged.splice(at..at, damaged[run].repeat(rng.usize(1..4)))),
            2 => damaged.insert(at, rng.choice(&spare).unwrap()),
            3 => damaged[at] = rng.choice(ODDITIES).unwrap(),
            // A word for a word often still parses, and so reaches the later passes.
            _ => {
                let alike: Vec<_> = spare.iter().filter(|other| is_word(other) == is_word(damaged[at])).collect();
                damaged[at] = rng.choice(alike).unwrap();
            }
        }
        damaged.push("");
    }
    damaged.concat()
}

fn with_damaged_bytes(text: &str, rng: &mut Rng) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.usize(1..=3) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at] = rng.u8(..),
            2 => bytes.insert(at, rng.u8(32..127)),
            3 => drop(bytes.splice(at..at, rng.choice(ODDITIES).unwrap().bytes())),
            _ => bytes[at] = bytes[rng.usize(..bytes.len())],
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn assert_sound(spec: &Spec, property: &Property) {
    let role = |index: usize| &property.variables[index].role;
    assert!(property.variables.len() <= limits::VARIABLES);
    for index in 0..property.variables.len() {
        assert_eq!(*role(index) == Role::Quantified, index < property.quantifiers.len());
        let is_in_pattern = property.alphabet.iter().flat_map(|pattern| pattern.variables()).any(|id| id.0 == index);
        match role(index) {
            Role::Quantified | Role::Free => assert!(is_in_pattern),
            Role::Global(_) | Role::Let | Role::Part => assert!(!is_in_pattern),
            Role::Bound | Role::Local(_) => {}
        }
    }
    for (index, pattern) in property.alphabet.iter().enumerate() {
        assert!(!property.alphabet[..index].contains(pattern));
        assert_eq!(pattern.arguments.len(), spec.events[pattern.event.0].parameters.len());
        assert!(pattern.thread.is_none_or(|thread| !pattern.arguments.contains(&Argument::Variable(thread))));
    }
    assert!(property.assumption.as_ref().is_none_or(Formula::is_propositional));
    assert!(property.semantics == Semantics::default() || matches!(property.body, Body::Assert(_)));
    match &property.body {
        Body::Assert(formula) => {
            assert!(unguarded(formula, &property.alphabet).iter().all(|id| *role(id.0) == Role::Let));
            assert!(!formula.any(&|inner| matches!(inner, Formula::Compare(_, Term::Truth(_), _))));
        }
        Body::Machine(machine) => {
            use Formula::{And, Compare, Constant, Not, Or};
            for transition in machine.states.iter().flat_map(|state| &state.transitions) {
                assert!(!matches!(transition.target, Target::State(state) if state.0 >= machine.states.len()));
                let is_foreign =
                    |inner: &Formula| !matches!(inner, And(_) | Or(_) | Not(_) | Compare(..) | Constant(_));
                assert!(transition.guard.as_ref().is_none_or(|guard| !guard.any(&is_foreign)));
                assert!(
                    transition.actions.iter().all(|(id, _)| matches!(role(id.0), Role::Local(_) | Role::Global(_)))
                );
            }
        }
        Body::Match(_) | Body::Never(_) | Body::Grammar(_) | Body::Rules(_) | Body::Concurrent(_) => {}
    }
}

fn is_accepted(text: &str) -> bool {
    let loaded = load_text("damaged.rv", text, &[("host", 1)]);
    match &loaded {
        Ok(spec) => spec.properties.iter().for_each(|property| assert_sound(spec, property)),
        Err(error) => {
            let shown = error.to_string();
            assert!(shown.contains("--> damaged.rv:"), "{shown}");
            assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
        }
    }
    loaded.is_ok()
}

/// How many in a hundred are accepted.
fn fuzz(texts: &[String], damage: fn(&str, &mut Rng) -> String) -> usize {
    let seeds = SEEDS * env::var("RVTRACE_SEED_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let accepted = (0..seeds).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let text = damage(rng.choice(texts).unwrap(), &mut rng);
        panic::catch_unwind(|| is_accepted(&text)).unwrap_or_else(|_| panic!("seed {seed}:\n{text}"))
    });
    accepted.count() * 100 / seeds as usize
}

#[test]
fn the_tour_is_sound() {
    assert!(is_accepted(TOUR), "{}", load_text("tour.rv", TOUR, &[]).unwrap_err());
}

#[test]
fn damaged_tokens_never_panic() {
    assert!((3..50).contains(&fuzz(&[TOUR.to_owned()], with_damaged_tokens)));
}

#[test]
fn damaged_bytes_never_panic() {
    assert!((3..50).contains(&fuzz(&[TOUR.to_owned()], with_damaged_bytes)));
}

#[test]
fn damage_to_wrong_specs_never_panics() {
    let mut paths: Vec<_> = fs::read_dir("tests/diagnostics").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rv"));
    paths.sort();
    let texts: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(fuzz(&texts, with_damaged_tokens) < 5);
}
