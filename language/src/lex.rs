//! Text to tokens. There are no keywords here: the parser decides what a word means.

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::source::{SourceId, Span};

/// Each comes before any that it starts with.
const SYMBOLS: &[&str] = &[
    "|=>", "->", "=>", "..", "::", "==", "!=", "<=", ">=", "<<", ">>", "+=", "-=", "*=", "/=", "(", ")", "{", "}", "[",
    "]", ",", ";", ":", ".", "=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~", "?",
];

/// What other languages and printed formulas have, each with its spelling here.
const FOREIGN_SYMBOLS: &[(&str, &str)] = &[
    ("&&", "and"),
    ("||", "or"),
    ("/\\", "and"),
    ("\\/", "or"),
    ("∧", "and"),
    ("∨", "or"),
    ("¬", "not"),
    ("→", "implies"),
    ("⇒", "implies"),
    ("∀", "forall"),
    ("∃", "exists"),
    ("□", "always"),
    ("◇", "eventually"),
    ("◊", "eventually"),
    ("○", "next"),
    ("≠", "!="),
    ("≤", "<="),
    ("≥", ">="),
];

#[derive(Clone, Debug)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    /// A name in backticks, which is never a keyword.
    QuotedName(String),
    /// A string, with its escapes replaced.
    Text(String),
    /// Starts with a digit, and includes any unit.
    Number,
    Symbol,
    Invalid(Reported),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// As it was written.
    pub text: &'a str,
    pub span: Span,
    /// Line breaks mean nothing, but they show where to go on after an error.
    pub starts_line: bool,
}

/// The tokens of a file, of which the last is [`Kind::End`].
pub fn tokens<'a>(source: SourceId, text: &'a str, diagnostics: &mut Diagnostics) -> Vec<Token<'a>> {
    tokens_by(skip_blanks, scan, source, text, diagnostics)
}

/// Gives the length and kind of the token that a text starts with, from its first character.
type Scanner = fn(char, &str) -> (usize, Result<Kind, String>);

/// As [`tokens`], for any language's blanks and tokens.
pub fn tokens_by<'a>(
    skip_blanks: fn(&str) -> &str,
    scan: Scanner,
    source: SourceId,
    text: &'a str,
    diagnostics: &mut Diagnostics,
) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut end = 0;
    loop {
        let rest = skip_blanks(&text[end..]);
        let Some(first) = rest.chars().next() else { break };
        let (length, kind) = scan(first, rest);
        let start = text.len() - rest.len();
        let starts_line = end == 0 || text[end..start].contains(['\r', '\n']);
        end = start + length;
        let span = Span { source, start, end };
        let kind = kind.unwrap_or_else(|cause| Kind::Invalid(diagnostics.report(Diagnostic::new(span, cause))));
        tokens.push(Token { kind, text: &rest[..length], span, starts_line });
    }
    tokens.push(Token { kind: Kind::End, text: "", span: Span { source, start: end, end }, starts_line: true });
    tokens
}

pub fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if !text.starts_with("//") {
            return text;
        }
        text = &text[line_length(text)..];
    }
}

fn line_length(text: &str) -> usize {
    text.find(['\r', '\n']).unwrap_or(text.len())
}

pub fn is_of_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_of_word(character)).unwrap_or(text.len())
}

/// The length of the token that `text` starts with, and its kind or what is wrong with it.
fn scan(first: char, text: &str) -> (usize, Result<Kind, String>) {
    let refuse = |length, cause: &str| (length, Err(cause.to_owned()));
    if let Some((theirs, ours)) = FOREIGN_SYMBOLS.iter().find(|(theirs, _)| text.starts_with(theirs)) {
        return refuse(theirs.len(), &format!("`{theirs}` is written `{ours}`"));
    }
    match first {
        '0'..='9' => (number_length(text), Ok(Kind::Number)),
        '"' | '`' => {
            let (length, content) = quoted(first, text);
            (length, content.map(if first == '"' { Kind::Text } else { Kind::QuotedName }))
        }
        _ if first.is_alphabetic() || first == '_' => (word_length(text), Ok(Kind::Word)),
        _ if first == '#' || text.starts_with("/*") => refuse(line_length(text), "a comment starts with `//`"),
        '\'' | '‘' | '“' => {
            let closed = text.char_indices().skip(1).find(|(_, c)| matches!(c, '\'' | '’' | '”' | '"' | '\r' | '\n'));
            let length =
                closed.map_or(text.len(), |(offset, c)| if c.is_control() { offset } else { offset + c.len_utf8() });
            refuse(length, "a string is written between straight double quotes")
        }
        _ => match SYMBOLS.iter().find(|&symbol| text.starts_with(symbol)) {
            Some(symbol) => (symbol.len(), Ok(Kind::Symbol)),
            None if first == '!' => refuse(1, "`!` is written `not`"),
            None => (first.len_utf8(), Err(format!("unexpected character {first:?}"))),
        },
    }
}

fn number_length(text: &str) -> usize {
    let extended = |length: usize, marks: &[char]| match text[length..].strip_prefix(marks) {
        Some(more) if more.starts_with(|c: char| c.is_ascii_digit()) => length + 1 + word_length(more),
        _ => length,
    };
    let length = extended(word_length(text), &['.']);
    let has_exponent = text[..length].ends_with(['e', 'E']) && !text.starts_with("0x");
    if has_exponent { extended(length, &['+', '-']) } else { length }
}

/// The length and content of the string or quoted name that `text` starts with.
pub fn quoted(quote: char, text: &str) -> (usize, Result<String, String>) {
    let mut content = String::new();
    let mut fault = None;
    let mut characters = text.char_indices().skip(1).take_while(|(_, c)| !matches!(c, '\r' | '\n'));
    while let Some((offset, written)) = characters.next() {
        let meant = match written {
            _ if written == quote => return (offset + 1, fault.map_or(Ok(content), Err)),
            '\\' => escape(&text[offset + 1..])
                .inspect(|&(_, length)| _ = characters.nth(length - 1))
                .map(|(meant, _)| meant),
            _ => Some(written),
        };
        match meant {
            None => fault = Some(r#"the escapes are `\"`, `\\`, `\n`, `\r`, `\t`, `\0` and `\u{…}`"#.to_owned()),
            // Only a string can have one, and only by an escape.
            Some(meant) if meant.is_control() && (quote != '"' || written != '\\') => {
                fault = Some(format!("unexpected character {meant:?} in quotes"));
            }
            Some(meant) => content.push(meant),
        }
    }
    (line_length(text), Err(format!("this {quote} is not closed on its line")))
}

/// The character that `text` stands for after a backslash, and how many of its characters say so.
fn escape(text: &str) -> Option<(char, usize)> {
    if let Some(code) = text.strip_prefix("u{") {
        let digits = code.bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
        code[digits..].strip_prefix('}')?;
        return Some((char::from_u32(u32::from_str_radix(&code[..digits], 16).ok()?)?, digits + "u{}".len()));
    }
    let meant = match text.chars().next()? {
        itself @ ('"' | '`' | '\\') => itself,
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        _ => return None,
    };
    Some((meant, 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn takes_the_longest_token() {
        let text = "{a()?}|=>eventually[0,1.5s] x.y+=0x1f// no\r\n75% f(1,..)->`a b` \"\\\"\"";
        let mut diagnostics = Diagnostics::default();
        let tokens = tokens(Sources::default().add(String::new(), text, false), text, &mut diagnostics);
        let texts: Vec<_> = tokens.iter().map(|token| token.text).collect();
        let expected = r#"{ a ( ) ? } |=> eventually [ 0 , 1.5s ] x . y += 0x1f 75 % f ( 1 , .. ) -> `a b` "\"" "#;
        assert_eq!(texts.join(" "), expected);
        assert!(diagnostics.is_empty());
    }
}
