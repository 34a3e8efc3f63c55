//! Holds the TextMate grammars to the language's vocabulary.

use std::collections::BTreeSet;

use rvtrace_language::editing::{types, words};

/// The words in the regular expressions of a grammar, without their escapes and classes.
fn highlighted(grammar: &str) -> BTreeSet<&str> {
    let expressions = grammar.split(r#""match": ""#).skip(1).filter_map(|rest| rest.split('"').next());
    let literals = expressions.flat_map(|expression| {
        expression.split(r"\\").enumerate().map(|(index, part)| part.get(index.min(1)..).unwrap_or_default())
    });
    let all = literals.flat_map(|literal| literal.split(|it: char| !it.is_alphanumeric() && it != '_'));
    // These are of an exponent and of a string's escape.
    all.filter(|word| !matches!(*word, "" | "eE" | "u")).collect()
}

#[test]
fn they_have_each_word_and_no_other() {
    let listed = |is_qtl| words().iter().filter(move |it| it.place.starts_with("qtl") == is_qtl).map(|it| it.text);
    for (grammar, expected) in [
        (include_str!("../../editors/vscode/rv.tmLanguage.json"), BTreeSet::from_iter(listed(false).chain(types()))),
        (include_str!("../../editors/vscode/qtl.tmLanguage.json"), listed(true).collect()),
    ] {
        assert_eq!(Vec::from_iter(highlighted(grammar).symmetric_difference(&expected)), [&""; 0]);
    }
}
