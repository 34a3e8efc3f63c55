//! Equality, order and arithmetic.

use language::formula::{Arithmetic, Comparison};
use language::value::Literal::{self, Float, Integer, Text};

/// The value of each variable of a property, if it has one.
pub type Values = Vec<Option<Literal>>;

/// The one spelling of a value, so that `==` compares numbers by value.
pub fn canonical(value: &Literal) -> Literal {
    match *value {
        Float(number) if number.fract() == 0.0 && number.abs() < 1e30 => Integer(number as i128),
        _ => value.clone(),
    }
}

/// A value that no trace or spec has. Another name gives another.
pub fn fresh(name: impl std::fmt::Display) -> Literal {
    Text(format!("\0{name}"))
}

/// Each once, in the order of first appearance.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// Every way to take one item of each list.
pub fn product<T: Clone>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    let Some((last, others)) = lists.split_last() else { return vec![Vec::new()] };
    product(others)
        .iter()
        .flat_map(|start| last.iter().map(|item| [start, std::slice::from_ref(item)].concat()))
        .collect()
}

fn number(value: &Literal) -> Option<f64> {
    match *value {
        Integer(whole) => Some(whole as f64),
        Float(number) => Some(number),
        _ => None,
    }
}

pub fn compare(comparison: Comparison, left: Option<&Literal>, right: Option<&Literal>) -> bool {
    let (Some(left), Some(right)) = (left, right) else { return false };
    let order = match (left, right) {
        (Integer(left), Integer(right)) => Some(left.cmp(right)),
        _ => number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right)),
    };
    match comparison {
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::Less => order.is_some_and(|order| order.is_lt()),
        Comparison::LessOrEqual => order.is_some_and(|order| order.is_le()),
    }
}

pub fn compute(operation: Arithmetic, left: &Literal, right: &Literal) -> Option<Literal> {
    use Arithmetic::*;
    if matches!(operation, Divide | Remainder) && *right == Integer(0) {
        return None;
    }
    if let (&Integer(left), &Integer(right)) = (left, right)
        && (operation != Divide || left % right == 0)
    {
        return Some(Integer(match operation {
            Add | AddDecimals => left + right,
            Subtract | SubtractDecimals => left - right,
            Multiply => left * right,
            Divide => left / right,
            Remainder => left % right,
            BitAnd => left & right,
            BitOr => left | right,
            BitXor => left ^ right,
            ShiftLeft => left << right,
            ShiftRight => left >> right,
        }));
    }
    let (left, right) = (number(left)?, number(right)?);
    Some(canonical(&Float(match operation {
        AddDecimals => ((left + right) * 1e9).round() / 1e9,
        SubtractDecimals => ((left - right) * 1e9).round() / 1e9,
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        Divide => left / right,
        Remainder => left % right,
        BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => return None,
    })))
}
