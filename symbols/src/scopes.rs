//! Names an entry with the namespaces, types and functions around it.

use gimli::{AttributeValue, UnitOffset};

use crate::entries::{DEEPEST, Entry, Unit};
use crate::names::without_arguments;
use crate::path_of;
use crate::types::is_record;

/// An entry that gives its name to those inside it. DWARF has no links to parents.
pub(crate) struct Scope {
    start: UnitOffset,
    end: UnitOffset,
    parent: Option<usize>,
}

impl Unit<'_> {
    pub fn is_rust(self) -> bool {
        self.language() == Some(gimli::DW_LANG_Rust)
    }

    pub fn is_c(self) -> bool {
        use gimli::{DW_LANG_C, DW_LANG_C11, DW_LANG_C17, DW_LANG_C89, DW_LANG_C99};
        self.language().is_some_and(|it| [DW_LANG_C, DW_LANG_C89, DW_LANG_C99, DW_LANG_C11, DW_LANG_C17].contains(&it))
    }

    pub fn is_fortran(self) -> bool {
        const VERSIONS: [gimli::DwLang; 7] = [
            gimli::DW_LANG_Fortran77,
            gimli::DW_LANG_Fortran90,
            gimli::DW_LANG_Fortran95,
            gimli::DW_LANG_Fortran03,
            gimli::DW_LANG_Fortran08,
            gimli::DW_LANG_Fortran18,
            gimli::DW_LANG_Fortran23,
        ];
        self.language().is_some_and(|it| VERSIONS.contains(&it))
    }

    pub fn is_cpp(self) -> bool {
        const VERSIONS: [gimli::DwLang; 6] = [
            gimli::DW_LANG_C_plus_plus,
            gimli::DW_LANG_C_plus_plus_03,
            gimli::DW_LANG_C_plus_plus_11,
            gimli::DW_LANG_C_plus_plus_14,
            gimli::DW_LANG_C_plus_plus_17,
            gimli::DW_LANG_C_plus_plus_20,
        ];
        self.language().is_some_and(|it| VERSIONS.contains(&it))
    }

    /// The units that `dwz` makes have none.
    pub fn language(self) -> Option<gimli::DwLang> {
        let read = || match self.entry(self.parsed.header.root_offset())?.data.attr_value(gimli::DW_AT_language)? {
            AttributeValue::Language(language) => Some(language),
            _ => None,
        };
        *self.lazy.language.get_or_init(read)
    }

    fn read_scopes(self) -> Vec<Scope> {
        let (mut scopes, mut open) = (Vec::<Scope>::new(), Vec::<(isize, usize)>::new());
        self.walk(None, |entry| {
            while let Some((_, index)) = open.pop_if(|(depth, _)| *depth >= entry.depth) {
                scopes[index].end = entry.offset;
            }
            let tag = entry.abbreviation.tag();
            if entry.abbreviation.has_children()
                && open.len() < DEEPEST
                && (is_record(tag) || matches!(tag, gimli::DW_TAG_namespace | gimli::DW_TAG_subprogram))
            {
                let parent = open.last().map(|&(_, index)| index);
                open.push((entry.depth, scopes.len()));
                scopes.push(Scope { start: entry.offset, end: UnitOffset(usize::MAX), parent });
            }
            Some(())
        });
        scopes
    }
}

impl Entry<'_> {
    fn scope(&self) -> Option<Self> {
        let (scopes, offset) = (self.unit.lazy.scopes.get_or_init(|| self.unit.read_scopes()), self.data.offset());
        let before = scopes[..scopes.partition_point(|scope| scope.start < offset)].last();
        let mut outwards = std::iter::successors(before, |scope| scopes.get(scope.parent?));
        self.unit.entry(outwards.find(|scope| offset < scope.end)?.start).map(Self::in_full)
    }

    /// Such as `store::Queue<int>`.
    pub fn qualified_name(&self) -> String {
        let declared = |entry: Self| entry.ancestors().last().unwrap_or(entry);
        let outwards = std::iter::successors(Some(declared(self.clone())), |entry| entry.scope().map(declared));
        let name = |entry: Self| {
            let unnamed = if entry.tag() == gimli::DW_TAG_namespace { "(anonymous namespace)" } else { "{unnamed}" };
            entry.name().unwrap_or_else(|| unnamed.into())
        };
        let mut names: Vec<_> = outwards.take(DEEPEST).map(name).collect();
        names.reverse();
        names.join("::")
    }

    pub fn linkage_name(&self) -> Option<String> {
        self.inherited(|it| it.text(gimli::DW_AT_linkage_name).or_else(|| it.text(gimli::DW_AT_MIPS_linkage_name)))
    }

    pub fn mangled_name(&self) -> Option<String> {
        self.linkage_name().filter(|name| name.starts_with("_Z") || name.starts_with("_R"))
    }

    pub fn inherits(&self, flag: gimli::DwAt) -> bool {
        self.inherited(|entry| entry.has(flag).then_some(())).is_some()
    }

    /// What [`path_of`] gives for a function's symbol.
    pub fn path(&self) -> Option<String> {
        match self.mangled_name() {
            Some(name) => {
                let path = path_of(name.as_bytes()).into_owned();
                self.unit.entries.budget.spend(name.len() + path.len()).map(|()| path)
            }
            None if self.inherits(gimli::DW_AT_external) || self.unit.is_rust() || self.unit.is_c() => self.name(),
            // gcc gives no mangled name to what other units cannot call.
            None => self.name().map(|_| without_arguments(&self.qualified_name())),
        }
    }
}
