//! The tokens of a `.qtl` file.

use crate::diagnostic::Diagnostics;
use crate::lex::{self, Kind, Token};
use crate::source::SourceId;

/// Each comes before any that it starts with.
const SYMBOLS: &[&str] =
    &["<->", "->", ":=", "<=", ">=", "<", ">", "=", "(", ")", "[", "]", ",", ":", ".", "!", "@", "&", "|"];

/// What other languages have, each with its spelling here.
const FOREIGN_SYMBOLS: &[(&str, &str)] =
    &[("&&", "&"), ("||", "|"), ("==", "="), ("=>", "->"), ("<=>", "<->"), ("!=", "!(x = y)")];

pub fn tokens<'a>(source: SourceId, text: &'a str, diagnostics: &mut Diagnostics) -> Vec<Token<'a>> {
    lex::tokens_by(skip_blanks, scan, source, text, diagnostics)
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = lex::skip_blanks(text);
        match text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

fn scan(first: char, text: &str) -> (usize, Result<Kind, String>) {
    let is_of_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let end_of_word = |from: usize| text[from..].find(|it| !is_of_word(it)).map_or(text.len(), |end| from + end);
    if let Some((theirs, ours)) = FOREIGN_SYMBOLS.iter().find(|(theirs, _)| text.starts_with(theirs)) {
        return (theirs.len(), Err(format!("`{theirs}` is written `{ours}` in a `.qtl` file")));
    }
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (end_of_word(1), Ok(Kind::Number)),
        [b'/', b'*', ..] => (text.len(), Err("this comment is never closed".into())),
        [b'"', ..] => {
            let (length, content) = lex::quoted(first, text);
            (length, content.map(Kind::Text))
        }
        _ if is_of_word(first) => (end_of_word(0), Ok(Kind::Word)),
        _ => match SYMBOLS.iter().find(|&symbol| text.starts_with(symbol)) {
            Some(symbol) => (symbol.len(), Ok(Kind::Symbol)),
            None => (first.len_utf8(), Err(format!("unexpected character {first:?}"))),
        },
    }
}
