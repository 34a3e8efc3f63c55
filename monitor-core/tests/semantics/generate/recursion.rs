//! `def`s that use themselves, about the past or the future.

use std::mem;

use super::Generator;
use super::formula::{Operators, Scope};

impl Generator {
    /// An assertion that uses one or two such `def`s, which are added to the spec.
    pub(super) fn recursive_assertion(&mut self, is_future: bool) -> String {
        let names = Vec::from_iter((0..self.rng.usize(1..=2)).map(|index| format!("r{}_{index}", self.defs.len())));
        // A `def` sees no variable of `for`.
        let variables = mem::take(&mut self.variables);
        for (name, callee) in names.iter().zip(names.iter().rev()) {
            let body = self.recursive_body(callee, is_future);
            self.defs += &format!("def {name}(F, u{}) = {body}\n", if is_future { ", n" } else { "" });
        }
        self.variables = variables;

        let (scope, name) = (Scope::with(Operators::FIRST_ORDER_PAST, &["u"]), &names[0]);
        let (operand, guard) = (self.formula(&scope, 1), self.pattern_over(&["u"], Some("u")));
        let value = match self.rng.u8(..4) {
            0 => self.literal(),
            1 if !self.variables.is_empty() => self.variables[0].to_owned(),
            _ => "u".to_owned(),
        };
        let counter = if is_future { self.pick(&[", 0", ", 1", ", 2", ", u"]) } else { "" };
        let used = format!("({} {name}({operand}, {value}{counter}))", self.pick(&["", "", "not", "previous"]));
        match self.rng.u8(..6) {
            0 if counter != ", u" => format!("assert always exists u . {used}"),
            1 if counter != ", u" => format!("assert forall u . {used}"),
            2 => format!("assert eventually exists u . {guard} and {used}"),
            3 => format!("assert exists u . {guard} and {used}"),
            _ => format!("assert always forall u . {guard} implies {used}"),
        }
    }

    fn recursive_body(&mut self, callee: &str, is_future: bool) -> String {
        let operators = if is_future && self.one_in(3) { Operators::FIRST_ORDER } else { Operators::FIRST_ORDER_PAST };
        let (scope, size) = (Scope::with(operators, &["u"]), self.rng.usize(1..=2));
        let step = if is_future { self.pick(&["next", "weak_next"]) } else { "previous" };
        let (sign, counter) =
            (self.pick(&["", "", "", "not"]), if is_future { self.pick(&[", n", ", n - 1"]) } else { "" });
        let again = match self.rng.u8(..5) {
            0 => format!(
                "(exists v . {} and {step} {sign} {callee}(F, v{counter}))",
                self.pattern_over(&["u"], Some("v"))
            ),
            1 => format!("({step} ({} or {sign} {callee}(F, u{counter})))", self.formula(&scope, 1)),
            _ => format!("({step} {sign} {callee}(F, u{counter}))"),
        };
        let again = if counter == ", n - 1" { format!("(n > 0 and {again})") } else { again };
        let mut sides = ["F".to_owned(), self.formula(&scope, size)];
        self.rng.shuffle(&mut sides);
        let [outer, inner] = self.pick(&[["or", "and"], ["and", "or"], ["or", "or"], ["implies", "and"]]);
        format!("{} {outer} ({} {inner} {again})", sides[0], sides[1])
    }
}
