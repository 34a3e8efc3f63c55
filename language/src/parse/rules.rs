//! Facts, rules and intervals.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::interval::{ENDS, Link};
use crate::lex::Kind;
use crate::syntax::{
    Application, Body, Clauses, Event, Fact, File, Interval, Name, Rule, Rules, Term, TypedName, Verb,
};

const SHAPE: &str = r#"a rule is `rule event(x) if fact(x, y) do remove fact(x, y), add other(y) -> error "…"`"#;

impl Parser<'_> {
    pub(super) fn at_fact_or_rule(&self) -> bool {
        let message = usize::from(matches!(self.ahead(1).kind, Kind::Text(_)));
        self.at("rule") || self.at("fact") || self.at("pending") && self.ahead(1 + message).text == "fact"
    }

    pub(super) fn fact_or_rule(&mut self, clauses: &mut Clauses) -> Parsed<()> {
        let (keyword, mut spare) = (self.peek().span, Rules::default());
        let (rules, other) = match clauses.body.get_or_insert((keyword, Body::Rules(Rules::default()))) {
            (_, Body::Rules(rules)) => (rules, None),
            (first, _) => (&mut spare, Some(*first)),
        };
        if self.eat("rule") {
            rules.rules.push(self.rule()?);
        } else {
            rules.facts.push(self.fact()?);
        }
        other.map_or(Ok(()), |first| self.second_body(keyword, first))
    }

    fn fact(&mut self) -> Parsed<Fact> {
        let is_pending = self.eat("pending");
        let message = self.eat_text();
        self.expect("fact")?;
        let name = self.name("the fact's name")?;
        let parameters = self.parameters(|parser| parser.typed_name("a parameter"))?;
        Ok(Fact { name, parameters, is_pending, message })
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let pattern = self.expression(Mode::Regex)?;
        let guard = if self.eat("if") { Some(self.expression(Mode::Value)?) } else { None };
        let actions = if self.eat("do") { self.list(Self::rule_action)? } else { Vec::new() };
        let (span, is_error) = (self.since(pattern.span), self.eat("->"));
        if is_error && !self.eat("error") {
            return self.expected_with("`error`", "a rule leads to no state; it remembers with `do add fact(x)`");
        } else if !is_error && actions.is_empty() {
            return self.expected_with("`do` or `-> error`", SHAPE);
        }
        Ok(Rule { pattern, guard, actions, is_error, message: if is_error { self.eat_text() } else { None }, span })
    }

    fn rule_action(&mut self) -> Parsed<(Verb, Application)> {
        let verb = match self.peek().text {
            "add" => Verb::Add,
            "remove" => Verb::Remove,
            "emit" => Verb::Emit,
            _ => return self.expected("`add`, `remove` or `emit`", &["add", "remove", "emit"]),
        };
        self.advance();
        Ok((verb, self.application()?))
    }

    pub(super) fn application(&mut self) -> Parsed<Application> {
        let verb = self.previous().text;
        let written = self.expression(Mode::Value)?;
        let Term::Call(name, arguments) = written.term else {
            let noun = if verb == "emit" { "an event" } else { "a fact" };
            return self.fail(Diagnostic::new(written.span, format!("`{verb}` takes {noun}, as in `{verb} name(x)`")));
        };
        Ok(Application { name, arguments })
    }

    pub(super) fn interval(&mut self, file: &mut File) -> Parsed<()> {
        let name = self.name("the interval's name")?;
        let mut parameters = self.parameters(|parser| parser.typed_name("a parameter"))?;
        let signature = self.since(name.span);
        if let Some(TypedName { name, .. }) = parameters.iter().find(|it| ENDS.contains(&it.name.text.as_str())) {
            let diagnostic = Diagnostic::new(name.span, format!("every interval has `{}` already", name.text));
            return self.fail(diagnostic.help("`begin` and `end` come after the parameters that it declares"));
        }
        let implied = |text: &str| Name { text: text.into(), span: name.span, is_quoted: true };
        parameters.extend(ENDS.map(|end| TypedName { name: implied(end), ty: Some(implied("f64")) }));
        self.expect("=")?;
        let left = self.expression(Mode::Value)?;
        let right = self.link()?.map(|link| Ok((link, self.expression(Mode::Value)?))).transpose()?;
        let (mut guards, mut lets) = (Vec::new(), Vec::new());
        while self.at("if") || self.at("let") {
            match self.advance().text {
                "if" => guards.push(self.expression(Mode::Value)?),
                _ => lets.push(self.definition(Mode::Value)?),
            }
        }
        if self.at("unless") || Link::INCLUSIVE.iter().any(|(word, _)| self.at(word)) {
            let diagnostic =
                Diagnostic::new(self.peek().span, "an interval has one relation, before any `if` or `let`");
            return self.fail(diagnostic.help("to join three patterns, make an interval of the first two"));
        }
        let across_processes = self.eat("across") && self.expect("processes").map(|_| true)?;
        file.intervals.push(Interval { name: name.clone(), left, right, guards, lets, across_processes });
        file.events.push(Event { name, parameters, signature, pointcut: None });
        Ok(())
    }

    fn link(&mut self) -> Parsed<Option<Link>> {
        let is_exclusive = self.eat("unless");
        let choices: &[_] = if is_exclusive { &Link::EXCLUSIVE } else { &Link::INCLUSIVE };
        if let Some(&(_, link)) = choices.iter().find(|(word, _)| self.eat(word)) {
            return Ok(Some(link));
        }
        if !is_exclusive && (self.at_end() || self.at_item() || matches!(self.peek().text, "if" | "let" | "across")) {
            return Ok(None);
        }
        let wanted = if is_exclusive { "`after`, `follow` or `contain`" } else { "a relation, such as `before`" };
        self.expected(wanted, &Vec::from_iter(choices.iter().map(|&(word, _)| word)))
    }
}
