//! A program's text, which shows what it holds and is never markup.

use maud::{Markup, Render, html};
use serde_json::Value;

use crate::report::for_terminal;

/// A page has no more characters of one text. JSON has them all.
const LONGEST: usize = 4096;

/// Characters that control or reorder a line are written as escapes.
pub struct Text<T>(pub T);

/// A clause, with names in backticks.
pub struct Prose<'a>(pub &'a str);

/// A value of a JSON record.
pub struct Datum<'a>(pub &'a Value);

impl<T: AsRef<str>> Render for Text<T> {
    fn render_to(&self, page: &mut String) {
        let text = self.0.as_ref();
        let end = text.char_indices().nth(LONGEST).map(|(end, _)| end);
        for_terminal(&text[..end.unwrap_or(text.len())]).render_to(page);
        page.extend(end.map(|_| '…'));
    }
}

impl Render for Prose<'_> {
    fn render(&self) -> Markup {
        let parts = Vec::from_iter(self.0.split('`'));
        html! {
            @if parts.len() % 2 == 0 || self.0.len() > LONGEST {
                (Text(self.0))
            } @else {
                @for (index, part) in parts.iter().enumerate() {
                    @if index % 2 == 0 { (Text(part)) } @else { code { (Text(part)) } }
                }
            }
        }
    }
}

impl Render for Datum<'_> {
    fn render(&self) -> Markup {
        html! {
            @match self.0 {
                Value::Null => span.quiet { "none" },
                Value::String(text) => bdi { (Text(text)) },
                Value::Array(items) if items.iter().any(Value::is_object) => {
                    ul.plain { @for item in items { li { (Datum(item)) } } }
                }
                Value::Array(items) => {
                    @for (index, item) in items.iter().enumerate() { @if index > 0 { ", " } (Datum(item)) }
                }
                Value::Object(fields) => (pairs(fields)),
                other => (other),
            }
        }
    }
}

/// Such as `fd = 3, path = /etc`.
pub fn pairs(fields: &serde_json::Map<String, Value>) -> Markup {
    html! {
        @for (index, (name, value)) in fields.iter().enumerate() {
            @if index > 0 { ", " }
            span.quiet { (Text(name)) " = " }
            @if value.is_object() { "(" (Datum(value)) ")" } @else { (Datum(value)) }
        }
    }
}

/// A name from JSON, such as `presumably_true`.
pub fn words(name: &str) -> Text<String> {
    Text(name.replace('_', " "))
}
