//! DejaVu's logic by its definition: every formula is worked out afresh from the whole log.

use std::cell::RefCell;
use std::collections::HashMap;

use language::value::Literal;

use crate::trace::{Entry, SECOND};

/// Logs have the values from 1 to this. The one after it stands for all that are never seen.
pub const VALUES: i128 = 3;

/// With each macro replaced by its body.
pub struct Prop {
    pub formula: Formula,
    pub rules: Vec<(Vec<String>, Formula)>,
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    Variable(String),
    Constant(i128),
}

#[derive(Clone, Copy)]
pub enum Bound {
    None,
    AtMost(i64),
    Over(i64),
}

#[derive(Clone)]
pub enum Formula {
    Constant(bool),
    Event(&'static str, Vec<Operand>),
    Rule(usize, Vec<Operand>),
    Compare(&'static str, [Operand; 2]),
    /// `!`, `@`, `P` or `H`
    Unary(&'static str, Bound, Box<Formula>),
    /// `&`, `|`, `->`, `<->`, `S`, `Z` or `[`
    Binary(&'static str, Bound, Box<[Formula; 2]>),
    Quantified(&'static str, String, Box<Formula>),
}

/// A variable, its value, and the formula that it is bound in.
type Binding<'a> = (&'a str, i128, &'a Formula);

/// A formula, a position, and the values of the variables.
type Question = (usize, usize, Vec<i128>);

struct Evaluator<'a> {
    prop: &'a Prop,
    log: &'a [Entry],
    /// By rule, position and arguments.
    known: RefCell<HashMap<Question, bool>>,
}

/// The events, from 1, at which the formula is false.
pub fn violations(prop: &Prop, log: &[Entry]) -> Vec<u64> {
    let evaluator = Evaluator { prop, log, known: RefCell::default() };
    (0..log.len()).filter(|&now| !evaluator.holds(&prop.formula, now, &[])).map(|now| now as u64 + 1).collect()
}

fn binding<'a>(name: &str, bound: &[Binding<'a>]) -> Binding<'a> {
    *bound.iter().rfind(|(own, ..)| *own == name).expect("no variable is free")
}

fn value(operand: &Operand, bound: &[Binding]) -> i128 {
    match operand {
        Operand::Constant(value) => *value,
        Operand::Variable(name) => binding(name, bound).1,
    }
}

impl<'a> Evaluator<'a> {
    fn holds(&self, formula: &'a Formula, now: usize, bound: &[Binding<'a>]) -> bool {
        let at = |formula, position| self.holds(formula, position, bound);
        let within = |limit: Bound| {
            (0..=now).filter(move |&then| {
                let age = (self.log[now].time.unwrap_or(0) - self.log[then].time.unwrap_or(0)) / SECOND;
                match limit {
                    Bound::None => true,
                    Bound::AtMost(most) => age <= most,
                    Bound::Over(least) => age > least,
                }
            })
        };
        match formula {
            Formula::Constant(truth) => *truth,
            Formula::Event(name, operands) => {
                let values = operands.iter().map(|operand| Literal::Integer(value(operand, bound)));
                self.log[now].name == *name && values.eq(self.log[now].arguments.iter().cloned())
            }
            Formula::Rule(index, operands) => {
                self.rule(*index, now, operands.iter().map(|operand| value(operand, bound)).collect())
            }
            Formula::Compare(operator, sides) => {
                let order = value(&sides[0], bound).cmp(&value(&sides[1], bound));
                let is_seen = |side: &Operand| match side {
                    Operand::Constant(_) => true,
                    Operand::Variable(name) => self.is_seen(binding(name, bound), now),
                };
                let sign = [(order.is_lt(), '<'), (order.is_gt(), '>')].into_iter().find(|(is_so, _)| *is_so);
                operator.contains(sign.map_or('=', |(_, sign)| sign)) && sides.iter().all(is_seen)
            }
            Formula::Unary("!", _, inner) => !at(inner, now),
            Formula::Unary("@", _, inner) => now > 0 && at(inner, now - 1),
            Formula::Unary("P", limit, inner) => within(*limit).any(|then| at(inner, then)),
            Formula::Unary(_, limit, inner) => within(*limit).all(|then| at(inner, then)),
            Formula::Binary(operator, limit, sides) => {
                let [left, right] = &**sides;
                let since = |then: usize| at(right, then) && (then + 1..=now).all(|later| at(left, later));
                match *operator {
                    "&" => at(left, now) && at(right, now),
                    "|" => at(left, now) || at(right, now),
                    "->" => !at(left, now) || at(right, now),
                    "<->" => at(left, now) == at(right, now),
                    "S" => within(*limit).any(since),
                    "Z" => within(*limit).any(|then| then < now && since(then)),
                    _ => (0..=now).any(|then| at(left, then) && (then + 1..=now).all(|later| !at(right, later))),
                }
            }
            Formula::Quantified(quantifier, name, body) => {
                let bindings = (1..=VALUES + 1).map(|value| (name.as_str(), value, &**body));
                let mut truths = bindings
                    .filter(|&binding| quantifier.starts_with(char::is_uppercase) || self.is_seen(binding, now))
                    .map(|binding| self.holds(body, now, &[bound, &[binding]].concat()));
                if quantifier.ends_with("orall") { truths.all(|truth| truth) } else { truths.any(|truth| truth) }
            }
        }
    }

    fn rule(&self, index: usize, now: usize, values: Vec<i128>) -> bool {
        let ((parameters, body), key) = (&self.prop.rules[index], (index, now, values));
        if let Some(&truth) = self.known.borrow().get(&key) {
            return truth;
        }
        let bound = Vec::from_iter(parameters.iter().zip(&key.2).map(|(name, &value)| (name.as_str(), value, body)));
        let truth = self.holds(body, now, &bound);
        self.known.borrow_mut().insert(key, truth);
        truth
    }

    fn is_seen(&self, (name, value, scope): Binding<'a>, now: usize) -> bool {
        self.log[..=now].iter().any(|entry| self.gives(scope, (name, value), entry, &mut Vec::new()))
    }

    /// Whether some pattern in a formula, or in a rule that it passes the variable to, matches with that value.
    fn gives(&self, formula: &Formula, wanted: (&str, i128), entry: &Entry, tried: &mut Vec<(usize, usize)>) -> bool {
        let variable = Operand::Variable(wanted.0.into());
        match formula {
            Formula::Constant(_) | Formula::Compare(..) => false,
            Formula::Event(name, operands) => {
                let pairs = || operands.iter().zip(&entry.arguments);
                let fits = |(operand, argument): (&Operand, &Literal)| match operand {
                    Operand::Constant(value) => *argument == Literal::Integer(*value),
                    _ if *operand == variable => *argument == Literal::Integer(wanted.1),
                    _ => pairs().all(|(other, its)| other != operand || its == argument),
                };
                entry.name == *name && operands.contains(&variable) && pairs().all(fits)
            }
            Formula::Rule(index, operands) => (0..operands.len()).any(|place| {
                let (parameters, body) = &self.prop.rules[*index];
                operands[place] == variable && !tried.contains(&(*index, place)) && {
                    tried.push((*index, place));
                    self.gives(body, (&parameters[place], wanted.1), entry, tried)
                }
            }),
            Formula::Unary(.., inner) | Formula::Quantified(.., inner) => self.gives(inner, wanted, entry, tried),
            Formula::Binary(.., sides) => sides.iter().any(|side| self.gives(side, wanted, entry, tried)),
        }
    }
}
