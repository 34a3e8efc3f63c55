//! `--only-exe`: the programs of a tree that a run is about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use globset::{GlobBuilder, GlobSet};
use symbols::without_dots;

use crate::mutex::lock;
use crate::report::{Caveat, list};

/// No more names of programs are kept for the help.
const MOST_NAMES: usize = 1024;

/// The option.
#[derive(Debug, clap::Args)]
pub struct OnlyExe {
    /// Watch only the programs whose file name matches, or whose path does if GLOB has a /; may be repeated
    #[arg(long = "only-exe", value_name = "GLOB", value_parser = Pattern::parse)]
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    written: String,
    globs: GlobSet,
}

/// The patterns, and what they have met.
pub struct Chosen {
    patterns: Vec<Pattern>,
    met: Mutex<Met>,
}

#[derive(Default)]
struct Met {
    /// Indexes of patterns.
    matched: BTreeSet<usize>,
    programs: BTreeSet<PathBuf>,
}

impl OnlyExe {
    /// `None` if all are.
    pub fn chosen(&self) -> Option<Chosen> {
        (!self.patterns.is_empty()).then(|| Chosen { patterns: self.patterns.clone(), met: Mutex::default() })
    }
}

impl Pattern {
    fn parse(written: &str) -> Result<Self, String> {
        if written.is_empty() || written.ends_with('/') {
            return Err(format!("it names no file; for the programs of a folder, write `{written}*`"));
        }
        let forms =
            if written.contains('/') && !written.starts_with('*') { anchored(written) } else { vec![written.into()] };
        let globs = forms.iter().map(|form| GlobBuilder::new(form).empty_alternates(true).build());
        let globs = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
        Ok(Self { written: written.into(), globs: globs.map_err(|error| error.kind().to_string())? })
    }

    fn is_of_paths(&self) -> bool {
        self.written.contains('/')
    }

    fn matches(&self, path: &Path) -> bool {
        self.globs.is_match(if self.is_of_paths() { path.as_os_str() } else { path.file_name().unwrap_or_default() })
    }
}

/// A pattern from the root, as it is written and with the links resolved that come before its first wildcard.
fn anchored(written: &str) -> Vec<String> {
    let wildcard = written.find(['*', '?', '[', '{', '\\']);
    let (plain, rest) =
        written.split_at(wildcard.map_or(written.len(), |at| written[..at].rfind('/').map_or(0, |it| it + 1)));
    let plain = std::env::current_dir().unwrap_or_default().join(plain);
    let form = |path: PathBuf| {
        let path = if rest.is_empty() { path } else { path.join("") };
        globset::escape(&path.to_string_lossy().replace('\\', r"\\")) + rest
    };
    [without_dots(&plain)].into_iter().chain(plain.canonicalize()).map(form).collect()
}

impl agent::Choice for Chosen {
    fn matches(&self, name: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    fn admits(&self, names: &[PathBuf]) -> bool {
        let is_met = |&index: &usize| names.iter().any(|name| self.patterns[index].matches(name));
        let (matched, mut met) = (Vec::from_iter((0..self.patterns.len()).filter(is_met)), lock(&self.met));
        met.matched.extend(&matched);
        if met.programs.len() < MOST_NAMES {
            met.programs.extend(names.first().filter(|name| name.file_name().is_some()).cloned());
        }
        !matched.is_empty()
    }
}

impl Chosen {
    pub fn has_matched(&self) -> bool {
        !lock(&self.met).matched.is_empty()
    }

    /// One for each pattern that no program has matched.
    pub fn caveats(&self) -> Vec<Caveat> {
        let met = lock(&self.met);
        let unmatched = self.patterns.iter().enumerate().filter(|(index, _)| !met.matched.contains(index));
        let caveat = |(_, pattern): (_, &Pattern)| {
            let file = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let shown = |path: &PathBuf| if pattern.is_of_paths() { path.display().to_string() } else { file(path) };
            let mut names = Vec::from_iter(BTreeSet::from_iter(met.programs.iter().map(shown)));
            let likeness = |name: &String| strsim::jaro(&file(name.as_ref()), &file(pattern.written.as_ref()));
            names.sort_by(|one, other| likeness(other).total_cmp(&likeness(one)));
            Caveat {
                message: format!("`--only-exe {}` matched no program", pattern.written),
                help: (!names.is_empty()).then(|| format!("what ran was {}", list(names))),
            }
        };
        unmatched.map(caveat).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_of_names_unless_it_has_a_slash() {
        let here = std::env::current_dir().unwrap();
        for (pattern, path, expected) in [
            ("test_*", "/build/test_a", true),
            ("test_*", "/test_dir/a", false),
            ("{a,b}", "/bin/b", true),
            ("*/tests/*", "/build/tests/unit/a", true),
            ("/build/*", "/other/build/a", false),
            ("/*", "/bin/a", true),
            ("./a", "a", true),
            ("missing/../build/t*", "build/test", true),
            ("b*/test", "build/test", true),
            ("build/*", "/build/test", false),
        ] {
            assert_eq!(Pattern::parse(pattern).unwrap().matches(&here.join(path)), expected, "{pattern} on {path}");
        }
        assert!(["", "build/", "a[", "b/{a"].iter().all(|bad| Pattern::parse(bad).is_err()));
    }
}
