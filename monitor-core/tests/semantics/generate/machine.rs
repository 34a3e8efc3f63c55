//! State machines.

use super::Generator;

/// What guards and actions may use.
#[derive(Clone, Copy, PartialEq)]
enum Data {
    None,
    Local,
    Global,
}

impl Generator {
    pub(super) fn plain_machine(&mut self) -> String {
        self.states(Data::None)
    }

    pub(super) fn machine_with_variables(&mut self) -> String {
        format!("var n = 0  var kept = 1{}", self.states(Data::Local))
    }

    pub(super) fn machine_with_globals(&mut self) -> String {
        format!("global var n = 0  {}var kept = 1{}", self.pick(&["", "global "]), self.states(Data::Global))
    }

    fn states(&mut self, data: Data) -> String {
        let count = self.rng.usize(1..=4);
        let mut bound_earlier = Vec::new();
        let state = |number| {
            let modifiers = self.modifiers(number == 0);
            format!("\n    {modifiers}state s{number} {}", self.transitions(count, data, &mut bound_earlier, true))
        };
        (0..count).map(state).collect()
    }

    fn modifiers(&mut self, is_first: bool) -> String {
        let pending = if self.one_in(if is_first { 8 } else { 3 }) { "pending " } else { "" };
        format!("{pending}{}", if self.one_in(3) { "" } else { "skip " })
    }

    fn transitions(&mut self, states: usize, data: Data, bound_earlier: &mut Vec<String>, may_nest: bool) -> String {
        let mut text = "{".to_owned();
        for _ in 0..self.rng.usize(1..=3) {
            let head =
                if data == Data::None { self.event_pattern().to_string() } else { self.guarded(data, bound_earlier) };
            let target = match self.rng.u8(..14) {
                0 => "ok".to_owned(),
                1 | 2 => "error".to_owned(),
                3 if may_nest => self.modifiers(false) + &self.transitions(states, data, bound_earlier, false),
                _ => format!("s{}", self.rng.usize(..states)),
            };
            text += &format!("  {head} -> {target}");
        }
        text + "  }"
    }

    /// A pattern with a guard and actions.
    fn guarded(&mut self, data: Data, bound_earlier: &mut Vec<String>) -> String {
        let mut pattern = self.event_pattern();
        let mut names = vec!["v", "w"];
        names.extend((data == Data::Local).then_some("kept"));
        self.rng.shuffle(&mut names);
        let mut ordered = vec!["n".to_owned(), "kept".to_owned()];
        for argument in &mut pattern.arguments {
            if (argument == "_" || self.one_in(5)) && pattern.event != "e" {
                *argument = names.pop().unwrap_or("_").to_owned();
            }
            if argument.len() == 1 && argument.starts_with(char::is_alphabetic) {
                ordered.extend([argument.clone(), argument.clone()]);
            }
        }
        if !bound_earlier.is_empty() && self.one_in(6) {
            ordered.push(self.pick(bound_earlier));
        }
        bound_earlier.extend(pattern.arguments.iter().filter(|name| ["v", "w"].contains(&name.as_str())).cloned());
        let mut text = pattern.to_string();
        if !self.one_in(3) {
            text += &format!(" if {}", self.guard(&ordered, 2));
        }
        for joint in [" do ", ", "].into_iter().take(self.pick(&[0, 1, 1, 2])) {
            let action = match self.rng.u8(..6) {
                0 => format!("kept = {}", self.pick(&ordered)),
                1 => format!("kept = {}", self.term(&ordered)),
                2 => format!("n = {}", self.rng.u8(..3)),
                3 => "n -= 1".to_owned(),
                _ => "n += 1".to_owned(),
            };
            text += &format!("{joint}{action}");
        }
        text
    }

    fn guard(&mut self, ordered: &[String], depth: u32) -> String {
        match self.rng.u8(if depth == 0 { 2 } else { 0 }..10) {
            0 => format!(
                "({} {} {})",
                self.guard(ordered, depth - 1),
                self.pick(&["and", "or"]),
                self.guard(ordered, depth - 1)
            ),
            1 => format!("not ({})", self.guard(ordered, depth - 1)),
            2..=5 if !self.variables.is_empty() => {
                // These need no event to have bound the variable.
                let variables = self.variables.clone();
                let other = match self.rng.u8(..5) {
                    0 => self.literal(),
                    1 => self.pick(&variables).to_owned(),
                    _ => self.pick(ordered),
                };
                format!("{} {} {other}", self.pick(&variables), self.pick(&["==", "!="]))
            }
            _ => self.comparison(ordered),
        }
    }

    pub(super) fn comparison(&mut self, ordered: &[String]) -> String {
        let left = if self.one_in(3) { self.term(ordered) } else { self.pick(ordered) };
        let right = if self.one_in(2) { self.rng.u8(..4).to_string() } else { self.pick(ordered) };
        format!("{left} {} {right}", self.pick(&["==", "!=", "<", "<=", ">", ">="]))
    }

    pub(super) fn term(&mut self, ordered: &[String]) -> String {
        let name = self.pick(ordered);
        match self.rng.u8(..8) {
            0 => format!("{name} * 2"),
            1 => format!("{name} / 2"),
            2 => format!("2 / ({name} - 1)"),
            3 => format!("{name} % 2"),
            4 => format!("{name} - {}", self.pick(ordered)),
            5 => format!("{name} + {}", self.pick(ordered)),
            _ => format!("{name} + 1"),
        }
    }
}
