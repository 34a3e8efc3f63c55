//! Tells quickly which of a plan's targets a symbol matches.

use std::borrow::Cow;

use foldhash::HashMap;
use probes::{FunctionPattern, Plan, Subject, Target, TargetId};
use symbols::Module;

/// The targets of one subject whose prefix picks a module.
pub struct Wanted<'a> {
    pub all: Vec<(TargetId, &'a Target)>,
    by_name: HashMap<&'a str, Vec<(TargetId, &'a Target)>>,
    globs: Vec<(TargetId, &'a Target)>,
    /// For each, a run of letters that every path has which it matches.
    fragments: Vec<&'a str>,
}

impl<'a> Wanted<'a> {
    pub fn new(plan: &'a Plan, subject: Subject, module: &Module) -> Self {
        let is_picked = |target: &Target| match &target.module {
            Some(_) if target.is_in_c_library() => module.c_library().is_some(),
            prefix => prefix.as_ref().is_none_or(|prefix| module.name().starts_with(prefix)),
        };
        let all = (0..).map(TargetId).zip(plan.targets());
        Self::of(all.filter(|(_, target)| target.subject == subject && is_picked(target)).collect())
    }

    /// Those of them that `keep` accepts.
    pub fn only(&self, keep: impl Fn(TargetId, &Target) -> bool) -> Self {
        Self::of(self.all.iter().copied().filter(|&(id, target)| keep(id, target)).collect())
    }

    fn of(all: Vec<(TargetId, &'a Target)>) -> Self {
        let (mut by_name, mut globs, mut fragments) = (HashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        for &(id, target) in &all {
            match &target.function {
                FunctionPattern::Name(name) => {
                    by_name.entry(name.as_str()).or_default().push((id, target));
                    fragments.push(words(name).next_back().unwrap_or_default());
                }
                FunctionPattern::Glob(glob) => {
                    globs.push((id, target));
                    fragments.push(words(glob).max_by_key(|word| word.len()).unwrap_or_default());
                }
            }
        }
        Self { all, by_name, globs, fragments }
    }

    /// The last parts of the paths that can match, if there are only so many.
    pub fn last_parts(&self) -> Option<Vec<&'a str>> {
        let last = |name: &&'a str| name.rsplit("::").next().unwrap_or(name);
        self.globs.is_empty().then(|| self.by_name.keys().map(last).collect())
    }

    /// The path of a symbol, unless it surely matches nothing. Demangling is most of the cost of a search.
    pub fn path_of<'s>(&self, symbol: &'s [u8]) -> Option<Cow<'s, str>> {
        let is_mangled = symbol.starts_with(b"_Z") || symbol.starts_with(b"_R");
        let may_match = !is_mangled || self.fragments.iter().any(|fragment| symbols::may_have_path(symbol, fragment));
        may_match.then(|| symbols::path_of(symbol))
    }

    pub fn matching(&self, path: &str) -> impl Iterator<Item = TargetId> {
        let candidates = self.by_name.get(path).into_iter().flatten().chain(&self.globs);
        candidates.filter(move |(_, target)| target.matches(path)).map(|&(id, _)| id)
    }
}

fn words(pattern: &str) -> impl DoubleEndedIterator<Item = &str> {
    pattern.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}
