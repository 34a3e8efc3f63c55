//! Recursive `def`s, and bodies that use them.

use super::Generator;

impl Generator {
    pub(super) fn grammar(&mut self) -> String {
        self.grammar_body(false)
    }

    /// The reference finds the continuations of these only where there is no `startup` or `shutdown`.
    pub(super) fn grammar_with_locals(&mut self) -> String {
        self.patterns.retain(|pattern| !matches!(pattern.event, "startup" | "shutdown"));
        self.grammar_body(true)
    }

    pub(super) fn grammar_with_assumption(&mut self) -> String {
        let (body, event) = (self.grammar(), self.event_pattern());
        let often_met = format!("always ({event} implies weak_next not {event})");
        format!("{body}\n    assuming {}", if self.one_in(2) { often_met } else { self.assumption() })
    }

    fn grammar_body(&mut self, has_locals: bool) -> String {
        let first = self.defs.lines().count();
        let rules = Vec::from_iter((first..first + self.rng.usize(1..=3)).map(|number| format!("r{number}")));
        let (own, outer): (&[_], &[_]) = if has_locals { (&["k"], &["m"]) } else { (&[], &[]) };
        for rule in &rules {
            let size = self.rng.usize(2..=5);
            let (recursive, ending) = (self.phrase(size, &rules, own), self.phrase(1, &[], own));
            let body = match self.rng.u8(..4) {
                0 => format!("({recursive})*"),
                1 => format!("({recursive})?"),
                _ => format!("{recursive} | {ending}"),
            };
            self.defs += &format!("def {} = {body}\n", self.applied(rule, own));
        }
        let size = self.rng.usize(1..=3);
        let start = if self.one_in(2) { self.applied(&rules[0], outer) } else { self.phrase(size, &rules, outer) };
        let start = if has_locals { format!("(exists m . {start})") } else { start };
        match self.rng.u8(..6) {
            0 => format!("never {}; {start}; {}", self.event_pattern(), self.event_pattern()),
            1 => format!("never {start}; {}", self.event_pattern()),
            2 => format!("match prefixes({start})"),
            3 => format!("match {start}*"),
            _ => format!("match {start}"),
        }
    }

    fn applied(&self, rule: &str, locals: &[&str]) -> String {
        let arguments = [&self.variables[..], locals].concat();
        if arguments.is_empty() { rule.into() } else { format!("{rule}({})", arguments.join(", ")) }
    }

    fn phrase(&mut self, size: usize, rules: &[String], locals: &[&'static str]) -> String {
        if size <= 1 {
            let local = Vec::from_iter((!locals.is_empty()).then(|| self.pick(locals)));
            return match self.rng.u8(..10) {
                0..=3 if !rules.is_empty() => {
                    let rule = self.pick(rules);
                    self.applied(&rule, &local)
                }
                4..=8 if !locals.is_empty() => {
                    let variables = [&self.variables[..], locals].concat();
                    self.pattern_over(&variables, Some(local[0])).to_string()
                }
                _ => self.regex(1, false),
            };
        }
        let left = self.rng.usize(1..size);
        match self.rng.u8(..16) {
            0 | 1 => format!("({}){}", self.phrase(size - 1, rules, locals), self.pick(&["*", "+", "?", "{1,2}"])),
            2 => format!("prefixes({})", self.phrase(size - 1, rules, locals)),
            3..=5 => format!("({} | {})", self.phrase(left, rules, locals), self.phrase(size - left, rules, locals)),
            6..=9 if locals.len() == 1 => {
                let locals = [locals[0], "l"];
                let first = self.pattern_over(&locals, Some("l"));
                format!("(exists l . {first}{}; {})", self.pick(&["", "", "?"]), self.phrase(size - 1, rules, &locals))
            }
            _ => format!("({}; {})", self.phrase(left, rules, locals), self.phrase(size - left, rules, locals)),
        }
    }
}
