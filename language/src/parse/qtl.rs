//! The grammar of a `.qtl` file. Each name is marked as quoted, so that none is taken for a keyword of `.rv`.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::limits;
use crate::qtl::{Document, Prop};
use crate::resolve::BUILT_IN_EVENTS;
use crate::source::Span;
use crate::syntax::{Binary, Binder, Bounds, Def, Event, Expression, Name, Temporal, Term, TypedName, Unary};
use crate::value::Literal;

const ITEMS: &[&str] = &["prop", "pred", "preds", "event", "events"];
const RESERVED: &[&str] = &["where", "H", "P", "S", "Forall", "Exists", "forall", "exists", "true", "false"];

/// The name of an event, a macro or a rule, with its parameters and the span of both.
type Head = (Name, Vec<Name>, Span);

impl Parser<'_> {
    pub(super) fn qtl_document(&mut self) -> Document {
        let mut document = Document::default();
        while !self.at_end() && !self.diagnostics.is_full() {
            self.entry_start = self.position;
            if self.qtl_item(&mut document).is_err() {
                while !self.at_qtl_item() {
                    self.advance();
                }
            }
        }
        document
    }

    fn at_qtl_item(&self) -> bool {
        self.at_end() || ITEMS.contains(&self.peek().text)
    }

    fn qtl_item(&mut self, document: &mut Document) -> Parsed<()> {
        if !self.at_qtl_item() {
            return self.expected("`prop`, `pred` or `event`", ITEMS);
        }
        let keyword = self.advance().text;
        if keyword == "prop" {
            document.props.push(self.qtl_prop()?);
        } else if !self.at_qtl_item() {
            let mut heads = self.list(Self::qtl_head)?;
            if keyword == "pred" && heads.len() == 1 && self.eat("=") {
                document.macros.push(self.qtl_def(heads.remove(0))?);
            }
            document.events.extend(heads.into_iter().map(|(name, parameters, signature)| {
                let parameters = parameters.into_iter().map(|name| TypedName { name, ty: None }).collect();
                Event { name, parameters, signature, pointcut: None }
            }));
        }
        Ok(())
    }

    fn qtl_prop(&mut self) -> Parsed<Prop> {
        let name = self.qtl_name("the name of the property")?;
        self.expect(":")?;
        let formula = self.qtl_formula()?;
        let start = formula.span;
        let formula = self.node(Term::Temporal(Temporal::Always, None, vec![formula]), start)?;
        let rule = |this: &mut Self| {
            let head = this.qtl_head()?;
            this.expect(":=")?;
            this.qtl_def(head)
        };
        let rules = if self.eat("where") && !self.at_qtl_item() { self.list(rule)? } else { Vec::new() };
        if !self.at_qtl_item() {
            return self.expected("an operator or the next definition", &["where", "prop", "pred"]);
        }
        Ok(Prop { name, formula, rules })
    }

    fn qtl_head(&mut self) -> Parsed<Head> {
        let name = self.qtl_predicate("a name")?;
        let parameters = self.qtl_arguments(|this| this.qtl_name("a parameter"))?;
        let signature = self.since(name.span);
        Ok((name, parameters, signature))
    }

    fn qtl_def(&mut self, (name, parameters, signature): Head) -> Parsed<Def> {
        Ok(Def { name, parameters, signature, body: self.qtl_formula()? })
    }

    fn qtl_arguments<T>(&mut self, element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let start = self.peek().span;
        let all = if self.at("(") { self.parenthesised(element)? } else { Vec::new() };
        if all.len() > limits::PARAMETERS {
            let message = format!("there may be at most {} arguments", limits::PARAMETERS);
            return self.fail(Diagnostic::new(self.since(start), message));
        }
        Ok(all)
    }

    fn qtl_name(&mut self, wanted: &str) -> Parsed<Name> {
        if RESERVED.iter().chain(ITEMS).any(|word| self.at(word)) {
            return self.expected(wanted, &[]);
        }
        Ok(Name { is_quoted: true, ..self.name(wanted)? })
    }

    /// In a log, `startup` and `shutdown` are events like any other, so they get names of their own.
    fn qtl_predicate(&mut self, wanted: &str) -> Parsed<Name> {
        let mut name = self.qtl_name(wanted)?;
        name.text.extend(BUILT_IN_EVENTS.contains(&name.text.as_str()).then_some('\''));
        Ok(name)
    }

    /// `->` and `<->` group to the left.
    fn qtl_formula(&mut self) -> Parsed<Expression> {
        let disjunction = |this: &mut Self| {
            this.qtl_chain(("|", Binary::Or), |this| this.qtl_chain(("&", Binary::And), Self::qtl_since))
        };
        let (start, mut left) = (self.peek().span, disjunction(self)?);
        while self.at("->") || self.at("<->") {
            let join = if self.advance().text == "->" { Term::Implies } else { Term::Equivalent };
            let right = disjunction(self)?;
            left = self.node(join(left.into(), right.into()), start)?;
        }
        Ok(left)
    }

    fn qtl_chain(
        &mut self,
        (symbol, operator): (&str, Binary),
        operand: impl Fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let (start, mut operands) = (self.peek().span, vec![operand(self)?]);
        while self.eat(symbol) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 { Ok(operands.remove(0)) } else { self.node(Term::Chain(operator, operands), start) }
    }

    fn qtl_since(&mut self) -> Parsed<Expression> {
        let (start, left) = (self.peek().span, self.qtl_leaf()?);
        if !self.at("S") && !self.at("Z") {
            return Ok(left);
        }
        let operator = if self.advance().text == "S" { Temporal::Since } else { Temporal::SinceEarlier };
        let (bounds, right) = (self.qtl_bounds()?, self.qtl_leaf()?);
        if self.at("S") || self.at("Z") {
            let diagnostic = Diagnostic::new(self.peek().span, "`S` and `Z` do not group");
            return self.fail(diagnostic.help("write `(p S q) S r` or `p S (q S r)`"));
        }
        self.node(Term::Temporal(operator, bounds, vec![left, right]), start)
    }

    /// `[<=d]` or `[>d]`, in seconds unless it has a unit.
    fn qtl_bounds(&mut self) -> Parsed<Option<Box<Bounds>>> {
        if !self.at("[") || !matches!(self.ahead(1).text, "<=" | ">" | "<" | ">=" | "=") {
            return Ok(None);
        }
        let start = self.advance().span;
        let is_most = self.eat("<=");
        if !is_most && !self.eat(">") {
            return self.expected("`<=` or `>`", &[]);
        }
        let written = self.peek().text;
        let time = super::number::duration(written).or_else(|_| super::number::duration(&format!("{written}s")));
        let Some(time) = time.ok().map(|time| time.as_nanos() as i64).filter(|&time| time < i64::MAX) else {
            return self
                .expected_with("a time", "a time is a whole number from 0 to 9223372036, or one such as `50ms`");
        };
        self.advance();
        self.expect("]")?;
        let mut bound = |time| self.node(Term::Duration(time), start).map(Rc::new);
        let (from, to) = if is_most { (bound(0)?, Some(bound(time)?)) } else { (bound(time + 1)?, None) };
        Ok(Some(Box::new(Bounds { from, to })))
    }

    fn qtl_leaf(&mut self) -> Parsed<Expression> {
        let start = self.peek().span;
        let term = self.nested(|this| match this.peek().text {
            "(" | "[" | "!" | "@" | "P" | "H" | "true" | "false" | "Forall" | "Exists" | "forall" | "exists" => {
                this.qtl_operation()
            }
            _ => this.qtl_atom(),
        })?;
        self.node(term, start)
    }

    fn qtl_operation(&mut self) -> Parsed<Term> {
        let past = |this: &mut Self, operator| Ok(Term::Temporal(operator, this.qtl_bounds()?, vec![this.qtl_leaf()?]));
        let quantified = |this: &mut Self, binder| {
            let variable = this.qtl_name("a variable")?;
            this.expect(".")?;
            Ok(Term::Quantified(binder, vec![variable], this.qtl_formula()?.into()))
        };
        match self.advance().text {
            "(" => self.qtl_formula().and_then(|inner| self.expect(")").map(|_| inner.term)),
            "[" => {
                let opening = self.qtl_formula()?;
                let comma = self.expect(",")?;
                let closing = self.qtl_formula()?;
                self.expect(")")?;
                let is_open = self.node(Term::Unary(Unary::Not, closing.into()), comma)?;
                Ok(Term::Temporal(Temporal::Since, None, vec![is_open, opening]))
            }
            "!" => Ok(Term::Unary(Unary::Not, self.qtl_leaf()?.into())),
            "@" => Ok(Term::Temporal(Temporal::Previous, None, vec![self.qtl_leaf()?])),
            "P" => past(self, Temporal::Once),
            "H" => past(self, Temporal::Historically),
            "Forall" => quantified(self, Binder::Forall),
            "Exists" => quantified(self, Binder::Exists),
            "forall" => quantified(self, Binder::ForallSeen),
            "exists" => quantified(self, Binder::ExistsSeen),
            truth => Ok(Term::Literal(Literal::Bool(truth == "true"))),
        }
    }

    fn qtl_atom(&mut self) -> Parsed<Term> {
        let operator = match self.ahead(1).text {
            "=" => Binary::Equal,
            "<" => Binary::Less,
            "<=" => Binary::LessOrEqual,
            ">" => Binary::Greater,
            ">=" => Binary::GreaterOrEqual,
            _ => {
                let name = self.qtl_predicate("a formula")?;
                return Ok(Term::Call(name, self.qtl_arguments(|this| this.qtl_value(false))?));
            }
        };
        let left = self.qtl_value(operator != Binary::Equal)?;
        self.advance();
        Ok(Term::Binary(operator, left.into(), self.qtl_value(operator != Binary::Equal)?.into()))
    }

    /// DejaVu compares values as text, so `"7"` is `7`, and `007` is not, unless it is ordered.
    fn qtl_value(&mut self, is_ordered: bool) -> Parsed<Expression> {
        let token = self.peek();
        let text = match &token.kind {
            Kind::Text(text) => text.as_str(),
            Kind::Number if token.text.bytes().skip(1).all(|byte| byte.is_ascii_digit()) => token.text,
            _ => {
                let name = self.qtl_name("a variable, a whole number or a string")?;
                return self.node(Term::Name(name), token.span);
            }
        };
        self.advance();
        let number = text.parse::<i128>().ok().filter(|number| (i64::MIN.into()..=u64::MAX.into()).contains(number));
        let number = number.filter(|number| is_ordered || number.to_string() == text);
        self.node(Term::Literal(number.map_or_else(|| Literal::Text(text.into()), Literal::Integer)), token.span)
    }
}
