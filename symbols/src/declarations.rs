//! What a module's source declared: the types of its functions and variables, and where its functions were copied.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

use crate::copies::Search;
use crate::entries::{Entries, Entry, EntryId};
use crate::index::Index;
use crate::instances::Call;
use crate::locations::LocationLists;
use crate::name_filter::{self, NameFilter};
use crate::signature::Places;
use crate::types::Shape;
use crate::{Address, Copied, Field, Module, Signature, TypeId, TypeKind};

/// Answers from a module's DWARF. It reads each part when that is first needed.
pub struct Declarations {
    module: Arc<Module>,
    index: OnceCell<Option<Index>>,
    location_lists: OnceCell<LocationLists>,
}

impl Declarations {
    /// Reads nothing yet.
    pub fn new(module: Arc<Module>) -> Self {
        Self { module, index: OnceCell::new(), location_lists: OnceCell::new() }
    }

    /// Where the variable with this symbol is.
    pub fn variable(&self, symbol: &str) -> Option<Address> {
        Some(self.module.variables().find(|variable| variable.name == symbol.as_bytes())?.address)
    }

    /// The signature of the out-of-line function that starts at `entry`. A clone, and a function that is
    /// [`rearranged`](Self::rearranged), gets its arguments elsewhere than this says.
    pub fn signature(&self, entry: Address) -> Option<Signature> {
        let function = self.typed_function(entry)?;
        Some(Places::of(self.index()?, &function).signature(&function))
    }

    /// That function as its language declares it: `int sqlite3_step(sqlite3_stmt *pStmt)`.
    pub fn prototype(&self, entry: Address) -> Option<String> {
        self.typed_function(entry)?.prototype()
    }

    /// The inlined copies and the clones of the functions whose paths are wanted. A copy whose start gcc
    /// duplicated comes once for each entry point.
    ///
    /// `fragments` promises that the last component of a wanted path is one of these, which spares most of the work.
    pub fn copies(&self, fragments: Option<&[&str]>, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Copied> {
        if self.index.get().is_none() && fragments.is_some_and(|names| name_filter::is_ruled_out(&self.module, names)) {
            return Vec::new();
        }
        let search = |index: &Index| {
            let filter = NameFilter::new(&index.entries, fragments)?;
            Some(Search::new(&self.module, index, &self.location_lists).run(&filter, is_wanted))
        };
        self.index().and_then(search).unwrap_or_default()
    }

    /// The function at `entry` as a clone, if LLVM changed its parameters or result and left its symbol as it was.
    pub fn rearranged(&self, entry: Address) -> Option<Copied> {
        let function = self.typed_function(entry).filter(Entry::is_rearranged)?;
        let call = Call { path: function.path()?, host: function.data.offset(), copy: function };
        Search::new(&self.module, self.index()?, &self.location_lists).describe(&call, call.copy.start()?)
    }

    /// The type of the global or static variable that starts there.
    pub fn type_of_variable(&self, start: Address) -> Option<TypeId> {
        Some(self.index()?.variable(start)?.declared_type()?.type_id())
    }

    /// What a type is, beneath its typedefs and qualifiers.
    pub fn kind(&self, ty: TypeId) -> TypeKind {
        self.entry(ty).map_or(TypeKind::Other, |ty| ty.kind())
    }

    /// Whether a type is `_Atomic`, or an atomic of the standard library of C++ or Rust.
    pub fn is_atomic(&self, ty: TypeId) -> bool {
        self.entry(ty).is_some_and(|ty| ty.is_atomic())
    }

    /// The size of a type in bytes.
    pub fn size(&self, ty: TypeId) -> Option<u64> {
        let shape = self.entry(ty)?.as_shape()?;
        Shape { element: self.index()?.defined(shape.element)?, lengths: shape.lengths }.size_from(0)
    }

    /// A field, which may be in an anonymous member or in a base class that is not virtual.
    pub fn field(&self, owner: TypeId, name: &str) -> Option<Field> {
        self.fields(owner).find(|(its, _)| its == name).map(|(_, field)| field)
    }

    /// The names that [`Self::field`] finds.
    pub fn field_names(&self, owner: TypeId) -> Vec<String> {
        let mut seen = HashSet::default();
        self.fields(owner).map(|(name, _)| name).filter(|name| seen.insert(name.clone())).collect()
    }

    /// A type as its language writes it, without namespaces.
    pub fn type_name(&self, ty: TypeId) -> String {
        self.entry(ty).map_or_else(|| "…".into(), |ty| ty.type_name())
    }

    fn index(&self) -> Option<&Index> {
        self.index.get_or_init(|| Entries::of(&self.module).map(|entries| Index::new(entries.into()))).as_ref()
    }

    fn entry(&self, ty: TypeId) -> Option<Entry<'_>> {
        self.index()?.entries.get(EntryId(ty.0))
    }

    fn typed_function(&self, entry: Address) -> Option<Entry<'_>> {
        self.index()?.function(entry).filter(Entry::describes_types)
    }

    fn fields(&self, owner: TypeId) -> impl Iterator<Item = (String, Field)> {
        self.index().zip(self.entry(owner)).into_iter().flat_map(|(index, owner)| index.fields(owner))
    }
}
