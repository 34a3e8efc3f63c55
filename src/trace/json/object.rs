//! Splits a line of JSON into its members. Nothing is copied but strings that have escapes.

use std::fmt;

use bumpalo::Bump;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::SHAPE;
use crate::trace::Fault;
use crate::trace::error::excerpt;

/// A key, and its value as it is written. The elements of an array have empty keys.
type Member<'t> = (&'t str, &'t str);

/// One line. Its values wait as text, since their types are known only once the event is.
pub struct Object<'t> {
    arena: &'t Bump,
    /// All but `args`.
    pub members: Vec<Member<'t>>,
    pub args: Vec<Member<'t>>,
    pub shape: Shape,
}

/// What `args` is.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Absent,
    Array,
    Object,
}

impl<'t> Object<'t> {
    pub fn new(arena: &'t Bump) -> Self {
        Self { arena, members: Vec::new(), args: Vec::new(), shape: Shape::Absent }
    }

    pub fn parse(&mut self, line: &'t str) -> Result<(), Fault> {
        self.members.clear();
        self.args.clear();
        self.shape = Shape::Absent;
        let mut parser = serde_json::Deserializer::from_str(line);
        parser.deserialize_map(&mut *self).and_then(|()| parser.end()).map_err(|error| {
            let cause = format!("the line is not a JSON record at column {}: {}", error.column(), reason(&error));
            Fault::new(cause, SHAPE)
        })
    }

    /// What a string holds. Any other value is as it is written.
    pub fn text(&self, written: &'t str) -> Result<&'t str, Fault> {
        match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inside) if inside.bytes().any(|byte| byte == b'\\') => {
                Text(self.arena).deserialize(&mut serde_json::Deserializer::from_str(written)).map_err(|error| {
                    let cause = format!("the string `{}` is not Unicode: {}", excerpt(inside), reason(&error));
                    Fault::new(cause, r"an escape from \ud800 to \udfff must be half of a pair")
                })
            }
            inside => Ok(inside.unwrap_or(written)),
        }
    }
}

#[inline]
pub fn find<'t>(members: &[Member<'t>], key: &str) -> Result<Option<&'t str>, Fault> {
    let mut values = members.iter().filter(|(its, _)| *its == key).map(|&(_, written)| written);
    match (values.next(), values.next()) {
        (first, None) => Ok(first),
        _ => Err(Fault::new(format!("the key `{key}` is there twice"), "remove or rename one of them")),
    }
}

/// The message without its position, which counts lines from this one.
fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason);
    // It may quote the trace before it says what was expected.
    reason
        .rsplit_once(", expected ")
        .map_or(reason.into(), |(seen, wanted)| format!("{}, expected {wanted}", excerpt(seen)))
}

impl<'t> Visitor<'t> for &mut Object<'t> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Text(self.arena))? {
            match key {
                "args" if self.shape != Shape::Absent => return Err(de::Error::duplicate_field("args")),
                "args" => self.shape = map.next_value_seed(Args(self))?,
                _ => self.members.push((key, map.next_value::<&RawValue>()?.get())),
            }
        }
        Ok(())
    }
}

/// Reads the value of `args`.
struct Args<'o, 't>(&'o mut Object<'t>);

impl<'t> DeserializeSeed<'t> for Args<'_, 't> {
    type Value = Shape;

    fn deserialize<D: Deserializer<'t>>(self, parser: D) -> Result<Shape, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for Args<'_, 't> {
    type Value = Shape;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("`args` to be an array or an object")
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Absent)
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut elements: A) -> Result<Shape, A::Error> {
        while let Some(element) = elements.next_element::<&RawValue>()? {
            self.0.args.push(("", element.get()));
        }
        Ok(Shape::Array)
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<Shape, A::Error> {
        while let Some(key) = map.next_key_seed(Text(self.0.arena))? {
            self.0.args.push((key, map.next_value::<&RawValue>()?.get()));
        }
        Ok(Shape::Object)
    }
}

/// Reads a string, and keeps it in the arena if it had escapes.
struct Text<'t>(&'t Bump);

impl<'t> DeserializeSeed<'t> for Text<'t> {
    type Value = &'t str;

    fn deserialize<D: Deserializer<'t>>(self, parser: D) -> Result<&'t str, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'t> Visitor<'t> for Text<'t> {
    type Value = &'t str;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'t str) -> Result<&'t str, E> {
        Ok(text)
    }

    fn visit_str<E>(self, text: &str) -> Result<&'t str, E> {
        Ok(self.0.alloc_str(text))
    }
}
