//! Splits a line of JSON into its members. Nothing is copied but strings that have escapes.

use bumpalo::Bump;
use jiter::{Jiter, JiterError, JiterErrorType, Peek};

use super::SHAPE;
use crate::trace::{Fault, ROOM};

/// One line. Its values wait as text, since their types are known only once the event is.
pub struct Object<'t> {
    /// Without `args`, if that is an array or an object.
    pub members: Vec<Member<'t>>,
    /// The elements of an array have empty keys.
    pub args: Vec<Member<'t>>,
    /// [`Peek::Array`] or [`Peek::Object`], if there are `args`.
    pub shape: Option<Peek>,
}

pub struct Member<'t> {
    key: &'t str,
    pub kind: Peek,
    /// What a string holds. Any other value is as it is written.
    pub text: &'t str,
}

struct Line<'t> {
    text: &'t str,
    arena: &'t Bump,
}

impl<'t> Object<'t> {
    pub fn new() -> Self {
        Self { members: Vec::with_capacity(ROOM), args: Vec::with_capacity(ROOM), shape: None }
    }

    pub fn parse(&mut self, text: &'t str, arena: &'t Bump) -> Result<(), Fault> {
        self.members.clear();
        self.args.clear();
        self.shape = None;
        self.fill(&Line { text, arena }).map_err(|error| {
            let column = 1 + text.char_indices().take_while(|&(offset, _)| offset < error.index).count();
            let reason = match error.error_type {
                JiterErrorType::JsonError(reason) => reason.to_string(),
                JiterErrorType::WrongType { .. } => "expected `{`".into(),
            };
            Fault::new(format!("the line is not a JSON object: {reason}, at column {column}"), SHAPE)
        })
    }

    fn fill(&mut self, line: &Line<'t>) -> Result<(), JiterError> {
        let mut parser = Jiter::new(line.text.as_bytes());
        let mut next_key = parser.next_object()?.map(|key| line.keep(key));
        while let Some(key) = next_key {
            match (key, parser.peek()?) {
                ("args", kind @ (Peek::Array | Peek::Object)) if self.shape.is_none() => {
                    self.fill_args(kind, &mut parser, line)?
                }
                (_, kind) => self.members.push(line.member(key, kind, &mut parser)?),
            }
            next_key = parser.next_key()?.map(|key| line.keep(key));
        }
        parser.finish()
    }

    fn fill_args(&mut self, shape: Peek, parser: &mut Jiter, line: &Line<'t>) -> Result<(), JiterError> {
        self.shape = Some(shape);
        if shape == Peek::Array {
            let mut next_kind = parser.known_array()?;
            while let Some(kind) = next_kind {
                self.args.push(line.member("", kind, parser)?);
                next_kind = parser.array_step()?;
            }
        } else {
            let mut next_key = parser.known_object()?.map(|key| line.keep(key));
            while let Some(key) = next_key {
                self.args.push(line.member(key, parser.peek()?, parser)?);
                next_key = parser.next_key()?.map(|key| line.keep(key));
            }
        }
        Ok(())
    }
}

impl<'t> Line<'t> {
    #[inline(always)]
    fn member(&self, key: &'t str, kind: Peek, parser: &mut Jiter) -> Result<Member<'t>, JiterError> {
        let start = parser.current_index();
        let text = if kind == Peek::String {
            self.keep(parser.known_str()?)
        } else {
            parser.known_skip(kind)?;
            &self.text[start..parser.current_index()]
        };
        Ok(Member { key, kind, text })
    }

    /// The parser lends a string only until its next step. It is a part of the line, unless it had escapes.
    #[inline(always)]
    fn keep(&self, string: &str) -> &'t str {
        let start = string.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        self.text.get(start..start.wrapping_add(string.len())).unwrap_or_else(|| self.arena.alloc_str(string))
    }
}

#[inline(always)]
pub fn find<'m, 't>(members: &'m [Member<'t>], key: &str) -> Result<Option<&'m Member<'t>>, Fault> {
    let mut found = members.iter().filter(|member| member.key == key);
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        _ => Err(repeated(key)),
    }
}

#[cold]
pub fn repeated(key: &str) -> Fault {
    Fault::new(format!("the key `{key}` is there twice"), "remove or rename one of them")
}
