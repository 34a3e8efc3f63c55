//! Expressions, by precedence climbing. As in Rust, bit operations bind tighter than comparisons.

use std::num::IntErrorKind;

use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::limits;
use crate::source::Span;
use crate::syntax::{Binary, Expression, Term, Unary};

/// What `|` means outside parentheses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bar {
    IsOperator,
    /// It starts the next alternative of a pointcut.
    EndsExpression,
}

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Loosest,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
}

const TIME_UNITS: &[&str] = &["ns", "us", "ms", "s", "min", "h"];

fn infix(text: &str, bar: Bar) -> Option<(Binary, Precedence)> {
    Some(match text {
        "or" => (Binary::Or, Precedence::Or),
        "and" => (Binary::And, Precedence::And),
        "==" => (Binary::Equal, Precedence::Comparison),
        "!=" => (Binary::NotEqual, Precedence::Comparison),
        "<" => (Binary::Less, Precedence::Comparison),
        "<=" => (Binary::LessOrEqual, Precedence::Comparison),
        ">" => (Binary::Greater, Precedence::Comparison),
        ">=" => (Binary::GreaterOrEqual, Precedence::Comparison),
        "|" if bar == Bar::IsOperator => (Binary::BitOr, Precedence::BitOr),
        "^" => (Binary::BitXor, Precedence::BitXor),
        "&" => (Binary::BitAnd, Precedence::BitAnd),
        "<<" => (Binary::ShiftLeft, Precedence::Shift),
        ">>" => (Binary::ShiftRight, Precedence::Shift),
        "+" => (Binary::Add, Precedence::Sum),
        "-" => (Binary::Subtract, Precedence::Sum),
        "*" => (Binary::Multiply, Precedence::Product),
        "/" => (Binary::Divide, Precedence::Product),
        "%" => (Binary::Remainder, Precedence::Product),
        _ => return None,
    })
}

/// A prefix operator, and the precedence that the operators of its operand must exceed.
fn prefix(text: &str) -> Option<(Unary, Precedence)> {
    Some(match text {
        "not" => (Unary::Not, Precedence::And),
        "-" => (Unary::Negate, Precedence::Product),
        "~" => (Unary::Complement, Precedence::Product),
        "*" => (Unary::Dereference, Precedence::Product),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, bar: Bar) -> Parsed<Expression> {
        self.tighter_than(Precedence::Loosest, bar)
    }

    fn tighter_than(&mut self, floor: Precedence, bar: Bar) -> Parsed<Expression> {
        if self.nesting == limits::NESTING {
            return self.too_deep();
        }
        self.nesting += 1;
        let expression = self.operations(floor, bar);
        self.nesting -= 1;
        expression
    }

    fn operations(&mut self, floor: Precedence, bar: Bar) -> Parsed<Expression> {
        let mut left = self.operand(bar)?;
        let mut compared = false;
        while let Some((operator, precedence)) = infix(self.peek().text, bar).filter(|&(_, own)| own > floor) {
            let symbol = self.advance().span;
            if compared && precedence == Precedence::Comparison {
                return self
                    .fail(Diagnostic::new(symbol, "comparisons cannot be chained").help("join them with `and`"));
            }
            compared = precedence == Precedence::Comparison;
            let right = self.tighter_than(precedence, bar)?;
            let span = left.span.to(right.span);
            left = self.node(Term::Binary(operator, Box::new(left), Box::new(right)), span)?;
        }
        Ok(left)
    }

    fn operand(&mut self, bar: Bar) -> Parsed<Expression> {
        let start = self.peek().span;
        if let Some((operator, floor)) = prefix(self.peek().text) {
            self.advance();
            let operand = self.tighter_than(floor, bar)?;
            let span = start.to(operand.span);
            return self.node(Term::Unary(operator, Box::new(operand)), span);
        }
        let operand = if self.eat("(") {
            let inner = self.expression(Bar::IsOperator)?;
            Expression { span: start.to(self.expect(")")?), ..inner }
        } else {
            let term = self.atom()?;
            self.node(term, start)?
        };
        match self.peek().text {
            "." => self.fail(Diagnostic::unsupported(start.to(self.ahead(1).span), "reading a field")),
            "(" => self.fail(Diagnostic::unsupported(operand.span, "calling a built-in")),
            _ => Ok(operand),
        }
    }

    fn atom(&mut self) -> Parsed<Term> {
        match self.peek().kind {
            Kind::Number => self.number().map(Term::Number),
            Kind::Text(_) => self.fail(Diagnostic::unsupported(self.peek().span, "a string in an expression")),
            _ if self.eat("true") => Ok(Term::Number(1)),
            _ if self.eat("false") => Ok(Term::Number(0)),
            _ => Ok(Term::Name(self.name("a value")?.text)),
        }
    }

    fn number(&mut self) -> Parsed<u64> {
        let token = self.advance();
        let text = token.text.replace('_', "");
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0o", digits)) => (digits, 8),
            Some(("0b", digits)) => (digits, 2),
            _ => (text.as_str(), 10),
        };
        let is_decimal = |text: &str| text.parse::<f64>().is_ok();
        self.fail(match u64::from_str_radix(digits, radix) {
            // C reads `0644` as octal, and Rust as decimal.
            Ok(8..) if text.starts_with('0') && radix == 10 => {
                Diagnostic::new(token.span, "a number with a leading zero is ambiguous")
                    .help("drop the zero, or start an octal number with `0o`")
            }
            Ok(number) => return Ok(number),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => {
                Diagnostic::new(token.span, "this number does not fit in 64 bits")
            }
            Err(_) if is_decimal(&text) => Diagnostic::unsupported(token.span, "a floating-point number"),
            Err(_) if TIME_UNITS.iter().any(|unit| text.strip_suffix(unit).is_some_and(is_decimal)) => {
                Diagnostic::unsupported(token.span, "a duration")
            }
            Err(_) => Diagnostic::new(token.span, format!("`{}` is not a number", token.text)),
        })
    }

    fn node(&mut self, term: Term, span: Span) -> Parsed<Expression> {
        let height = 1 + match &term {
            Term::Number(_) | Term::Name(_) => 0,
            Term::Unary(_, operand) => operand.height,
            Term::Binary(_, left, right) => left.height.max(right.height),
        };
        if height > limits::NESTING { self.too_deep() } else { Ok(Expression { term, span, height }) }
    }

    fn too_deep<T>(&mut self) -> Parsed<T> {
        let message = format!("an expression may have at most {} levels", limits::NESTING);
        self.fail(Diagnostic::new(self.previous().span, message))
    }
}
