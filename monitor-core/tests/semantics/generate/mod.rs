//! Makes up the text of small specs, and traces that they have something to say about.

mod formula;
mod grammar;
mod machine;
mod pattern;
mod recursion;
mod relations;
mod trace;

use fastrand::Rng;
use language::value::Literal;

use crate::trace::{spelled, value};
use formula::Operators;
use pattern::EventPattern;

const EVENTS: &str =
    "event a(p)  event b(p)  event c(p, q)  event d(p, q)  event e(p, flag: bool)  event f()  event g(p, q, r)\n";

/// The event that fills a gap in a trace, and the property that sees it, which is not under test.
pub const FILLER: &str = "filler";

/// Values that are easily mixed up: equal numbers, text that looks like one, and strings that differ late.
const ODD_VALUES: [&str; 14] = [
    "1",
    "1.0",
    "\"1\"",
    "2.5",
    "-1",
    "0",
    "-0.0",
    "4294967297",
    "18446744073709551615",
    "true",
    "null",
    "\"\"",
    "a_string_that_is_too_long_to_be_kept_inline_1",
    "a_string_that_is_too_long_to_be_kept_inline_2",
];

/// Specs that stress one part of the monitor.
pub struct Family {
    pub name: &'static str,
    pub seeds: u64,
    /// The most quantified variables.
    variables: usize,
    body: fn(&mut Generator) -> String,
    /// Whether to use `for some` and `for at least`.
    is_mixed: bool,
    has_times: bool,
    longest_trace: usize,
    /// How many records of another property to put somewhere in a trace, so that earlier ones are long past.
    gap: usize,
}

const fn family(name: &'static str, seeds: u64, variables: usize, body: fn(&mut Generator) -> String) -> Family {
    Family { name, seeds, variables, body, is_mixed: false, has_times: false, longest_trace: 8, gap: 0 }
}

pub static FAMILIES: [Family; 26] = [
    Family { longest_trace: 12, ..family("relations", 40, 0, Generator::relations) },
    family("machines", 60, 3, Generator::plain_machine),
    family("machines_with_variables", 100, 3, Generator::machine_with_variables),
    family("machines_with_globals", 50, 2, Generator::machine_with_globals),
    family("match", 60, 2, Generator::match_body),
    family("never", 50, 3, Generator::never_body),
    family("grammars", 25, 2, Generator::grammar),
    Family { longest_trace: 6, ..family("grammars_with_locals", 15, 1, Generator::grammar_with_locals) },
    Family { longest_trace: 5, ..family("grammars_with_assumptions", 10, 0, Generator::grammar_with_assumption) },
    Family { is_mixed: true, ..family("grammars_for_some", 10, 2, Generator::grammar) },
    family("formulas", 100, 2, |it| it.assertion(Operators::PROPOSITIONAL)),
    family("past_formulas", 30, 3, |it| it.assertion(Operators::PAST)),
    family("readings", 100, 1, |it| it.assertion(Operators::PROPOSITIONAL) + &it.reading(6)),
    family("assumptions", 80, 1, Generator::body_with_assumption),
    family("first_order", 100, 2, |it| it.assertion(Operators::FIRST_ORDER) + &it.rare_reading(4)),
    family("first_order_past", 100, 2, |it| it.assertion(Operators::FIRST_ORDER_PAST)),
    family("recursive_past", 60, 1, |it| it.recursive_assertion(false)),
    family("recursive_future", 60, 1, |it| it.recursive_assertion(true)),
    Family { has_times: true, ..family("timed", 100, 2, |it| it.assertion(Operators::TIMED) + &it.rare_reading(4)) },
    Family { has_times: true, ..family("timed_first_order", 60, 1, |it| it.assertion(Operators::ALL)) },
    Family { is_mixed: true, ..family("some_and_at_least", 50, 3, Generator::any_body) },
    Family {
        gap: 520,
        ..family("distant_events", 12, 1, |it| {
            if it.one_in(2) { it.assertion(Operators::FIRST_ORDER) } else { it.automaton_body() }
        })
    },
    Family { longest_trace: 40, ..family("long_traces", 12, 2, Generator::automaton_body) },
    Family { longest_trace: 20, ..family("long_first_order", 40, 0, |it| it.assertion(Operators::FIRST_ORDER_PAST)) },
    Family { longest_trace: 20, has_times: true, ..family("long_timed", 30, 1, |it| it.assertion(Operators::TIMED)) },
    Family {
        longest_trace: 20,
        has_times: true,
        ..family("long_timed_first_order", 30, 0, |it| it.assertion(Operators::ALL))
    },
];

pub struct Generator {
    rng: Rng,
    family: &'static Family,
    /// What traces and literals are made of.
    values: Vec<Literal>,
    /// The quantified variables of the property that is being written.
    variables: Vec<&'static str>,
    /// Its few event patterns, among which every variable is found.
    patterns: Vec<EventPattern>,
    /// Every pattern written so far, which traces then follow.
    written: Vec<EventPattern>,
    /// The `def`s that the properties so far use.
    defs: String,
    has_threads: bool,
    has_processes: bool,
}

impl Generator {
    pub fn new(family: &'static Family, seed: u64) -> Self {
        let mut rng = Rng::with_seed(
            family.name.bytes().fold(seed, |mixed, byte| mixed.wrapping_mul(31).wrapping_add(byte.into())),
        );
        let count = rng.usize(2..=3) + family.longest_trace / 20;
        let values = match rng.u8(..4) {
            0 => (0..count).map(|_| value(ODD_VALUES[rng.usize(..ODD_VALUES.len())])).collect(),
            _ => (1..=count as i128).map(Literal::Integer).collect(),
        };
        let (has_threads, has_processes) = (rng.u8(..8) == 0, rng.u8(..8) == 0);
        Self {
            rng,
            family,
            values,
            variables: Vec::new(),
            patterns: Vec::new(),
            written: Vec::new(),
            defs: String::new(),
            has_threads,
            has_processes,
        }
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn literal(&mut self) -> String {
        spelled(&self.values[self.rng.usize(..self.values.len())])
    }

    pub fn spec(&mut self) -> String {
        let names = if self.one_in(6) { &["first", "second"][..] } else { &["only"] };
        let filler = if self.family.gap > 0 {
            format!("event {FILLER}()  property {FILLER} {{ match {FILLER}()* }}\n")
        } else {
            String::new()
        };
        names.iter().fold(format!("{EVENTS}{filler}"), |text, name| text + &self.property(name)) + &self.defs
    }

    fn property(&mut self, name: &str) -> String {
        let by_thread = self.has_threads && self.family.variables > 0;
        let fewest = usize::from(self.family.is_mixed && !by_thread);
        self.variables =
            ["x", "y", "z"][..self.rng.usize(fewest..=self.family.variables - usize::from(by_thread))].to_vec();
        self.choose_patterns();
        let mut quantifiers = if by_thread { "for each thread ".to_owned() } else { String::new() };
        for variable in self.variables.clone() {
            let kinds = [
                "each",
                "each",
                "some",
                "some",
                "at least 50% of",
                "at least 67% of",
                "at least 100% of",
                "at least 0% of",
            ];
            let kind = if self.family.is_mixed { self.pick(&kinds) } else { "each" };
            quantifiers += &format!("for {kind} {variable} ");
        }
        if self.has_processes && self.one_in(3) {
            quantifiers += "across processes";
        }
        let body = (self.family.body)(self);
        format!("property {name} {{\n    {quantifiers}\n    {body}\n    alphabet {}\n}}\n", self.alphabet())
    }

    fn automaton_body(&mut self) -> String {
        let bodies: [fn(&mut Self) -> String; 5] =
            [Self::plain_machine, Self::machine_with_variables, Self::match_body, Self::never_body, |it| {
                it.assertion(Operators::PROPOSITIONAL)
            }];
        self.pick(&bodies)(self)
    }

    fn any_body(&mut self) -> String {
        if self.variables.len() < 3 && self.one_in(6) {
            self.assertion(Operators::FIRST_ORDER)
        } else if self.one_in(6) {
            self.assertion(Operators::PROPOSITIONAL) + &self.reading(6)
        } else {
            self.automaton_body()
        }
    }

    fn body_with_assumption(&mut self) -> String {
        let body = match self.rng.u8(..6) {
            0 => self.assertion(Operators::FIRST_ORDER) + &self.rare_reading(2),
            1 | 2 => self.assertion(Operators::PROPOSITIONAL) + &self.reading(6),
            _ => self.automaton_body(),
        };
        format!("{body}\n    assuming {}", self.assumption())
    }

    /// One of the first so many readings.
    fn reading(&mut self, count: usize) -> String {
        format!("\n    semantics {}", self.pick(&["fltl", "fltl4", "weak", "strong", "ltl3", "rv_ltl"][..count]))
    }

    fn rare_reading(&mut self, count: usize) -> String {
        if self.one_in(5) { self.reading(count) } else { String::new() }
    }
}
