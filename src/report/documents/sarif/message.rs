//! The plain text of messages, in which braces are placeholders and `[text](target)` is a link (section 3.11).

use serde_json::{Value, json};

use crate::report::for_terminal;

pub fn message(text: &str) -> Value {
    json!({ "text": escaped(text) })
}

/// Some viewers show the backslash before a bracket, so it is there only where a program's text could make a link.
pub fn escaped(text: &str) -> String {
    if text.contains("](") { in_link(text) } else { without_placeholders(text) }
}

/// To the location of the result that has this `id`.
pub fn link(text: &str, id: usize) -> String {
    format!("[{}]({id})", in_link(text))
}

fn in_link(text: &str) -> String {
    without_placeholders(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}

fn without_placeholders(text: &str) -> String {
    for_terminal(text).replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_neither_a_placeholder_nor_a_link() {
        assert_eq!(escaped("`forks[1]` in {0}"), "`forks[1]` in {{0}}");
        assert_eq!(escaped(r"[a\](https://b)"), r"\[a\\\](https://b)");
        assert_eq!(link("`forks[1]` }", 2), r"[`forks\[1\]` }}](2)");
    }
}
