//! Keeps a program's text from steering a terminal.

use std::fmt::Write;

/// Control characters, and those that break or reorder a line.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text as one line that shows what it holds. Tabs stay.
pub fn for_terminal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) && character != '\t' {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Compact JSON with the same value. A serialiser need escape only the controls below the space.
pub fn in_json(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut escaped = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if is_active(character) {
            _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "é\t\x1b[2J\n\x7f\u{9b}\u{202e}";

    #[test]
    fn a_terminal_gets_no_controls() {
        assert_eq!(for_terminal(HOSTILE), "é\t\\u{1b}[2J\\n\\u{7f}\\u{9b}\\u{202e}");
    }

    #[test]
    fn json_keeps_its_value() {
        let json = in_json(serde_json::to_string(HOSTILE).unwrap());
        assert_eq!(json, r#""é\t\u001b[2J\n\u007f\u009b\u202e""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }
}
