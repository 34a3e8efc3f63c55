//! `let`, and the aggregates that it may have.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::aggregate::Statistic;
use crate::syntax::{Aggregate, Expression, Name, Temporal, Term};

impl Parser<'_> {
    /// What follows `let` in a property.
    pub(super) fn let_clause(&mut self) -> Parsed<(Name, Expression)> {
        let name = self.name("a name")?;
        if !self.eat("=") {
            return self.expected_with("`=`", "write it like `let total = sum(n . wrote(fd, n))`");
        }
        Ok((name, self.expression(Mode::Value)?))
    }

    /// With neither a window nor a `.`, it reads as a call. What `count(…)` then is depends on where it stands.
    pub(super) fn at_aggregate(&self) -> Option<Statistic> {
        let statistic = Statistic::named(self.peek().text)?;
        match self.ahead(1).text {
            "[" => Some(statistic),
            "(" if statistic != Statistic::Count && self.has_sample(2) => Some(statistic),
            _ => None,
        }
    }

    /// Whether a `.` that is no quantifier's ends the argument that starts so far ahead.
    fn has_sample(&self, start: usize) -> bool {
        let mut depth = 0;
        for token in self.tokens.iter().skip(self.position + start) {
            match (token.text, depth) {
                (".", 0) => return true,
                (")" | "," | "forall" | "exists", 0) | ("{" | "}", _) => break,
                ("(", _) => depth += 1,
                (")", _) => depth -= 1,
                _ => {}
            }
        }
        false
    }

    pub(super) fn aggregate(&mut self, statistic: Statistic) -> Parsed<Expression> {
        let keyword = self.advance();
        let window = self.time_bounds(Temporal::Once)?;
        self.expect("(")?;
        let sample = match (statistic, self.has_sample(0)) {
            (Statistic::Count, false) => None,
            (Statistic::Count, true) => return self.expected_with("an event pattern", Aggregate::COUNTS_EVENTS),
            (_, false) => {
                let help = format!("say what each event contributes: `{}(n . wrote(fd, n))`", keyword.text);
                return self.expected_with("a value and a `.`", &help);
            }
            (_, true) => {
                let sample = self.expression(Mode::Value)?;
                self.expect(".")?;
                Some(sample)
            }
        };
        let events = self.expression(Mode::Formula)?;
        self.expect(")")?;
        self.node(Term::Aggregate(Box::new(Aggregate { statistic, window, sample, events })), keyword.span)
    }
}
