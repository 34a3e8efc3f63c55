//! Lock classes, and the `lock order` that ranks them.

use super::{Parsed, Parser};
use crate::hierarchy::ClassPattern;
use crate::source::Span;

const CLASS: &str = "a lock class";

impl Parser<'_> {
    /// From `lock` on.
    pub(super) fn lock_order(&mut self) -> Parsed<Vec<(ClassPattern, Span)>> {
        self.advance();
        self.advance();
        let mut classes = vec![self.class()?];
        while self.eat("<") {
            classes.push(self.class()?);
        }
        if classes.len() == 1 || self.at(">") || self.at(",") {
            let help = "write `lock order first < second`, and put a class with other signs in it between backticks";
            return self.expected_with("`<`", help);
        }
        Ok(classes)
    }

    /// A glob in a string, any name in backticks, or a path such as `bank::accounts[].mutex`.
    pub(super) fn class(&mut self) -> Parsed<(ClassPattern, Span)> {
        if let Some(glob) = self.eat_text() {
            return Ok((ClassPattern { is_glob: glob.text.contains(['*', '?']), text: glob.text }, glob.span));
        } else if self.peek().starts_line && self.at_item() {
            return self.expected(CLASS, &[]);
        }
        let first = self.name(CLASS)?;
        let mut text = first.text;
        loop {
            if self.eat("::") || self.eat(".") {
                text += self.previous().text;
                text += &self.name("a name")?.text;
            } else if !self.eat("[") {
                return Ok((ClassPattern { text, is_glob: false }, self.since(first.span)));
            } else if self.eat("]") {
                text += "[]";
            } else {
                return self
                    .expected_with("`]`", "all elements of an array are of one class, which is written with `[]`");
            }
        }
    }
}
