//! Infix operators, by precedence climbing. As in Rust, bit operations bind tighter than comparisons.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;
use crate::syntax::{Binary, Bounds, Expression, Temporal, Term};

/// Where an expression stands, which decides what a few tokens mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// `|` starts the next alternative.
    Pointcut,
    /// In parentheses in a pointcut.
    PointcutGroup,
    /// A constant, a guard or an action, where `next` and `once` are plain names.
    Value,
    /// A pattern of events, where `*` and `+` are always postfix.
    Regex,
    /// A formula, or whatever a `def` is or takes.
    Formula,
}

impl Mode {
    pub fn is_pointcut(self) -> bool {
        matches!(self, Self::Pointcut | Self::PointcutGroup)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Regex | Self::Formula)
    }
}

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Loosest,
    Implies,
    Or,
    And,
    Until,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Sequence,
    Shift,
    Sum,
    Product,
}

#[derive(Clone, Copy)]
pub(super) enum Infix {
    Binary(Binary),
    Chain(Binary),
    Implies,
    Temporal(Temporal),
    Sequence,
}

pub(super) fn infix(text: &str, mode: Mode) -> Option<(Infix, Precedence)> {
    Some(match text {
        "implies" if !mode.is_pointcut() => (Infix::Implies, Precedence::Implies),
        "or" => (Infix::Chain(Binary::Or), Precedence::Or),
        "and" => (Infix::Chain(Binary::And), Precedence::And),
        "until" if mode.is_temporal() => (Infix::Temporal(Temporal::Until), Precedence::Until),
        "unless" if mode.is_temporal() => (Infix::Temporal(Temporal::Unless), Precedence::Until),
        "since" if mode.is_temporal() => (Infix::Temporal(Temporal::Since), Precedence::Until),
        "==" => (Infix::Binary(Binary::Equal), Precedence::Comparison),
        "!=" => (Infix::Binary(Binary::NotEqual), Precedence::Comparison),
        "<" => (Infix::Binary(Binary::Less), Precedence::Comparison),
        "<=" => (Infix::Binary(Binary::LessOrEqual), Precedence::Comparison),
        ">" => (Infix::Binary(Binary::Greater), Precedence::Comparison),
        ">=" => (Infix::Binary(Binary::GreaterOrEqual), Precedence::Comparison),
        "|" if mode != Mode::Pointcut => (Infix::Chain(Binary::BitOr), Precedence::BitOr),
        "^" => (Infix::Binary(Binary::BitXor), Precedence::BitXor),
        "&" => (Infix::Chain(Binary::BitAnd), Precedence::BitAnd),
        ";" if mode.is_temporal() => (Infix::Sequence, Precedence::Sequence),
        "<<" => (Infix::Binary(Binary::ShiftLeft), Precedence::Shift),
        ">>" => (Infix::Binary(Binary::ShiftRight), Precedence::Shift),
        "+" => (Infix::Binary(Binary::Add), Precedence::Sum),
        "-" => (Infix::Binary(Binary::Subtract), Precedence::Sum),
        "*" => (Infix::Binary(Binary::Multiply), Precedence::Product),
        "/" => (Infix::Binary(Binary::Divide), Precedence::Product),
        "%" => (Infix::Binary(Binary::Remainder), Precedence::Product),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, mode: Mode) -> Parsed<Expression> {
        let expression = self.tighter_than(Precedence::Loosest, mode)?;
        self.refuse_foreign_infix(mode)?;
        self.expression_end = self.position;
        Ok(expression)
    }

    pub(super) fn tighter_than(&mut self, floor: Precedence, mode: Mode) -> Parsed<Expression> {
        self.nested(|parser| {
            let left = parser.operand(floor, mode)?;
            parser.operations(left, floor, mode)
        })
    }

    /// Applies to `left` the operators that follow it and are tighter than `floor`.
    pub(super) fn operations(&mut self, mut left: Expression, floor: Precedence, mode: Mode) -> Parsed<Expression> {
        let mut compared = false;
        while let Some((operator, precedence)) = infix(self.peek().text, mode).filter(|&(_, own)| own > floor) {
            if precedence == Precedence::Comparison {
                self.refuse_foreign_infix(mode)?;
                if compared {
                    let diagnostic = Diagnostic::new(self.peek().span, "comparisons cannot be chained");
                    return self.fail(diagnostic.help("join them with `and`"));
                }
            }
            compared = precedence == Precedence::Comparison;
            left = self.operation(left, operator, precedence, mode)?;
        }
        Ok(left)
    }

    fn operation(&mut self, left: Expression, operator: Infix, own: Precedence, mode: Mode) -> Parsed<Expression> {
        let (start, symbol) = (left.span, self.advance().text);
        let (floor, bounds) = match operator {
            // These two group to the right.
            Infix::Implies => (Precedence::Loosest, None),
            Infix::Temporal(temporal) => (Precedence::And, self.time_bounds(temporal)?),
            _ => (own, None),
        };
        let mut operands = vec![left, self.tighter_than(floor, mode)?];
        while matches!(operator, Infix::Chain(_) | Infix::Sequence) && self.eat(symbol) {
            operands.push(self.tighter_than(floor, mode)?);
        }
        self.node(join(operator, bounds, operands), start)
    }

    /// The `[from, to]` after an operator, if there is one.
    pub(super) fn time_bounds(&mut self, operator: Temporal) -> Parsed<Option<Box<Bounds>>> {
        let word = self.previous();
        if !self.at("[") || self.ahead(1).text == "]" {
            return Ok(None);
        }
        if matches!(operator, Temporal::Next | Temporal::WeakNext | Temporal::Previous | Temporal::Unless) {
            let help = "`always`, `eventually`, `until`, `once`, `historically` and `since` do";
            return self.fail(Diagnostic::new(word.span, format!("`{}` takes no time bounds", word.text)).help(help));
        }
        self.advance();
        let help = format!("write both bounds, which are inclusive: `{0}[0, 2s]` or `{0}[1s, ..]`", word.text);
        if self.at("<") || self.at("<=") || self.at(",") || self.at("..") {
            return self.expected_with("the least time", &help);
        }
        let from = Rc::new(self.expression(Mode::Value)?);
        if !self.eat(",") {
            return self.expected_with("`,`", &help);
        }
        let to = if self.eat("..") { None } else { Some(Rc::new(self.expression(Mode::Value)?)) };
        if !self.eat("]") {
            return self.expected_with("`]`", &help);
        }
        Ok(Some(Box::new(Bounds { from, to })))
    }

    /// Refuses what other languages put between operands.
    fn refuse_foreign_infix(&mut self, mode: Mode) -> Parsed<()> {
        let (first, second) = (self.peek(), self.ahead(1));
        let pair = first.span.to(second.span);
        let (span, cause) = match (first.text, if first.span.end == second.span.start { second.text } else { "" }) {
            ("<", "->") | ("<=", ">") => (pair, "there is no `<->`; write `(F implies G) and (G implies F)`"),
            ("<", ">") => (pair, "`<>` is written `!=`"),
            ("==", "=") => (pair, "`===` is written `==`"),
            ("==", ">") if mode == Mode::Formula => (pair, "`==>` is written `implies`"),
            ("->", _) if mode == Mode::Formula => (first.span, "`->` is written `implies` in a formula"),
            ("=>", _) if mode == Mode::Formula => (first.span, "`=>` is written `implies`"),
            ("=", _) => (first.span, "`=` is written `==` in a comparison"),
            ("|=>", _) => (first.span, "the pattern before `|=>` needs braces: `{ a(); b() } |=> F`"),
            _ => return Ok(()),
        };
        self.fail(Diagnostic::new(span, cause))
    }

    /// An expression that reaches from `start` to the last token taken.
    pub(super) fn node(&mut self, term: Term, start: Span) -> Parsed<Expression> {
        let height = term.height();
        if height > limits::NESTING {
            self.too_deep()
        } else {
            Ok(Expression { term, span: self.since(start), height })
        }
    }
}

fn join(operator: Infix, bounds: Option<Box<Bounds>>, mut operands: Vec<Expression>) -> Term {
    let mut next = || Box::new(operands.remove(0));
    match operator {
        Infix::Binary(binary) => Term::Binary(binary, next(), next()),
        Infix::Implies => Term::Implies(next(), next()),
        Infix::Chain(binary) => Term::Chain(binary, operands),
        Infix::Temporal(temporal) => Term::Temporal(temporal, bounds, operands),
        Infix::Sequence => Term::Sequence(operands),
    }
}
