//! Damage to the lines, words and bytes of a text.

use fastrand::Rng;

use super::{edge, rearrange};

const ODD_NUMBERS: [&str; 9] = ["-1", "-0.0", "1e308", "1e999", "1e-320", "NaN", "0x", "-9223372036854775808", "0.5"];
const ODD_TEXT: [&str; 20] = [
    "", "\"", "\\", "\0", "\r", "\n", "\t", "é", "🔒", "\u{301}", "\u{202e}", "\u{feff}", "\u{1b}[", "*", "(", "{",
    "[", ",", "::", "<",
];

pub fn damage(sound: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut text = String::from_utf8_lossy(sound).into_owned();
    for _ in 0..rng.usize(1..=2) {
        text = once(&text, rng);
    }
    let mut bytes = text.into_bytes();
    let at = rng.usize(..=bytes.len());
    match rng.u8(..24) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.u8(..)),
        _ => {}
    }
    bytes
}

pub fn once(text: &str, rng: &mut Rng) -> String {
    let is_by_line = rng.u8(..8) == 0;
    let mut pieces = if is_by_line { text.split_inclusive('\n').collect() } else { tokens(text) };
    if is_by_line || pieces.is_empty() || rng.u8(..6) == 0 {
        rearrange(&mut pieces, rng);
        return pieces.concat();
    }
    let wanted = [Class::Number, Class::Word, Class::Word, Class::Symbol][rng.usize(..4)];
    let alike: Vec<_> = (0..pieces.len()).filter(|&at| class(pieces[at]) == wanted).collect();
    let mut pick = || rng.choice(&alike).copied().unwrap_or(0);
    let (at, other) = (pick(), pick());
    let new = match (wanted, rng.u8(..5)) {
        (_, 0) => format!("{}{}", pieces[at], ODD_TEXT[rng.usize(..ODD_TEXT.len())]),
        (Class::Number, 1) => ODD_NUMBERS[rng.usize(..ODD_NUMBERS.len())].into(),
        (Class::Number, _) => edge(rng).to_string(),
        // One of its own kind often still parses, and so reaches the later passes.
        _ => pieces[other].into(),
    };
    pieces[at] = &new;
    pieces.concat()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    Word,
    Blank,
    Symbol,
}

fn class(token: &str) -> Class {
    match token.chars().next() {
        Some('0'..='9') => Class::Number,
        Some(first) if first.is_alphabetic() || first == '_' => Class::Word,
        Some(first) if first.is_whitespace() => Class::Blank,
        _ => Class::Symbol,
    }
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let own = class(text);
        let ends = |&at: &usize| own == Class::Symbol || class(&text[at..]) != own;
        let (token, rest) =
            text.split_at(text.char_indices().skip(1).map(|(at, _)| at).find(ends).unwrap_or(text.len()));
        tokens.push(token);
        text = rest;
    }
    tokens
}
