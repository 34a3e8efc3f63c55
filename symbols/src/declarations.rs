//! What a module's source declared: the types of its functions and variables, and where its functions were copied.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use foldhash::HashSet;

use crate::budget::Budget;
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
    budget: Budget,
    index: OnceCell<Option<Index>>,
    location_lists: OnceCell<LocationLists>,
}

impl Declarations {
    /// Reads nothing yet.
    pub fn new(module: Arc<Module>) -> Self {
        Self { module, budget: Budget::default(), index: OnceCell::new(), location_lists: OnceCell::new() }
    }

    /// Where the variable with this symbol is.
    pub fn variable(&self, symbol: &str) -> Option<Address> {
        Some(self.module.variables().find(|variable| variable.name == symbol.as_bytes())?.address)
    }

    /// The signature of the out-of-line function that starts at `entry`. A clone, and a function that is
    /// [`rearranged`](Self::rearranged), gets its arguments elsewhere than this says.
    pub fn signature(&self, entry: Address) -> Option<Signature> {
        self.ask_of_function(entry, |index, function| Some(Places::of(index, &function).signature(&function)))
    }

    /// That function as its language declares it: `int sqlite3_step(sqlite3_stmt *pStmt)`.
    pub fn prototype(&self, entry: Address) -> Option<String> {
        self.ask_of_function(entry, |_, function| function.prototype())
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
        self.budget.renew();
        self.ask(search).unwrap_or_default()
    }

    /// The function at `entry` as a clone, if LLVM changed its parameters or result and left its symbol as it was.
    pub fn rearranged(&self, entry: Address) -> Option<Copied> {
        self.ask_of_function(entry, |index, function| {
            let function = Some(function).filter(Entry::is_rearranged)?;
            let call = Call { path: function.path()?, host: function.data.offset(), copy: function };
            Search::new(&self.module, index, &self.location_lists).describe(&call, call.copy.start()?)
        })
    }

    /// The type of the global or static variable that starts there.
    pub fn type_of_variable(&self, start: Address) -> Option<TypeId> {
        self.ask(|index| Some(index.variable(start)?.declared_type()?.type_id()))
    }

    /// What a type is, beneath its typedefs and qualifiers.
    pub fn kind(&self, ty: TypeId) -> TypeKind {
        self.ask_of_type(ty, |_, ty| Some(ty.kind())).unwrap_or(TypeKind::Other)
    }

    /// Whether a type is `_Atomic`, or an atomic of the standard library of C++ or Rust.
    pub fn is_atomic(&self, ty: TypeId) -> bool {
        self.ask_of_type(ty, |_, ty| Some(ty.is_atomic())) == Some(true)
    }

    /// The size of a type in bytes.
    pub fn size(&self, ty: TypeId) -> Option<u64> {
        self.ask_of_type(ty, |index, ty| {
            let shape = ty.as_shape()?;
            Shape { element: index.defined(shape.element)?, lengths: shape.lengths }.size_from(0)
        })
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
        self.ask_of_type(ty, |_, ty| Some(ty.type_name())).unwrap_or_else(|| "…".into())
    }

    fn ask<T>(&self, question: impl Fn(&Index) -> Option<T>) -> Option<T> {
        let load = || Entries::of(&self.module, &self.budget).map(|entries| Index::new(entries.into()));
        self.budget.answer(|| {
            if self.budget.is_spent() {
                self.module.has_lost_declarations.store(true, Ordering::Relaxed);
                return None;
            }
            question(self.index.get_or_init(load).as_ref()?)
        })
    }

    fn ask_of_type<T>(&self, ty: TypeId, question: impl for<'a> Fn(&'a Index, Entry<'a>) -> Option<T>) -> Option<T> {
        self.ask(|index| question(index, index.entries.get(EntryId(ty.0))?))
    }

    fn ask_of_function<T>(
        &self,
        entry: Address,
        question: impl for<'a> Fn(&'a Index, Entry<'a>) -> Option<T>,
    ) -> Option<T> {
        self.ask(|index| question(index, index.function(entry).filter(Entry::describes_types)?))
    }

    fn fields(&self, owner: TypeId) -> impl Iterator<Item = (String, Field)> {
        self.ask_of_type(owner, |index, owner| Some(index.fields(owner))).into_iter().flatten()
    }
}
