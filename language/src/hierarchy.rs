//! The order in which locks of some classes must be taken.

use std::collections::VecDeque;
use std::fmt;

use crate::glob;
use crate::pointcut::Origin;

/// Names lock classes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClassPattern {
    /// Without its quotes.
    pub text: String,
    /// Whether `*` and `?` are wildcards, as they are in a string.
    pub is_glob: bool,
}

impl ClassPattern {
    /// Namespaces may be left out from the left, and so may the `[]` of arrays.
    pub fn matches(&self, class: &str) -> bool {
        let outside_arguments = &class[..class.find('<').unwrap_or(class.len())];
        let starts = outside_arguments.match_indices("::").map(|(at, _)| at + "::".len());
        let is_it = |name: &str| if self.is_glob { glob::matches(&self.text, name) } else { self.text == name };
        let mut names = [0].into_iter().chain(starts).map(|start| &class[start..]);
        names.any(|name| is_it(name) || name.contains("[]") && is_it(&name.replace("[]", "")))
    }
}

/// As a spec has it.
impl fmt::Display for ClassPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        let mut parts = self.text.split('.').flat_map(|part| part.trim_end_matches("[]").split("::"));
        if !self.is_glob && parts.all(is_word) {
            return f.write_str(&self.text);
        }
        // Only a string can have a control character.
        let quote = if self.is_glob || self.text.contains(char::is_control) { '"' } else { '`' };
        let escaped = self.text.chars().map(|character| match character {
            '"' | '`' | '\\' => format!("\\{character}"),
            '\'' => character.into(),
            _ => character.escape_debug().to_string(),
        });
        write!(f, "{quote}{}{quote}", escaped.collect::<String>())
    }
}

/// What all `lock order` declarations say. It has no cycle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hierarchy {
    /// One for each distinct pattern.
    pub levels: Vec<Level>,
}

/// The classes that one pattern names.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// The pattern.
    pub pattern: ClassPattern,
    /// Where it is first written.
    pub origin: Origin,
    /// The indices of the levels that come right after it, each with the place that says so.
    pub later: Vec<(usize, Origin)>,
}

/// How one level comes before another.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain<'a> {
    /// The levels from the one to the other.
    pub levels: Vec<usize>,
    /// What puts each before the next.
    pub origins: Vec<&'a Origin>,
}

impl Hierarchy {
    /// A shortest way, of at least one step, from one of `first` to one of `last`.
    pub fn chain(&self, first: &[usize], last: &[usize]) -> Option<Chain<'_>> {
        let mut reached_from: Vec<Option<(usize, &Origin)>> = vec![None; self.levels.len()];
        let mut pending = VecDeque::from_iter(first.iter().copied());
        while let Some(level) = pending.pop_front() {
            for (next, origin) in &self.levels[level].later {
                if last.contains(next) {
                    let back = std::iter::successors(Some((level, origin)), |&(level, _)| reached_from[level]);
                    let (mut levels, mut origins): (Vec<_>, Vec<_>) = back.unzip();
                    levels.reverse();
                    origins.reverse();
                    levels.push(*next);
                    return Some(Chain { levels, origins });
                } else if reached_from[*next].is_none() && !first.contains(next) {
                    reached_from[*next] = Some((level, origin));
                    pending.push_back(*next);
                }
            }
        }
        None
    }

    /// Such as `registry < Account.mutex`.
    pub fn spell(&self, chain: &Chain<'_>) -> String {
        Vec::from_iter(chain.levels.iter().map(|&level| self.levels[level].pattern.to_string())).join(" < ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> ClassPattern {
        ClassPattern { text: text.trim_matches('"').into(), is_glob: text.starts_with('"') }
    }

    #[test]
    fn a_pattern_may_leave_out_namespaces_and_brackets() {
        for (text, class) in [("Account.m", "bank::Account.m"), ("rows.m", "rows[].m"), ("\"log_*\"", "app::log_a")] {
            assert!(pattern(text).matches(class), "{text}");
        }
        for (text, class) in [("m", "Account.m"), ("count.m", "Account.m"), ("B>.m", "A<x::B>.m"), ("a*", "ab")] {
            assert!(!pattern(text).matches(class), "{text}");
        }
    }

    #[test]
    fn what_is_written_loads_as_the_same_class() {
        for class in ["a::b[].c", "Queue<char*>.m", "a.c:8:5", "`\"'\\", "\u{1b}[2J\u{202e}", "é", "lock", "a[]::b"] {
            let block = "lock l(l) { acquire = call a(l) release = call r(l) }";
            let spec = crate::load_text("a.rv", &format!("{block} lock order {} < z", pattern(class)), &[]).unwrap();
            assert_eq!(spec.hierarchy.levels[0].pattern.text, class);
        }
    }
}
