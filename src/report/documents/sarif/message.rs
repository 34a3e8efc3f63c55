//! The plain text of messages, in which braces are placeholders and `[text](target)` is a link (section 3.11).

use serde_json::{Value, json};

use crate::report::for_terminal;

pub fn message(text: &str) -> Value {
    json!({ "text": escaped(text) })
}

/// Some viewers show the backslash before a bracket, so it is there only where a program's text could make a link, or
/// has a backslash that others would take for an escape.
pub fn escaped(text: &str) -> String {
    let plain = without_placeholders(text);
    if ["](", r"\\", r"\[", r"\]"].iter().any(|it| plain.contains(it)) { in_link(text) } else { plain }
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
        assert_eq!([r"a\b", r"a\\b", r"a\[1]"].map(escaped), [r"a\b", r"a\\\\b", r"a\\\[1\]"]);
        assert_eq!(link("`forks[1]` }", 2), r"[`forks\[1\]` }}](2)");
    }
}
