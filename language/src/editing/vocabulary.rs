//! The words of the language. The parser has no reserved ones, so each is listed under the places where it is special.

use std::sync::LazyLock;

/// A word, in one of its places.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// Its heading in `words.txt`, such as `clause` or `after for`. Those of `.qtl` files start with `qtl`.
    pub place: &'static str,
    /// How it is spelt.
    pub text: &'static str,
    /// What it means there, in Markdown.
    pub meaning: &'static str,
}

/// All of them, but for the [`types`].
pub fn words() -> &'static [Word] {
    static WORDS: LazyLock<Vec<Word>> = LazyLock::new(|| {
        let mut place = "";
        let lines = include_str!("words.txt").lines().filter(|line| !line.starts_with('#'));
        let words = lines.filter_map(|line| {
            if let Some(heading) = line.strip_prefix('[') {
                place = heading.trim_end_matches(']');
                return None;
            }
            line.split_once(' ').map(|(text, meaning)| Word { place, text, meaning })
        });
        words.collect()
    });
    &WORDS
}

/// The names of the types.
pub fn types() -> impl Iterator<Item = &'static str> {
    crate::value::Type::NAMED.into_iter().map(|(name, _)| name)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::Path;

    use super::*;

    /// The strings that are one word, in the code of some files and folders.
    fn quoted_in(paths: &[&str]) -> BTreeSet<String> {
        let mut pending = Vec::from_iter(paths.iter().map(|path| Path::new(env!("CARGO_MANIFEST_DIR")).join(path)));
        let mut found = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                continue;
            }
            let code = fs::read_to_string(&path).unwrap();
            let lines = code.split("#[cfg(test)]").next().unwrap().lines();
            let strings = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
            let is_word = |it: &&str| it.starts_with(char::is_alphabetic) && it.chars().all(crate::lex::is_of_word);
            found.extend(strings.filter(is_word).map(String::from));
        }
        found
    }

    #[test]
    fn it_has_each_word_of_the_parser_and_no_other() {
        const READERS: &[&str] = &[
            "src/parse",
            "src/syntax",
            "src/aggregate.rs",
            "src/interval.rs",
            "src/resolve.rs",
            "src/lower/block.rs",
            "src/lower/built_in.rs",
            "src/lower/logic/property.rs",
        ];
        // Units, words of other languages that get a hint, and parts of messages and of trees.
        const OTHERS: &str =
            "ns us ms s h all every foreach initial within syscalls begin end below blocks choices layouts severities";
        let listed = BTreeSet::from_iter(words().iter().map(|word| word.text).chain(types()));
        let is_known = |word: &&String| listed.contains(word.as_str()) || OTHERS.split(' ').any(|it| it == *word);
        let read = quoted_in(READERS);
        assert_eq!(Vec::from_iter(read.iter().filter(|word| !is_known(word))), [""; 0], "add these to words.txt");

        let read = quoted_in(&[READERS, &["src/pointcut.rs", "src/value.rs", "src/lower/logic/call.rs"]].concat());
        // It is a module's prefix like any other until the probes are planned.
        let unread = Vec::from_iter(listed.into_iter().filter(|&word| !read.contains(word) && word != "libc"));
        assert_eq!(unread, [""; 0], "remove these from words.txt");
    }
}
