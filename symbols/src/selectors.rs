//! Follows a variable's DWARF type to the element or field at an offset.

use crate::entries::{DEEPEST, Entry};
use crate::types::Shape;

/// The lock types of GLib, PostgreSQL and Abseil, each with a member of it that is the library's own.
const LOCK_TYPES: [(&str, &str); 7] = [
    ("_GMutex", "p"),
    ("_GMutex", "i"),
    ("_GRecMutex", "p"),
    ("_GRWLock", "p"),
    ("_GOnce", "status"),
    ("LWLock", "tranche"),
    ("Mutex", "mu_"),
];
/// The word of such a lock goes by the lock's own name.
const RUST_LOCKS: [&str; 3] = ["Mutex", "RwLock", "ReentrantLock"];
/// What one of these holds does too.
const RUST_CELLS: [&str; 6] = ["OnceLock", "LazyLock", "UnsafeCell", "MaybeUninit", "ManuallyDrop", "MaybeDangling"];

/// One step from a variable towards a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// A member of a structure, class or union.
    Field(String),
    /// An element of an array, counted from 0 in every language.
    Index(u64),
    /// An offset that no type explains.
    Bytes(u64),
}

impl Selector {
    pub(crate) fn bytes(offset: u64) -> Option<Self> {
        (offset > 0).then_some(Self::Bytes(offset))
    }
}

pub(crate) struct Member<'a> {
    pub entry: Entry<'a>,
    pub name: Option<String>,
    pub offset: u64,
    shape: Shape<'a>,
}

impl<'a> Entry<'a> {
    /// The way to `offset` in a variable. It leaves out the insides of locks, and the standard libraries' own members,
    /// whose names are reserved.
    pub fn selectors(&self, mut offset: u64) -> Option<Vec<Selector>> {
        let mut shape = self.shape()?;
        let mut selectors = Vec::new();
        let mut reserved = false;
        // The offsets of the members that were left out since the last selector.
        let mut skipped = 0;
        for _ in 0..DEEPEST {
            // An opaque type, such as `mtx_t`, is a reserved array of numbers.
            if reserved && !shape.element.has_members() {
                break;
            }
            for dimension in 1..=shape.lengths.len() {
                let stride = shape.size_from(dimension)?;
                selectors.push(Selector::Index(offset.checked_div(stride)?));
                (offset, skipped) = (offset % stride, 0);
            }
            let name = shape.element.name().unwrap_or_default();
            let is_one_of = |types: &[&str]| name.split_once('<').is_some_and(|(own, _)| types.contains(&own));
            if offset == 0 && is_one_of(&RUST_LOCKS) {
                break;
            }
            let Some(member) = shape.element.member_at(offset) else { break };
            let is_this = |&(ty, own): &(&str, &str)| {
                member.name.as_deref() == Some(own) && shape.element.name().as_deref() == Some(ty)
            };
            if offset == 0 && LOCK_TYPES.iter().any(is_this) {
                break;
            }
            if is_one_of(&RUST_CELLS) {
                (offset, shape) = (offset - member.offset, member.shape);
                continue;
            }
            skipped += member.offset;
            if let Some(name) = member.name {
                reserved = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
                if !reserved {
                    selectors.push(Selector::Field(name));
                    skipped = 0;
                }
            }
            offset -= member.offset;
            shape = member.shape;
        }
        selectors.extend(Selector::bytes(skipped + offset));
        Some(selectors)
    }

    /// Where members overlap, a structure is likelier to be meant than padding, and a large one than an empty base.
    pub(crate) fn member_at(&self, offset: u64) -> Option<Member<'a>> {
        let children = self.has_members().then(|| self.children())?;
        let members = children.into_iter().filter_map(|child| child.member_before(offset));
        let around =
            members.filter(|member| member.shape.size_from(0).is_none_or(|size| offset - member.offset < size));
        let is_structure = |shape: &Shape<'_>| shape.element.has_members() && shape.size_from(0) != Some(1);
        around.min_by_key(|member| std::cmp::Reverse((is_structure(&member.shape), member.shape.size_from(0))))
    }

    /// The member or base class that this is, if it starts no later than `limit`.
    fn member_before(&self, limit: u64) -> Option<Member<'a>> {
        let is_whole = self.is_stored() && !self.has(gimli::DW_AT_bit_size);
        let offset = self.member_offset().filter(|&offset| is_whole && offset <= limit)?;
        Some(Member { entry: self.clone(), name: self.name(), offset, shape: self.shape()? })
    }
}
