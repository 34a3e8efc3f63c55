//! The values of events, for people and for scripts.

use std::fmt::Write;

use language::value::{Literal, Type};
use monitor_core::Binding;
use serde_json::{Map, Number, Value};

/// A line of a report shows at most this many characters of one value. JSON has them all.
const LONGEST_VALUE: usize = 120;

pub fn literal(value: monitor_core::Value<'_>) -> Literal {
    use monitor_core::Value;
    match value {
        Value::Null => Literal::Null,
        Value::Bool(truth) => Literal::Bool(truth),
        Value::Signed(number) => Literal::Integer(number.into()),
        Value::Unsigned(number) => Literal::Integer(number.into()),
        Value::Float(number) => Literal::Float(number),
        Value::Text(text) => Literal::Text(text.into()),
    }
}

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

/// Such as `fd = 3, path = /etc`.
pub fn list_values(bindings: &[Binding]) -> String {
    let mut text = String::new();
    for binding in bindings {
        text.extend([if text.is_empty() { "" } else { ", " }, &binding.name, " = "]);
        show(&binding.value, binding.ty, &mut text);
    }
    text
}

/// The same for scripts.
pub fn object(bindings: &[Binding]) -> Map<String, Value> {
    bindings.iter().map(|binding| (binding.name.clone(), for_scripts(binding.value.clone(), binding.ty))).collect()
}
