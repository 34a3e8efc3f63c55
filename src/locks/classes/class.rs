//! What a class is, and what it takes to tell a lock's.

use std::sync::Arc;

use language::hierarchy::ClassPattern;
use symbols::Owner;

/// What has been seen of a lock.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Sighting<'a> {
    pub address: u64,
    /// An address inside the call that made it.
    pub created_at: Option<u64>,
    /// Where it is taken, innermost first. The site alone will do, unless that is in a wrapper.
    pub stack: &'a [u64],
}

/// A global, a field of a type, or a place where locks are made. Its name is the same in every run.
#[derive(Debug)]
pub struct Class {
    pub name: String,
    /// Other names that a spec may use, such as the `Type.field` of a lock in a global structure.
    pub aliases: Vec<String>,
    pub source: Source,
}

/// What a class is called after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A global or a field.
    Name,
    /// The place where its locks are made, or the address of a global with no symbol.
    Place,
    /// A place in a wrapper, which may be all that its locks have in common.
    Wrapper,
}

impl Class {
    pub(super) fn of(Owner { name, aliases }: Owner) -> Arc<Self> {
        Arc::new(Self { name, aliases, source: Source::Name })
    }

    pub(super) fn called(name: String, source: Source) -> Arc<Self> {
        Arc::new(Self { name, aliases: Vec::new(), source })
    }

    pub fn is_vague(&self) -> bool {
        self.source == Source::Wrapper
    }

    /// What is left of its name in another program that has the same code, which may have other namesakes and offsets.
    pub fn common_name(&self) -> &str {
        if self.source != Source::Name && self.name.contains("+0x") {
            ""
        } else {
            self.name.split('@').next().unwrap_or_default()
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    pub fn matches(&self, pattern: &ClassPattern) -> bool {
        self.names().any(|name| pattern.matches(name))
    }
}
