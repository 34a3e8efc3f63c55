//! What stands between infix operators. Keywords are contextual, so the token after a word says whether it is one.

use std::rc::Rc;

use super::expression::{Infix, Mode, Precedence, infix};
use super::{Parsed, Parser, number};
use crate::diagnostic::Diagnostic;
use crate::habits;
use crate::lex::Kind;
use crate::syntax::{Binder, Bounds, Expression, Name, Temporal, Term, Unary};
use crate::value::Literal;

impl Parser<'_> {
    /// `floor` is the precedence of the operator on its left.
    pub(super) fn operand(&mut self, floor: Precedence, mode: Mode) -> Parsed<Expression> {
        let (word, next) = (self.peek().text, self.ahead(1).text);
        let is_logical = mode.is_temporal() && floor < Precedence::Comparison;
        let is_in_pattern = mode.is_temporal() && matches!(floor, Precedence::BitOr | Precedence::Sequence);
        let takes_operand = next != "(" && (self.starts_operand(1) || matches!(next, "[" | "{"));
        match word {
            "-" => self.unary(Unary::Negate, Precedence::Product, mode),
            "~" => self.unary(Unary::Complement, Precedence::Product, mode),
            "*" if !mode.is_temporal() => self.unary(Unary::Dereference, Precedence::Product, mode),
            "not" if takes_operand || mode.is_pointcut() => self.unary(Unary::Not, Precedence::Until, mode),
            "forall" if takes_operand && is_logical => self.quantified(Binder::Forall, mode),
            "exists" if takes_operand && is_logical => self.quantified(Binder::Exists, mode),
            "exists" if takes_operand && is_in_pattern && matches!(self.ahead(2).text, "." | ",") => {
                self.quantified(Binder::Exists, mode)
            }
            "{" if mode == Mode::Formula => self.after_match(),
            _ => match Temporal::prefix(word) {
                Some(operator) if is_logical && (takes_operand || next == "<" && self.ahead(2).text == ">") => {
                    self.temporal(operator, mode)
                }
                _ => self.postfixed(mode),
            },
        }
    }

    fn starts_operand(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        match token.kind {
            Kind::Word if self.braces == 0 && self.item_ahead(distance) => false,
            Kind::Word => infix(token.text, Mode::Formula).is_none() || self.ahead(distance + 1).text == "(",
            Kind::QuotedName(_) | Kind::Text(_) | Kind::Number | Kind::Invalid(_) => true,
            Kind::Symbol => matches!(token.text, "(" | "-" | "~"),
            Kind::End => false,
        }
    }

    fn unary(&mut self, operator: Unary, floor: Precedence, mode: Mode) -> Parsed<Expression> {
        let start = self.advance().span;
        let operand = self.tighter_than(floor, mode)?;
        self.node(Term::Unary(operator, Box::new(operand)), start)
    }

    fn temporal(&mut self, operator: Temporal, mode: Mode) -> Parsed<Expression> {
        let start = self.advance().span;
        let bounds = self.time_bounds(operator)?;
        let operand = self.tighter_than(Precedence::Until, mode)?;
        self.node(Term::Temporal(operator, bounds, vec![operand]), start)
    }

    fn quantified(&mut self, binder: Binder, mode: Mode) -> Parsed<Expression> {
        let keyword = self.advance();
        let variables = self.list(|parser| parser.name("a variable"))?;
        if !self.eat(".") {
            let help = format!("a `.` ends the variables: `{} x, y . F`", keyword.text);
            return self.expected_with("`,` or `.`", &help);
        }
        let body = self.tighter_than(Precedence::Loosest, mode)?;
        self.node(Term::Quantified(binder, variables, Box::new(body)), keyword.span)
    }

    fn after_match(&mut self) -> Parsed<Expression> {
        let start = self.advance().span;
        let regex = self.expression(Mode::Regex)?;
        self.expect("}")?;
        if !self.eat("|=>") {
            return self
                .expected_with("`|=>`", "braces hold the pattern of `{ R } |=> F`; parentheses group a formula");
        }
        let formula = self.tighter_than(Precedence::Loosest, Mode::Formula)?;
        self.node(Term::AfterMatch(Box::new(regex), Box::new(formula)), start)
    }

    fn postfixed(&mut self, mode: Mode) -> Parsed<Expression> {
        let start = self.peek().span;
        let mut operand = if self.eat("(") {
            let inner = self.expression(if mode.is_pointcut() { Mode::PointcutGroup } else { mode })?;
            self.expect(")")?;
            Expression { span: self.since(start), ..inner }
        } else if let Some(statistic) = self.at_aggregate().filter(|_| !mode.is_pointcut()) {
            self.aggregate(statistic)?
        } else if self.name_ahead(0) && self.ahead(1).text == "(" {
            if mode.is_pointcut() { self.built_in()? } else { self.call(mode)? }
        } else {
            self.atom(mode)?
        };
        while self.at_postfix(mode) {
            operand = self.repeat(operand)?;
        }
        while mode.is_pointcut() && self.eat(".") {
            let field = self.name("a field's name")?;
            operand = self.node(Term::Field(Box::new(operand), field), start)?;
        }
        if mode.is_pointcut() && self.at("->") {
            return self.fail(Diagnostic::new(self.peek().span, "`->` is written `.`, which also follows a pointer"));
        }
        Ok(operand)
    }

    fn at_postfix(&self, mode: Mode) -> bool {
        match self.peek().text {
            "?" | "{" => mode.is_temporal(),
            "*" | "+" => mode == Mode::Regex || mode == Mode::Formula && !self.starts_operand(1),
            _ => false,
        }
    }

    fn repeat(&mut self, operand: Expression) -> Parsed<Expression> {
        let (start, symbol) = (operand.span, self.advance());
        let times =
            |count| Rc::new(Expression { term: Term::Literal(Literal::Integer(count)), span: symbol.span, height: 1 });
        let bounds = match symbol.text {
            "*" => Bounds { from: times(0), to: None },
            "+" => Bounds { from: times(1), to: None },
            "?" => Bounds { from: times(0), to: Some(times(1)) },
            _ => self.repeat_counts()?,
        };
        self.node(Term::Repeat(Box::new(operand), Box::new(bounds)), start)
    }

    fn repeat_counts(&mut self) -> Parsed<Bounds> {
        let from = Rc::new(self.expression(Mode::Value)?);
        let to = if !self.eat(",") {
            Some(Rc::clone(&from))
        } else if self.at("}") || self.eat("..") {
            None
        } else {
            Some(Rc::new(self.expression(Mode::Value)?))
        };
        if !self.eat("}") {
            return self.expected_with("`}`", "repeats are counted like `{2}`, `{2,5}` or `{2,}`");
        }
        Ok(Bounds { from, to })
    }

    fn call(&mut self, mode: Mode) -> Parsed<Expression> {
        let name = self.name("a name")?;
        if name.keyword() == "count" && self.name_ahead(1) && self.ahead(2).text == "." {
            return self.count(&name);
        }
        let inner_mode = if mode.is_temporal() { Mode::Formula } else { mode };
        let arguments = self.parenthesised(|parser| {
            let start = parser.peek().span;
            if parser.eat("..") { parser.node(Term::Rest, start) } else { parser.expression(inner_mode) }
        })?;
        self.call_or_operator(name, arguments, mode)
    }

    fn count(&mut self, keyword: &Name) -> Parsed<Expression> {
        self.advance();
        let variable = self.name("a variable")?;
        self.advance();
        let body = self.expression(Mode::Formula)?;
        self.expect(")")?;
        self.node(Term::Count(variable, Box::new(body)), keyword.span)
    }

    /// In `not (x + 1) < y` the parentheses are only the start of the operand, and no event could stand there.
    fn call_or_operator(&mut self, name: Name, mut arguments: Vec<Expression>, mode: Mode) -> Parsed<Expression> {
        let (start, operator) = (name.span, Temporal::prefix(name.keyword()).filter(|_| mode.is_temporal()));
        let goes_on = match (&arguments[..], infix(self.peek().text, mode)) {
            ([_], Some((Infix::Binary(_), _))) => !self.at_postfix(mode),
            ([only], Some((Infix::Chain(_), Precedence::BitOr | Precedence::BitAnd))) => {
                !mode.is_temporal() || matches!(only.term, Term::Binary(..) | Term::Chain(..))
            }
            _ => false,
        };
        if !goes_on || operator.is_none() && name.keyword() != "not" {
            return self.node(Term::Call(name, arguments), start);
        }
        let operand = self.nested(|parser| parser.operations(arguments.remove(0), Precedence::Until, mode))?;
        let term = match operator {
            Some(operator) => Term::Temporal(operator, None, vec![operand]),
            None => Term::Unary(Unary::Not, Box::new(operand)),
        };
        self.node(term, start)
    }

    /// A literal, a name or `_`.
    pub(super) fn atom(&mut self, mode: Mode) -> Parsed<Expression> {
        let (token, next) = (self.peek(), self.ahead(1));
        let term = match (&token.kind, token.text) {
            (Kind::Number, amount) if number::is_time_unit(next.text) && !next.starts_line => {
                let diagnostic = Diagnostic::new(token.span.to(next.span), "a duration has no space before its unit");
                return self.fail(diagnostic.help(format!("write `{amount}{}`", next.text)));
            }
            (Kind::Number, _) => number::value(token).or_else(|diagnostic| self.fail(diagnostic))?,
            (Kind::Text(text), _) => Term::Literal(Literal::Text(text.clone())),
            (_, "true" | "false") => Term::Literal(Literal::Bool(token.text == "true")),
            (_, "null") => Term::Literal(Literal::Null),
            (_, "_") => Term::Any,
            (_, ".") if mode == Mode::Regex => return self.expected_with("an event pattern", "any one event is `any`"),
            (_, "[") if next.text == "]" => {
                return self.fail(Diagnostic::new(token.span.to(next.span), "`[]` is written `always`"));
            }
            (_, "<") if next.text == ">" => {
                return self.fail(Diagnostic::new(token.span.to(next.span), "`<>` is written `eventually`"));
            }
            _ => return self.bare_name(mode),
        };
        self.advance();
        self.node(term, token.span)
    }

    fn bare_name(&mut self, mode: Mode) -> Parsed<Expression> {
        let wanted = match mode {
            Mode::Regex => "an event pattern",
            Mode::Formula => "a formula or a value",
            _ => "a value",
        };
        if self.braces == 0 && self.peek().starts_line && self.at_item() && infix(self.ahead(1).text, mode).is_none() {
            return self.expected(wanted, &[]);
        }
        let name = self.name(wanted)?;
        // A name with an operand after it was meant as an operator.
        let is_applied = self.at("[") || self.name_ahead(0) && self.starts_operand(0) && !self.peek().starts_line;
        let word = name.keyword();
        if is_applied && !mode.is_pointcut() && !self.at_clause() && !self.at("do") && !self.at("if") {
            if mode == Mode::Value && (Temporal::prefix(word).is_some() || matches!(word, "forall" | "exists")) {
                return self.fail(Diagnostic::new(name.span, format!("only a formula can have `{word}`")));
            }
            if let Some(help) = habits::prefix(word).filter(|_| infix(self.peek().text, mode).is_none()) {
                return self.fail(Diagnostic::new(name.span, format!("there is no operator `{word}`")).help(help));
            }
        }
        let start = name.span;
        self.node(Term::Name(name), start)
    }
}
