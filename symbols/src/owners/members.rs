//! Follows offsets through types, to the field that a programmer would say the lock is.
//!
//! That is the innermost field of a type of their own. The types of libraries, and those that only wrap a lock, are
//! passed through.

use gimli::UnitOffset;

use super::Owner;
use super::global::Elements;
use super::words::{is_lock, is_lock_or_guard};
use crate::Address;
use crate::entries::{DEEPEST, Entry, EntryId, Unit};
use crate::index::Index;
use crate::names::without_arguments;
use crate::types::is_pointer;

/// How the names of libraries' types start.
const LIBRARIES: [&str; 8] = ["std::", "__", "core::", "alloc::", "lock_api::", "tokio::", "absl::", "boost::"];
/// Most are passed over at a glance.
const UNITS_PER_STEP: usize = 8;

#[derive(Clone)]
pub struct Field<'a> {
    pub owner: Entry<'a>,
    /// With dots, if it lies in types that have no names.
    pub name: String,
}

/// What lies at an offset in an object.
#[derive(Default)]
pub struct Part<'a> {
    pub field: Option<Field<'a>>,
    /// Whether a lock starts there.
    pub is_lock: bool,
    /// Set if a pointer starts there.
    target: Option<Entry<'a>>,
    /// The largest array on the way, reckoned from the start of the object.
    pub elements: Option<Elements>,
}

/// How a lock is tied to a field, from the loosest way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Pointer,
    /// It is that field if the pointer to its object is one into an array.
    Neighbour,
    Member,
}

impl Index {
    /// The last field on the way from an object to a lock, with a load between each two offsets. `None` if no lock is
    /// there.
    pub(super) fn follow<'a>(&'a self, mut ty: Entry<'a>, offsets: &[i64]) -> Option<(Tie, Option<Field<'a>>)> {
        let (mut tie, mut pointer) = (Tie::Member, None);
        for (level, &offset) in offsets.iter().enumerate() {
            let within = u64::try_from(offset).ok().and_then(|offset| self.part(&ty, offset));
            let part = within.or_else(|| {
                tie = Tie::Neighbour;
                let size = self.defined(ty.bare().filter(|_| level > 0)?)?.size()?;
                self.part(&ty, offset.checked_rem_euclid(size.try_into().ok()?)? as u64)
            })?;
            if level + 1 == offsets.len() {
                let found = if part.field.is_some() { (tie, part.field) } else { (Tie::Pointer, pointer) };
                return part.is_lock.then_some(found);
            }
            (pointer, ty) = (part.field.or(pointer), part.target?);
        }
        None
    }

    /// `None` if the offset is outside the object.
    pub(super) fn part<'a>(&'a self, ty: &Entry<'a>, whole_offset: u64) -> Option<Part<'a>> {
        let (mut ty, mut offset, mut part) = (ty.clone(), whole_offset, Part::default());
        // What the fields of a type with no name belong to.
        let mut outer: Option<Field<'a>> = None;
        for _ in 0..DEEPEST {
            let mut shape = ty.as_shape()?;
            shape.element = self.defined(shape.element)?;
            if !shape.lengths.is_empty() {
                let (size, stride) = (shape.size_from(0).filter(|&size| size > 0), shape.element.size()?);
                size.is_none_or(|size| offset < size).then_some(())?;
                if let Some(size) = size.filter(|&size| part.elements.is_none_or(|known| known.size < size)) {
                    part.elements = Some(Elements { start: Address(whole_offset - offset), size, stride });
                }
                offset = offset.checked_rem(stride)?;
            }
            let (element, names) = (shape.element, ty.names());
            if offset == 0 && names.iter().any(|name| is_lock(name)) {
                return Some(Part { is_lock: true, ..part });
            }
            let Some(member) = element.member_at(offset) else {
                (offset < element.size()?).then_some(())?;
                if offset == 0 && is_pointer(element.tag()) {
                    part.target = element.declared_type();
                } else if offset == 0 {
                    part.is_lock = part.field.as_ref().is_some_and(|field| is_lock(&field.name));
                }
                return Some(part);
            };
            (ty, offset) = (member.entry.declared_type()?, offset - member.offset);
            let is_borrowed = names.iter().any(|name| is_lock_or_guard(name)) || element.is_of_library();
            let own = Field { owner: element, name: String::new() };
            outer = if names.is_empty() { outer } else { (!is_borrowed).then_some(own) };
            // A base class that is a lock stands as a field.
            let name = member.name.or_else(|| ty.names().into_iter().find(|name| is_lock(name)));
            if let Some((field, name)) = outer.as_mut().zip(name) {
                field.name = if field.name.is_empty() { name } else { format!("{}.{name}", field.name) };
                part.field = Some(field.clone());
            }
        }
        None
    }
}

impl Field<'_> {
    /// `None` if its type has no name at all.
    pub fn to_owner(&self) -> Option<Owner> {
        let own = self.owner.name().map(|_| self.owner.clone());
        let typedefs = if own.is_none() || self.owner.unit.is_c() { self.owner.typedefs() } else { Vec::new() };
        let types =
            own.into_iter().chain(typedefs).map(|ty| ty.qualified_name().replace("(anonymous namespace)::", ""));
        let mut names = types.flat_map(|ty| [without_arguments(&ty), ty].into_iter().rev());
        let name = names.next()?;
        let aliases = names.filter(|alias| *alias != name).map(|alias| format!("{alias}.{}", self.name)).collect();
        Some(Owner { name: format!("{name}.{}", self.name), aliases })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.owner.name() == other.owner.name()
    }
}

impl<'a> Entry<'a> {
    /// Those of a type and of its typedefs, or of its elements'.
    pub(super) fn names(&self) -> Vec<String> {
        let inner = |ty: &Self| ty.follow(gimli::DW_AT_type).filter(|_| !is_pointer(ty.tag()));
        let chain = std::iter::successors(Some(self.clone()), inner).take(DEEPEST);
        chain.filter(|ty| !is_pointer(ty.tag())).filter_map(|ty| ty.name()).collect()
    }

    fn is_of_library(&self) -> bool {
        let name = if self.unit.is_c() { self.name().unwrap_or_default() } else { self.qualified_name() };
        LIBRARIES.iter().any(|start| name.starts_with(start))
    }

    /// Those that its unit has for it. A type unit has none, so they are those of the first unit that has some.
    fn typedefs(&self) -> Vec<Self> {
        let entries = self.unit.entries;
        if self.unit.lazy.signature().is_none() {
            return self.typedefs_in(self.unit);
        }
        let Some(()) = entries.budget.spend(entries.units.len() / UNITS_PER_STEP) else { return Vec::new() };
        let units = entries.units.iter().filter(|it| it.signature().is_none()).filter_map(|it| entries.unit(it));
        units.map(|unit| self.typedefs_in(unit)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn typedefs_in(&self, unit: Unit<'a>) -> Vec<Self> {
        let all = unit.lazy.typedefs.get_or_init(|| unit.read_typedefs());
        let own = all[all.partition_point(|&(ty, _)| ty < self.id())..].iter().take_while(|&&(ty, _)| ty == self.id());
        own.map_while(|&(_, offset)| unit.entry(offset)).collect()
    }
}

impl Unit<'_> {
    fn read_typedefs(self) -> Vec<(EntryId, UnitOffset)> {
        let (mut found, mut open) = (Vec::new(), 1);
        self.walk(None, |entry| {
            open = open.min(entry.depth.max(1));
            match entry.abbreviation.tag() {
                gimli::DW_TAG_namespace if entry.depth == open => open += 1,
                gimli::DW_TAG_typedef if entry.depth == open => {
                    let target = entry.find(&[gimli::DW_AT_type]).and_then(|link| self.target(link.raw_value()));
                    let ty = target.and_then(|id| self.entries.get(id));
                    found.extend(ty.map(|ty| (ty.in_full().id(), entry.offset)));
                }
                _ => {}
            }
            Some(())
        });
        found.sort_unstable();
        found
    }
}
