//! Tells quickly which of a plan's targets a symbol matches.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;
use memchr::memmem::Finder;
use probes::{FunctionPattern, Plan, Subject, Target, TargetId};
use symbols::{Module, NameStart};

/// The targets of one subject whose prefix picks a module.
pub struct Wanted<'a> {
    plan: &'a Plan,
    pub all: Vec<(TargetId, &'a Target)>,
    by_name: HashMap<&'a str, Vec<(TargetId, &'a Target)>>,
    globs: Vec<(TargetId, &'a Target)>,
    sieves: Vec<Sieve<'a>>,
}

/// Rules out most symbols for some patterns, without demangling them.
struct Sieve<'a> {
    /// What the patterns have in common, and every symbol of theirs spells out. It may be empty.
    key: Finder<'a>,
    /// For each pattern, the runs of letters that every path has which it matches.
    words: Vec<Vec<&'a str>>,
}

impl<'a> Wanted<'a> {
    pub fn new(plan: &'a Plan, subject: Subject, module: &Module) -> Self {
        let is_picked = |target: &Target| match &target.module {
            Some(_) if target.is_in_c_library() => module.c_library().is_some(),
            prefix => prefix.as_ref().is_none_or(|prefix| module.name().starts_with(prefix)),
        };
        let all = (0..).map(TargetId).zip(plan.targets());
        Self::of(plan, all.filter(|(_, target)| target.subject == subject && is_picked(target)).collect())
    }

    /// Those of them that `keep` accepts.
    pub fn only(&self, keep: impl Fn(TargetId, &Target) -> bool) -> Self {
        Self::of(self.plan, self.all.iter().copied().filter(|&(id, target)| keep(id, target)).collect())
    }

    fn of(plan: &'a Plan, all: Vec<(TargetId, &'a Target)>) -> Self {
        let (mut by_name, mut globs) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for &(id, target) in &all {
            match &target.function {
                FunctionPattern::Name(name) => by_name.entry(name.as_str()).or_default().push((id, target)),
                FunctionPattern::Glob(_) => globs.push((id, target)),
            }
        }
        let mut by_key = HashMap::<_, Vec<_>>::default();
        for &(id, target) in &all {
            let pattern = target.function.text();
            // A library's C function has its name for a symbol.
            if !plan.is_bundled(id) || pattern.contains([':', '*', '?']) {
                let key = words(pattern).find(|word| is_spelled_out(word)).unwrap_or_default();
                by_key.entry(key).or_default().push(words(pattern).collect());
            }
        }
        let sieves = by_key.into_iter().map(|(key, words)| Sieve { key: Finder::new(key), words }).collect();
        Self { plan, all, by_name, globs, sieves }
    }

    /// The last parts of the paths that can match, if there are only so many.
    pub fn last_parts(&self) -> Option<Vec<&'a str>> {
        let last = |name: &&'a str| name.rsplit("::").next().unwrap_or(name);
        self.globs.is_empty().then(|| self.by_name.keys().map(last).collect())
    }

    /// How every symbol begins that can match, if the targets are all the C and C++ functions of bundled blocks.
    pub fn starts(&self) -> Option<Vec<NameStart>> {
        let start = |&(id, target): &(TargetId, &Target)| {
            let pattern = target.function.text();
            let first = words(pattern).next().filter(|word| self.plan.is_bundled(id) && is_spelled_out(word))?;
            let symbol = match &pattern[first.len()..] {
                "" => first.into(),
                rest => rest.starts_with("::").then(|| format!("_ZN{}{first}", first.len()))?,
            };
            symbol.as_bytes().first_chunk().copied().map(NameStart::from_le_bytes)
        };
        let starts: BTreeSet<_> = self.all.iter().map(start).collect::<Option<_>>()?;
        Some(Vec::from_iter(starts))
    }

    /// The path of a symbol, unless it surely matches nothing. Demangling is most of the cost of a search.
    pub fn path_of<'s>(&self, symbol: &'s [u8]) -> Option<Cow<'s, str>> {
        let is_mangled = symbol.starts_with(b"_Z") || symbol.starts_with(b"_R");
        let is_named = !is_mangled && str::from_utf8(symbol).is_ok_and(|name| self.by_name.contains_key(name));
        let has_all = |words: &Vec<&str>| words.iter().all(|word| symbols::may_have_path(symbol, word));
        let passes = |sieve: &Sieve| sieve.key.find(symbol).is_some() && sieve.words.iter().any(has_all);
        (is_named || self.sieves.iter().any(passes)).then(|| symbols::path_of(symbol))
    }

    pub fn matching(&self, path: &str) -> impl Iterator<Item = TargetId> {
        let candidates = self.by_name.get(path).into_iter().flatten().chain(&self.globs);
        candidates.filter(move |(_, target)| target.matches(path)).map(|&(id, _)| id)
    }
}

/// Whether no mangling has a code for it.
fn is_spelled_out(word: &str) -> bool {
    [b"_Z", b"_R"].iter().all(|prefix| !symbols::may_have_path(*prefix, word))
}

fn words(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}
