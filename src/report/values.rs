//! The values of events, for people and for scripts.

use std::fmt::Write;

use language::value::{Literal, Type};
use serde_json::{Number, Value};

/// A line of a report shows at most this many characters of one value. JSON has them all.
const LONGEST_VALUE: usize = 120;

/// Text has quotes only where it could be mistaken without them.
pub fn show(value: &Literal, ty: Option<Type>, line: &mut String) {
    let Literal::Text(text) = value else { return line.push_str(&value.shown(ty)) };
    let is_word = text.starts_with(|first: char| first.is_alphabetic() || first == '/')
        && text.chars().all(|character| character.is_alphanumeric() || "_-./:@#".contains(character))
        && !["true", "false", "null"].contains(&text.as_str());
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => _ = write!(line, "{:?}…", &text[..end]),
        None if is_word => line.push_str(text),
        None => _ = write!(line, "{value}"),
    }
}

/// A pointer is a string, and so is a number that JSON lacks.
pub fn for_scripts(value: Literal, ty: Option<Type>) -> Value {
    let number = match value {
        Literal::Null => return Value::Null,
        Literal::Bool(truth) => return truth.into(),
        Literal::Text(text) => return text.into(),
        Literal::Integer(number) => Number::from_i128(number).filter(|_| ty != Some(Type::Pointer)),
        Literal::Float(number) => Number::from_f64(number),
    };
    number.map_or_else(|| value.shown(ty).into(), Value::Number)
}
