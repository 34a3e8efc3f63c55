//! `on violation`, `on match` and `enforce`.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::syntax::reaction::{Enforcement, Reaction, Reactions};

const REACTIONS: &[&str] = &["stop", "signal", "dump", "run", "reset", "note"];

impl Parser<'_> {
    /// Whether the next word starts one of these clauses, and so is no name.
    pub(super) fn at_reactions(&self) -> bool {
        matches!((self.peek().text, self.ahead(1).text), ("on", "violation" | "match") | ("enforce", "return"))
    }

    /// What follows `on`.
    pub(super) fn reactions(&mut self, reactions: &mut Reactions) -> Parsed<()> {
        let own = match self.peek().text {
            "violation" => &mut reactions.on_violation,
            "match" => &mut reactions.on_match,
            _ => return self.expected("`violation` or `match`", &["violation", "match"]),
        };
        self.advance();
        own.extend(self.list(|parser| {
            let start = parser.peek().span;
            parser.reaction().map(|reaction| (parser.since(start), reaction))
        })?);
        Ok(())
    }

    fn reaction(&mut self) -> Parsed<Reaction> {
        if !REACTIONS.contains(&self.peek().text) {
            return self.expected("`stop`, `signal`, `dump core`, `run`, `reset` or `note`", REACTIONS);
        }
        match self.advance().text {
            "stop" => Ok(Reaction::Stop),
            "signal" => self.name("a signal, such as `SIGTERM`").map(Reaction::Signal),
            "dump" => self.expect("core").map(|_| Reaction::DumpCore),
            "run" => self.command(),
            "reset" => Ok(Reaction::Reset),
            _ => Ok(Reaction::Note),
        }
    }

    fn command(&mut self) -> Parsed<Reaction> {
        let Some(program) = self.eat_text() else { return self.expected("a program in quotes", &[]) };
        let mut arguments = Vec::new();
        while matches!(self.ahead(1).kind, Kind::Text(_)) && self.eat(",") {
            arguments.extend(self.eat_text());
        }
        Ok(Reaction::Run(program, arguments))
    }

    /// What follows `enforce`.
    pub(super) fn enforcement(&mut self, reactions: &mut Reactions) -> Parsed<()> {
        let keyword = self.previous().span;
        if !self.eat("return") {
            return self.expected_with("`return`", "say what a refused call gives: `enforce return -1, errno = EBADF`");
        }
        let has_result = !(self.at(",") || self.at("}") || self.at_clause());
        let result = has_result.then(|| self.expression(Mode::Value)).transpose()?;
        let errno = if self.eat(",") {
            self.expect("errno")?;
            self.expect("=")?;
            Some(self.expression(Mode::Value)?)
        } else {
            None
        };
        let span = self.since(keyword);
        let Some(first) = reactions.enforcement.replace(Enforcement { span, result, errno }) else { return Ok(()) };
        self.fail(Diagnostic::new(span, "a property has only one `enforce`").related(first.span, "first given here"))
    }
}
