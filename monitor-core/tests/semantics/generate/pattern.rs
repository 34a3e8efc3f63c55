//! Event patterns, and patterns of them.

use std::fmt;

use super::Generator;

#[derive(Clone, PartialEq)]
pub struct EventPattern {
    pub event: &'static str,
    pub arguments: Vec<String>,
}

impl fmt::Display for EventPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.event {
            "startup" | "shutdown" => f.write_str(self.event),
            _ => write!(f, "{}({})", self.event, self.arguments.join(", ")),
        }
    }
}

impl Generator {
    /// A new pattern whose arguments are mostly these variables, and which has `wanted`.
    pub(super) fn pattern_over(&mut self, variables: &[&str], wanted: Option<&str>) -> EventPattern {
        let events =
            [("a", 1), ("a", 1), ("b", 1), ("b", 1), ("c", 2), ("c", 2), ("d", 2), ("e", 1), ("g", 3), ("f", 0)];
        let (event, untyped) = self.pick(&events[..events.len() - usize::from(wanted.is_some())]);
        let argument = |_| match self.rng.u8(..10) {
            0 => self.literal(),
            1 => "_".to_owned(),
            _ if variables.is_empty() => "_".to_owned(),
            _ => self.pick(variables).to_owned(),
        };
        let mut arguments: Vec<_> = (0..untyped).map(argument).collect();
        if let Some(variable) = wanted {
            arguments[self.rng.usize(..untyped)] = variable.to_owned();
        }
        if event == "e" {
            arguments.push(self.pick(&["true", "false", "_"]).to_owned());
        }
        let pattern = EventPattern { event, arguments };
        self.written.push(pattern.clone());
        pattern
    }

    pub(super) fn choose_patterns(&mut self) {
        let variables = self.variables.clone();
        let count = self.rng.usize(2..=4).max(variables.len());
        self.patterns =
            (0..count).map(|number| self.pattern_over(&variables, variables.get(number).copied())).collect();
        for event in ["startup", "shutdown"] {
            if self.one_in(8) {
                self.patterns.push(EventPattern { event, arguments: Vec::new() });
            }
        }
    }

    pub(super) fn event_pattern(&mut self) -> EventPattern {
        self.patterns[self.rng.usize(..self.patterns.len())].clone()
    }

    /// The patterns that bring in the variables, and some of the others.
    pub(super) fn alphabet(&mut self) -> String {
        let count = self.rng.usize(self.variables.len().max(1)..=self.patterns.len());
        self.patterns[..count].iter().map(EventPattern::to_string).collect::<Vec<_>>().join(", ")
    }

    /// The size bounds the length of the shortest match, and so of the continuations that must be tried.
    /// Only an extended one has `~` and `&`.
    pub(super) fn regex(&mut self, size: usize, is_extended: bool) -> String {
        if size <= 1 {
            let one = if self.one_in(6) { "any".to_owned() } else { self.event_pattern().to_string() };
            return one + self.pick(&["", "", "", "", "", "*", "+", "?"]);
        }
        let left = self.rng.usize(1..size);
        match self.rng.u8(if is_extended { 0 } else { 2 }..16) {
            0 => format!("(~({}))", self.regex(size - 1, is_extended)),
            1 => format!("({} & {})", self.regex(left, is_extended), self.regex(size - left, is_extended)),
            2 | 3 => format!("({}){}", self.regex(size - 1, is_extended), self.pick(&["*", "*", "+", "?"])),
            4 => format!("({}){}", self.regex(size / 2, is_extended), self.pick(&["{2,2}", "{0,2}", "{1,2}", "{2,3}"])),
            5 => format!("prefixes({})", self.regex(size - 1, is_extended)),
            6..=8 => format!("({} | {})", self.regex(left, is_extended), self.regex(size - left, is_extended)),
            9 => format!("({}; any*; {})", self.regex(left, is_extended), self.regex(size - left, is_extended)),
            _ => format!("({}; {})", self.regex(left, is_extended), self.regex(size - left, is_extended)),
        }
    }

    pub(super) fn match_body(&mut self) -> String {
        let size = self.rng.usize(1..=5);
        let regex = self.regex(size, true);
        match self.rng.u8(..6) {
            0 => format!("match ({regex})*"),
            1 => format!("match prefixes(({regex})*)"),
            2 => format!("match ~(any*; {regex}; any*)"),
            3 => format!("match any*; {regex}; any*"),
            _ => format!("match {regex}"),
        }
    }

    pub(super) fn never_body(&mut self) -> String {
        let size = self.rng.usize(1..=5);
        let first = if self.one_in(3) { String::new() } else { format!("{}; ", self.event_pattern()) };
        format!("never {first}{}", self.regex(size, true))
    }
}
