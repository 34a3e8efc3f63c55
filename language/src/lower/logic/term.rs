//! Values. Arithmetic on constants is done here.

use super::aggregate::Written;
use super::constant::{self, Constant};
use super::kinds::Kinds;
use super::recursion::Passage;
use super::scope::{Meaning, Node, Place, Scope};
use super::variables::Read;
use super::{Context, Expander, Lowered, every};
use crate::aggregate::Statistic;
use crate::formula::{Arithmetic, Term};
use crate::syntax::{self, Binary, Expression, Name, Unary};
use crate::value::Literal;
use crate::variables::bits;

pub(super) struct Operand {
    pub term: Term,
    pub kinds: Kinds,
    /// Exactly, if it is a constant duration.
    nanoseconds: Option<i128>,
    pub place: Place,
}

impl Operand {
    fn computed(term: Term, kinds: Kinds, place: Place) -> Self {
        Self { term, kinds, nanoseconds: None, place }
    }

    pub fn known(Constant { literal, nanoseconds }: Constant, place: Place) -> Self {
        Self { kinds: Kinds::of(&literal), term: Term::Literal(literal), nanoseconds, place }
    }

    fn constant(&self) -> Option<Constant> {
        let Term::Literal(literal) = &self.term else { return None };
        Some(Constant { literal: literal.clone(), nanoseconds: self.nanoseconds })
    }
}

impl<'a> Expander<'_, 'a> {
    /// `rule` says why it must be one.
    pub(super) fn constant(&mut self, node: Node<'a>, rule: &'static str) -> Lowered<Constant> {
        let place = node.place;
        let operand = self.within(Context::Constant(rule), |this| this.operand_of(node, true))?;
        match operand.constant() {
            Some(constant) if constant.fits_in_a_word() => Ok(constant),
            Some(_) => self.fail(place.error("the result does not fit in 64 bits")),
            None => self.fail(place.error("this is no constant").help(rule)),
        }
    }

    /// The same from its text, with the place at which to refuse its value.
    pub(super) fn placed_constant(
        &mut self,
        written: &'a Expression,
        scope: &Scope<'a>,
        rule: &'static str,
    ) -> Lowered<(Constant, Place)> {
        let node = self.resolve(written, scope)?;
        let place = node.place;
        Ok((self.constant(node, rule)?, place))
    }

    pub(super) fn operand(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Operand> {
        let node = self.resolve(written, scope)?;
        self.operand_of(node, true)
    }

    /// `is_computed` says what is done with it, if it is a variable.
    pub(super) fn operand_of(&mut self, node: Node<'a>, is_computed: bool) -> Lowered<Operand> {
        use syntax::Term::{Any, Binary as Infix, Chain, Count, Repeat, Rest, Sequence, Unary as Prefix};
        let (scope, place) = (&node.scope, node.place);
        match node.meaning {
            Meaning::Constant(constant) => Ok(Operand::known(constant, place)),
            Meaning::Variable(variable) => {
                if !matches!(self.context, Context::Let | Context::Aggregate) {
                    self.draft.judged |= bits([variable]);
                }
                self.read(Read { variable, place, is_computed })
            }
            Meaning::Unknown(name) => {
                let variable = self.free_variable(name, scope)?;
                self.read(Read { variable, place, is_computed })
            }
            Meaning::Function(index, arguments) => self.function(index, arguments, scope, place),
            Meaning::Other(Prefix(operator, inner)) if *operator != Unary::Not => {
                self.negation(*operator, inner, &node)
            }
            Meaning::Other(Infix(operator, left, right)) if !operator.is_comparison() => {
                self.operations(*operator, &[left, right], &node)
            }
            Meaning::Other(Chain(operator @ (Binary::BitOr | Binary::BitAnd), operands)) => {
                self.operations(*operator, &operands.iter().collect::<Vec<_>>(), &node)
            }
            Meaning::Operator("count", events) => {
                self.aggregate(&Written { statistic: Statistic::Count, window: None, sample: None, events }, &node)
            }
            Meaning::Other(syntax::Term::Aggregate(aggregate)) => {
                let syntax::Aggregate { statistic, window, sample, events } = &**aggregate;
                let (statistic, window, sample) = (*statistic, window.as_deref(), sample.as_ref());
                self.aggregate(&Written { statistic, window, sample, events }, &node)
            }
            Meaning::Other(Count(..)) if self.context == Context::Let => {
                self.fail(place.error("a `let` cannot count values").help(syntax::Aggregate::COUNTS_EVENTS))
            }
            Meaning::Other(Count(variable, body)) => self.count(variable, body, &node),
            Meaning::Other(Any | Rest) => {
                self.refuse(place, "this stands for an argument of an event, and has no value")
            }
            Meaning::Event(..) | Meaning::Other(Sequence(_) | Repeat(..)) => {
                self.refuse(place, "expected a value, found an event pattern")
            }
            _ => self.truth(node),
        }
    }

    pub(super) fn read(&mut self, read: Read) -> Lowered<Operand> {
        if let Context::Constant(rule) = self.context {
            let message = format!("`{}` is no constant", self.facts(read.variable).variable.name);
            return self.fail(read.place.error(message).help(rule));
        }
        self.draft.reads.push(read);
        Ok(Operand::computed(Term::Variable(read.variable), self.kinds(read.variable), read.place))
    }

    fn function(
        &mut self,
        index: usize,
        written: &'a [Expression],
        scope: &Scope<'a>,
        place: Place,
    ) -> Lowered<Operand> {
        let arguments = self.below(1, |this| every(written.iter().map(|argument| this.operand(argument, scope))))?;
        let arguments = every(arguments.into_iter().map(|argument| self.inner_term(argument)))?;
        Ok(Operand::computed(Term::Call(index, arguments), Kinds::ALL, place))
    }

    fn count(&mut self, variable: &'a Name, body: &'a Expression, node: &Node<'a>) -> Lowered<Operand> {
        self.require_formula(node.place, "`count`")?;
        let (variables, body) =
            self.through(Passage::COUNT, |this| this.bind(std::slice::from_ref(variable), body, &node.scope))?;
        Ok(Operand::computed(Term::Count(variables[0], Box::new(body)), Kinds::NUMBER, node.place))
    }

    fn truth(&mut self, node: Node<'a>) -> Lowered<Operand> {
        let place = node.place;
        if matches!(self.context, Context::Formula | Context::Guard) {
            return self.refuse(place, "expected a value, found a condition");
        }
        let condition = self.below(1, |this| this.formula_of(node))?;
        Ok(match constant::truth(&condition) {
            Some(truth) => Operand::known(Literal::Bool(truth).into(), place),
            None => Operand::computed(Term::Truth(Box::new(condition)), Kinds::BOOL, place),
        })
    }

    fn negation(&mut self, operator: Unary, written: &'a Expression, node: &Node<'a>) -> Lowered<Operand> {
        let number = |number| Operand::known(Literal::Integer(number).into(), node.place);
        let inner = self.below(1, |this| this.operand(written, &node.scope))?;
        match (operator, self.context) {
            (Unary::Negate, _) => self.arithmetic(Arithmetic::Subtract, number(0), inner, node.place),
            (Unary::Complement, _) => self.arithmetic(Arithmetic::BitXor, inner, number(-1), node.place),
            (_, Context::Constant(_)) => self.refuse(node.place, "a constant cannot read memory"),
            _ => self.refuse(node.place, "only a pointcut can read memory"),
        }
    }

    fn operations(&mut self, operator: Binary, written: &[&'a Expression], node: &Node<'a>) -> Lowered<Operand> {
        let lower = |this: &mut Self| every(written.iter().map(|operand| this.operand(operand, &node.scope)));
        let mut operands = self.below(written.len() - 1, lower)?;
        let first = operands.remove(0);
        operands
            .into_iter()
            .try_fold(first, |left, right| self.arithmetic(arithmetic(operator), left, right, node.place))
    }

    fn arithmetic(&mut self, operator: Arithmetic, left: Operand, right: Operand, place: Place) -> Lowered<Operand> {
        self.require_numbers([&left, &right], "computed with")?;
        let constants = [left.constant(), right.constant()];
        let fault = |side: usize| constant::fault(operator, &constants[side].as_ref()?.literal, side == 1);
        let folded = match (fault(0).or_else(|| fault(1)), &constants) {
            (Some(fault), _) => Err(fault),
            (None, [Some(left), Some(right)]) => Constant::fold(operator, left, right),
            _ => {
                let operator = match operator {
                    Arithmetic::Add if self.trial.has_times => Arithmetic::AddDecimals,
                    Arithmetic::Subtract if self.trial.has_times => Arithmetic::SubtractDecimals,
                    other => other,
                };
                let term =
                    Term::Arithmetic(operator, Box::new(self.inner_term(left)?), Box::new(self.inner_term(right)?));
                return Ok(Operand::computed(term, Kinds::NUMBER, place));
            }
        };
        folded.map(|constant| Operand::known(constant, place)).or_else(|cause| self.refuse(place, cause))
    }
}

fn arithmetic(operator: Binary) -> Arithmetic {
    match operator {
        Binary::Add => Arithmetic::Add,
        Binary::Subtract => Arithmetic::Subtract,
        Binary::Multiply => Arithmetic::Multiply,
        Binary::Divide => Arithmetic::Divide,
        Binary::Remainder => Arithmetic::Remainder,
        Binary::BitAnd => Arithmetic::BitAnd,
        Binary::BitOr => Arithmetic::BitOr,
        Binary::BitXor => Arithmetic::BitXor,
        Binary::ShiftLeft => Arithmetic::ShiftLeft,
        Binary::ShiftRight => Arithmetic::ShiftRight,
        _ => unreachable!("{operator:?} gives a condition"),
    }
}
