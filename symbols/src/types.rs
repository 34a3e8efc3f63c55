//! Follows a variable's DWARF type to the element or field at an offset.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, DebugInfoOffset, DebuggingInformationEntry, DwAt, Reader as _, Unit, UnitHeader};

use crate::dwarf::{Dwarf, Reader};

/// Damaged types may refer to themselves, so every walk ends after this many steps.
const DEEPEST: usize = 64;

/// One step from a variable towards a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// A member of a structure, class or union.
    Field(String),
    /// An element of an array.
    Index(u64),
    /// An offset that no type explains.
    Bytes(u64),
}

impl Selector {
    pub(crate) fn bytes(offset: u64) -> Option<Self> {
        (offset > 0).then_some(Self::Bytes(offset))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum File {
    Main,
    Supplement,
}

#[derive(Clone)]
struct Entry {
    file: File,
    unit: Rc<Unit<Reader>>,
    data: DebuggingInformationEntry<Reader>,
}

/// A type, seen as an array of zero or more dimensions.
struct Shape {
    /// Outermost first; `None` where the length is not given.
    lengths: Vec<Option<u64>>,
    element: Entry,
}

struct Member {
    name: Option<String>,
    offset: u64,
    shape: Shape,
}

pub(crate) struct Types {
    dwarf: Arc<Dwarf>,
    headers: HashMap<File, Vec<UnitHeader<Reader>>>,
    units: HashMap<(File, usize), Option<Rc<Unit<Reader>>>>,
}

impl Types {
    pub fn new(dwarf: Arc<Dwarf>) -> Self {
        Self { dwarf, headers: HashMap::new(), units: HashMap::new() }
    }

    pub fn dwarf(&self) -> &Dwarf {
        &self.dwarf
    }

    /// The way to `offset` in a variable. It leaves out the standard libraries' own members, whose names are reserved.
    pub fn selectors(&mut self, variable: DebugInfoOffset, mut offset: u64) -> Option<Vec<Selector>> {
        let variable = self.entry(File::Main, variable)?;
        let mut shape = self.shape_of(variable)?;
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
            let Some(member) = self.member_at(&shape.element, offset) else { break };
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
    fn member_at(&mut self, owner: &Entry, offset: u64) -> Option<Member> {
        let children = owner.has_members().then(|| owner.children())??;
        let members = children.into_iter().filter_map(|child| self.member_before(child, offset));
        let around =
            members.filter(|member| member.shape.size_from(0).is_none_or(|size| offset - member.offset < size));
        around.min_by_key(|member| std::cmp::Reverse((member.shape.element.has_members(), member.shape.size_from(0))))
    }

    /// The member or base class that `entry` is, if it starts no later than `limit`.
    fn member_before(&mut self, entry: Entry, limit: u64) -> Option<Member> {
        let is_stored = matches!(entry.data.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance)
            && !entry.data.has_attr(gimli::DW_AT_declaration)
            && !entry.data.has_attr(gimli::DW_AT_bit_size);
        let location = is_stored.then(|| entry.data.attr(gimli::DW_AT_data_member_location))?;
        let offset = location.map_or(Some(0), gimli::Attribute::udata_value).filter(|&offset| offset <= limit)?;
        let name = entry.data.attr_value(gimli::DW_AT_name).and_then(|name| {
            let name = entry.file.of(&self.dwarf)?.attr_string(&entry.unit, name).ok()?;
            Some(name.to_string_lossy().ok()?.into_owned())
        });
        Some(Member { name, offset, shape: self.shape_of(entry)? })
    }

    /// The type of a variable or member, through declarations, typedefs and qualifiers.
    fn shape_of(&mut self, mut entry: Entry) -> Option<Shape> {
        let mut lengths = Vec::new();
        for _ in 0..DEEPEST {
            let links = [gimli::DW_AT_type, gimli::DW_AT_specification, gimli::DW_AT_abstract_origin];
            entry = links.into_iter().find_map(|link| self.follow(&entry, link))?;
            match entry.data.tag() {
                gimli::DW_TAG_array_type => lengths.extend(entry.children()?.iter().map(Entry::length)),
                gimli::DW_TAG_variable
                | gimli::DW_TAG_member
                | gimli::DW_TAG_typedef
                | gimli::DW_TAG_const_type
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type => {}
                _ => return (lengths.len() < DEEPEST).then_some(Shape { lengths, element: entry }),
            }
        }
        None
    }

    fn follow(&mut self, from: &Entry, link: DwAt) -> Option<Entry> {
        match from.data.attr_value(link)? {
            AttributeValue::UnitRef(offset) => Some(from.beside(from.unit.entry(offset).ok()?)),
            AttributeValue::DebugInfoRef(offset) => self.entry(from.file, offset),
            AttributeValue::DebugInfoRefSup(offset) => self.entry(File::Supplement, offset),
            _ => None,
        }
    }

    fn entry(&mut self, file: File, offset: DebugInfoOffset) -> Option<Entry> {
        let dwarf = file.of(&self.dwarf)?;
        let headers = self.headers.entry(file).or_insert_with(|| dwarf.units().map_while(Result::ok).collect());
        let index = headers.partition_point(|header| header.offset().0 <= offset.0).checked_sub(1)?;
        let parse = || dwarf.unit(headers[index].clone()).ok().map(Rc::new);
        let unit = self.units.entry((file, index)).or_insert_with(parse).clone()?;
        let data = unit.entry(offset.to_unit_offset(&unit.header)?).ok()?;
        Some(Entry { file, unit, data })
    }
}

impl File {
    fn of(self, main: &Dwarf) -> Option<&Dwarf> {
        match self {
            Self::Main => Some(main),
            Self::Supplement => main.sup(),
        }
    }
}

impl Shape {
    /// The size of what is left after this many indices. Only pointers go without a size of their own.
    fn size_from(&self, dimension: usize) -> Option<u64> {
        let is_declaration = self.element.data.has_attr(gimli::DW_AT_declaration);
        let element = self.element.number(gimli::DW_AT_byte_size).or((!is_declaration).then_some(8))?;
        self.lengths[dimension..].iter().try_fold(element, |size, &length| size.checked_mul(length?))
    }
}

impl Entry {
    fn beside(&self, data: DebuggingInformationEntry<Reader>) -> Self {
        Self { file: self.file, unit: Rc::clone(&self.unit), data }
    }

    fn children(&self) -> Option<Vec<Self>> {
        let mut tree = self.unit.entries_tree(Some(self.data.offset())).ok()?;
        let mut children = tree.root().ok()?.children();
        Some(std::iter::from_fn(|| Some(self.beside(children.next().ok()??.entry().clone()))).collect())
    }

    fn has_members(&self) -> bool {
        matches!(self.data.tag(), gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type)
    }

    fn number(&self, name: DwAt) -> Option<u64> {
        self.data.attr(name)?.udata_value()
    }

    /// The length of an array's dimension.
    fn length(&self) -> Option<u64> {
        self.number(gimli::DW_AT_count).or_else(|| self.number(gimli::DW_AT_upper_bound)?.checked_add(1))
    }
}
