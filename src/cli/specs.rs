//! The option `--spec`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;

/// The name that stands for every bundled spec.
const AUTO: &str = "auto";

/// What to check.
#[derive(Debug, Default, Args)]
pub struct Specs {
    /// A spec file, the name of a bundled spec, or `auto` for all of those that apply; may be repeated
    #[arg(long = "spec", value_name = "SPEC", default_value = "locks")]
    pub roots: Vec<PathBuf>,
}

impl Specs {
    pub fn load(&self) -> Result<language::spec::Spec, language::LoadError> {
        let named = self.roots.iter().filter(|root| *root != Path::new(AUTO)).cloned();
        language::load(&Vec::from_iter(self.optional().map(PathBuf::from).chain(named)), specs::BUNDLED)
    }

    /// The file names of the bundled specs that only `auto` asks for.
    pub fn optional_files(&self) -> BTreeSet<String> {
        self.optional().map(|name| format!("{name}.rv")).collect()
    }

    fn optional(&self) -> impl Iterator<Item = &'static str> {
        let has = |name: &str| self.roots.iter().any(|root| root == Path::new(name));
        let names = specs::BUNDLED.iter().map(|&(name, _)| name).filter(|name| !specs::OF_KERNEL.contains(name));
        let names = names.filter(|name| !specs::FOR_IMPORT.contains(name));
        names.filter(move |name| has(AUTO) && !has(name) && !has(&format!("{name}.rv")))
    }
}

#[cfg(test)]
mod tests {
    use crate::cli::tests::parse;

    #[test]
    fn auto_leaves_the_kernel_alone() {
        let spec = parse("rvtrace --spec auto -- app").unwrap().specs.load().unwrap();
        let plan = probes::Plan::new(&spec, probes::Options::default()).unwrap();
        assert!(!plan.targets().is_empty() && !plan.targets().iter().any(|target| target.subject.is_in_kernel()));
    }
}
