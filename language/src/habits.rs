//! The operators of this language, and how other logics and languages write them.

use crate::diagnostic::nearest;

/// Each word, with the spellings that people bring.
type Spellings = [(&'static str, &'static [&'static str])];

const PREFIXES: &Spellings = &[
    ("always", &["G", "globally", "henceforth"]),
    ("eventually", &["F", "finally", "sometime", "sometimes"]),
    ("next", &["X"]),
    ("weak_next", &["WX", "wnext"]),
    ("previous", &["Y", "prev", "previously", "yesterday"]),
    ("once", &["O", "P"]),
    ("historically", &["H"]),
    ("always not", &["never"]),
    ("not", &[]),
    ("forall", &["all", "foreach"]),
    ("exists", &["some"]),
];
const INFIXES: &Spellings = &[
    ("until", &["U"]),
    ("unless", &["W", "weak_until"]),
    ("since", &["S"]),
    ("implies", &["then"]),
    ("and", &[]),
    ("or", &[]),
];

/// Help for a word that stands where a prefix operator could.
pub fn prefix(word: &str) -> Option<String> {
    help(word, PREFIXES)
}

/// Help for a word that stands where an infix operator could.
pub fn infix(word: &str) -> Option<String> {
    help(word, INFIXES)
}

fn help(word: &str, spellings: &Spellings) -> Option<String> {
    match spellings.iter().find(|(_, others)| others.contains(&word)) {
        Some((ours, _)) => Some(format!("`{word}` is written `{ours}`")),
        None => {
            let near = nearest(word, spellings.iter().map(|&(ours, _)| ours).filter(|&ours| ours != word))?;
            Some(format!("did you mean `{near}`?"))
        }
    }
}
