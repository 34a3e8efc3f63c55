//! Formulas, with every operand in parentheses.

use super::Generator;

/// What a formula may have besides connectives and past operators.
#[derive(Clone, Copy)]
pub struct Operators {
    future: bool,
    quantifiers: bool,
    bounds: bool,
}

impl Operators {
    pub const PAST: Self = Self { future: false, quantifiers: false, bounds: false };
    pub const PROPOSITIONAL: Self = Self { future: true, ..Self::PAST };
    pub const TIMED: Self = Self { bounds: true, ..Self::PROPOSITIONAL };
    pub const FIRST_ORDER_PAST: Self = Self { quantifiers: true, ..Self::PAST };
    pub const FIRST_ORDER: Self = Self { quantifiers: true, ..Self::PROPOSITIONAL };
    pub const ALL: Self = Self { bounds: true, ..Self::FIRST_ORDER };
}

#[derive(Clone)]
pub struct Scope {
    operators: Operators,
    /// The variables of the `forall`s, `exists` and counts around.
    bound: Vec<&'static str>,
    /// The variables that may be ordered.
    guarded: Vec<String>,
}

impl Scope {
    pub fn with(operators: Operators, bound: &[&'static str]) -> Self {
        Self { operators, bound: bound.into(), guarded: Vec::new() }
    }
}

const BOUND_NAMES: [&str; 3] = ["u", "v", "w"];

impl Generator {
    pub(super) fn assertion(&mut self, mut operators: Operators) -> String {
        let is_invariant = !operators.future;
        operators.future &= !(operators.bounds && self.one_in(3));
        let scope = Scope::with(operators, &[]);
        // Only where verdicts are anticipated must short continuations be enough.
        let size = self.rng.usize(2..=if operators.quantifiers { 8 } else { 6 });
        let formula = match self.rng.u8(if is_invariant { 2 } else { 0 }..6) {
            0 | 1 => self.formula(&scope, size),
            2 => format!("always {}", self.formula(&scope, size)),
            _ if operators.quantifiers => format!("always {}", self.quantified(&scope, size, "forall")),
            _ => format!("always ({} implies {})", self.event_pattern(), self.formula(&scope, size - 1)),
        };
        format!("assert {formula}")
    }

    pub(super) fn assumption(&mut self) -> String {
        let scope = Scope::with(Operators::PROPOSITIONAL, &[]);
        match self.rng.u8(..4) {
            0 => self.formula(&scope, 3),
            1 => format!("eventually {}", self.formula(&scope, 1)),
            _ => format!("always ({} implies {})", self.event_pattern(), self.formula(&scope, 2)),
        }
    }

    pub(super) fn formula(&mut self, scope: &Scope, size: usize) -> String {
        let Operators { future, quantifiers, .. } = scope.operators;
        if size <= 1 {
            return self.atom(scope);
        }
        if quantifiers && scope.bound.len() < BOUND_NAMES.len() && self.one_in(2 + 2 * scope.bound.len() as u32) {
            let quantifier = self.pick(&["forall", "forall", "exists", "exists", "count"]);
            return self.quantified(scope, size - 1, quantifier);
        }
        let past = ["not", "previous", "once", "historically", "since", "and", "or", "implies"];
        let ahead = ["next", "weak_next", "always", "eventually", "eventually", "until", "unless", "|=>"];
        let operator = if future && self.rng.u8(..5) < 2 { self.pick(&ahead) } else { self.pick(&past) };
        let takes_bounds = ["once", "historically", "since", "always", "eventually", "until"].contains(&operator);
        let bounds = match scope.operators.bounds && takes_bounds && !self.one_in(4) {
            true => self.pick(&[
                "[0, 0s]",
                "[0, 1s]",
                "[0, 1s]",
                "[0, 2s]",
                "[1s, 1s]",
                "[1s, 2s]",
                "[500ms, 3s]",
                "[2s, 1h]",
            ]),
            false => "",
        };
        let left = self.rng.usize(1..size);
        match operator {
            "|=>" => {
                // Beside quantifiers and time bounds, the monitor lets `~` and `&` range over events that the slice cannot hold.
                let regex = self.regex(left.min(3), !quantifiers && !scope.operators.bounds);
                format!("({{ {regex} }} |=> {})", self.formula(scope, size - left))
            }
            "since" | "and" | "or" | "implies" | "until" | "unless" => {
                format!("({} {operator}{bounds} {})", self.formula(scope, left), self.formula(scope, size - left))
            }
            _ => format!("({operator}{bounds} {})", self.formula(scope, size - 1)),
        }
    }

    fn quantified(&mut self, scope: &Scope, size: usize, quantifier: &str) -> String {
        let variable = BOUND_NAMES[scope.bound.len()];
        let mut scope = scope.clone();
        scope.bound.push(variable);
        let body = if self.one_in(3) {
            self.formula(&scope, size)
        } else {
            let guard = self.pattern_over(&[&scope.bound[..], &self.variables].concat(), Some(variable));
            scope.guarded.extend(
                guard.arguments.iter().filter(|name| name.len() == 1 && name.starts_with(char::is_alphabetic)).cloned(),
            );
            let tense = self.pick(&["", "", "", "", "once ", "previous "]);
            let joint = if quantifier == "forall" { "implies" } else { "and" };
            format!("({tense}{guard}) {joint} {}", self.formula(&scope, size))
        };
        match quantifier {
            "count" => format!(
                "(count({variable} . {body}) {} {})",
                self.pick(&["==", "!=", "<", "<=", ">", ">="]),
                self.rng.u8(..3)
            ),
            _ => format!("({quantifier} {variable} . {body})"),
        }
    }

    fn atom(&mut self, scope: &Scope) -> String {
        let visible = [&scope.bound[..], &self.variables].concat();
        let atom = match self.rng.u8(..16) {
            0 => self.pick(&["true", "false"]).to_owned(),
            1 | 2 if !scope.guarded.is_empty() => format!("({})", self.comparison(&scope.guarded)),
            3 if !scope.guarded.is_empty() => {
                format!("({} {} {})", self.pick(&visible), self.pick(&["==", "!="]), self.term(&scope.guarded))
            }
            4 | 5 if scope.operators.quantifiers && !visible.is_empty() => {
                let other = if self.one_in(3) { self.literal() } else { self.pick(&visible).to_owned() };
                format!("({} {} {other})", self.pick(&visible), self.pick(&["==", "!="]))
            }
            6..=14 if !scope.bound.is_empty() => {
                let wanted = self.pick(&scope.bound);
                self.pattern_over(&visible, Some(wanted)).to_string()
            }
            _ => self.event_pattern().to_string(),
        };
        if self.one_in(4) { format!("(not {atom})") } else { atom }
    }
}
