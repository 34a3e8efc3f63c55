//! States and their transitions.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::syntax::{Binary, Expression, Name, State, Target, Term, Transition};

impl Parser<'_> {
    pub(super) fn named_state(&mut self, states: &mut Vec<State>) -> Parsed<()> {
        let header = self.modifiers();
        if !self.eat("state") {
            return self.expected("`state`", &["state", "pending", "skip"]);
        }
        let name = self.name("the state's name")?;
        if matches!(name.keyword(), "ok" | "error") {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is a target that needs no state", name.text));
            self.diagnostics.report(diagnostic.help("remove this state, or give it another name"));
        }
        if self.at("(") {
            return self.expected_with("`{`", "a state has no parameters; a variable keeps its value between states");
        }
        self.state(State { span: name.span, name: Some(name), ..header }, states).map(drop)
    }

    /// `pending`, its message and `skip`, in either order.
    fn modifiers(&mut self) -> State {
        let skips_first = self.eat("skip");
        let is_pending = self.eat("pending");
        let message = if is_pending { self.eat_text() } else { None };
        State { skips: skips_first || self.eat("skip"), is_pending, message, ..State::default() }
    }

    /// Adds a state, with the transitions in the braces that follow, and gives its index.
    fn state(&mut self, header: State, states: &mut Vec<State>) -> Parsed<usize> {
        let index = states.len();
        states.push(header);
        let transition = |parser: &mut Self| {
            let transition = parser.transition(states)?;
            states[index].transitions.push(transition);
            Ok(())
        };
        let is_outside = |parser: &Self| {
            let is_pattern = matches!(parser.ahead(1).text, "(" | "if" | "do");
            !is_pattern && (parser.at_clause() || parser.at_item())
        };
        let resumes = |parser: &Self| {
            let is_pattern = parser.ahead(1).text == "(" && !parser.at("if") || parser.ahead(1).text == "->";
            parser.peek().starts_line && parser.name_ahead(0) && is_pattern
        };
        self.nested(|parser| parser.braced(transition, is_outside, resumes))?;
        Ok(index)
    }

    fn transition(&mut self, states: &mut Vec<State>) -> Parsed<Transition> {
        if self.at(",") || self.at(";") {
            return self.expected_with("a transition or `}`", "nothing but white space separates transitions");
        }
        if (self.at("if") || self.at("do")) && self.name_ahead(1) && !matches!(self.ahead(1).text, "if" | "do") {
            return self.expected_with("a transition or `}`", "`if` and `do` come before `->`");
        }
        let pattern = self.expression(Mode::Regex)?;
        let guard = if self.eat("if") { Some(self.expression(Mode::Value)?) } else { None };
        let (mut actions, mut emits) = (Vec::new(), Vec::new());
        if self.eat("do") {
            self.list(|parser| match parser.name_ahead(1) && parser.eat("emit") {
                true => parser.application().map(|event| emits.push(event)),
                false => parser.action().map(|action| actions.push(action)),
            })?;
        }
        let span = self.since(pattern.span);
        if !self.eat("->") {
            return self.expected_with("`->`", "a transition is `event(x) if guard do n += 1, m = x -> target`");
        }
        Ok(Transition { pattern, guard, actions, emits, target: self.target(states)?, span })
    }

    fn action(&mut self) -> Parsed<(Name, Expression)> {
        let variable = self.name("a variable")?;
        let operator = match self.peek().text {
            "=" => None,
            "+=" => Some(Binary::Add),
            "-=" => Some(Binary::Subtract),
            "*=" => Some(Binary::Multiply),
            "/=" => Some(Binary::Divide),
            _ => return self.expected("`=`, `+=`, `-=`, `*=` or `/=`", &[]),
        };
        let old = self.node(Term::Name(variable.clone()), variable.span)?;
        self.advance();
        let mut value = self.expression(Mode::Value)?;
        if let Some(operator) = operator {
            value = self.node(Term::Binary(operator, Box::new(old), Box::new(value)), variable.span)?;
        }
        Ok((variable, value))
    }

    fn target(&mut self, states: &mut Vec<State>) -> Parsed<Target> {
        const WANTED: &str = "a state, `ok` or `error`";
        let is_modifier = |distance: &usize| {
            let token = self.ahead(*distance);
            matches!(token.text, "pending" | "skip") || matches!(token.kind, Kind::Text(_))
        };
        if self.ahead((0..3).take_while(is_modifier).count()).text == "{" {
            let header = self.modifiers();
            self.state(State { span: self.peek().span, ..header }, states).map(Target::Anonymous)
        } else if self.ahead(1).text == "(" {
            self.expected(WANTED, &[])
        } else if self.eat("ok") {
            Ok(Target::Ok)
        } else if self.eat("error") {
            Ok(Target::Error(self.eat_text()))
        } else {
            self.name(WANTED).map(Target::Named)
        }
    }
}
