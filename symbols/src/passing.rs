//! Classifies a type by how it is passed and returned, after section 3.2.3 of the x86-64 psABI.
//!
//! Where compilers differ, or debug information leaves out what decides, the answer is `None`.

use std::rc::Rc;

use crate::entries::{DEEPEST, Entry};
use crate::index::Index;
use crate::triviality::{Copying, copying};

/// Sums of offsets and sizes below this cannot overflow.
const LARGEST: u64 = 1 << 48;

/// Of those that share eight bytes, the last counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// A class without members.
    Empty,
    /// What follows the first eight bytes in a vector register.
    FloatRest,
    Float,
    X87,
    Integer,
}

pub(crate) enum Passing {
    /// A `Float` or `Integer` register for each, or the stack if too few are left.
    Registers(Vec<Class>),
    /// On the stack, and returned through a hidden pointer.
    Memory,
    /// A `long double`, or a complex one: on the stack, and returned in registers of its own.
    X87,
    /// The caller makes a copy and passes its address.
    Reference,
}

/// The numbers and pointers that a type consists of.
#[derive(Default)]
pub(crate) struct Parts {
    /// Offset, size and class. Only those in the first 16 bytes are complete.
    scalars: Vec<(u64, u64, Class)>,
    pub size: u64,
    pub alignment: u64,
    is_record: bool,
    is_packed: bool,
    has_array_or_union: bool,
    /// Whether it has what gcc and clang classify differently: a `__float128`, or an odd array without elements.
    is_disputed: bool,
    is_nontrivial: bool,
    /// gcc does not always pass such a class by reference, as the ABI would have it.
    has_uncopyable_part: bool,
    types_seen: usize,
}

impl Parts {
    /// `None` if the type is not fully described.
    pub fn of(index: &Index, ty: &Entry<'_>) -> Option<Rc<Self>> {
        let ty = index.defined(ty.bare()?)?;
        let parts =
            index.parts.borrow_mut().entry(ty.id()).or_insert_with(|| Self::read(index, ty).map(Rc::new)).clone()?;
        index.entries.budget.spend(parts.scalars.len()).map(|()| parts)
    }

    fn read(index: &Index, ty: Entry<'_>) -> Option<Self> {
        let mut parts = Self { size: size_of(&ty)?, is_record: ty.has_members(), ..Self::default() };
        parts.alignment = parts.add(index, ty, 0, 0)?;
        parts.scalars.sort_unstable();
        parts.scalars.dedup();
        Some(parts)
    }

    pub fn passing(&self) -> Option<Passing> {
        use Class::{Empty, Float, FloatRest, Integer, X87};
        if self.is_nontrivial {
            return Some(Passing::Reference);
        } else if self.has_uncopyable_part {
            return None;
        } else if self.size > 16 {
            return self.passing_when_large();
        } else if self.is_packed {
            return Some(Passing::Memory);
        }
        let has = |class| self.scalars.iter().any(|it| it.2 == class);
        Some(match [0, 8].map(|start| self.class_at(start)) {
            _ if self.is_disputed && self.is_record => return None,
            [X87 | Integer, X87 | Integer] if has(X87) && has(Float) && has(Integer) => return None,
            [X87, X87] if !has(Float) => Passing::X87,
            [X87, _] | [_, X87] => Passing::Memory,
            [Integer, Integer] => Passing::Registers(vec![Integer; 2]),
            [Integer, Empty] if self.size <= 8 => Passing::Registers(vec![Integer]),
            _ if self.has_hole() => return None,
            [Float, FloatRest] => Passing::Registers(vec![Float]),
            both => Passing::Registers(both.into_iter().filter(|&it| it != Empty).map(|it| it.max(Float)).collect()),
        })
    }

    fn passing_when_large(&self) -> Option<Passing> {
        // Whether a wide vector gets a register depends on the compiler's flags.
        let is_vector = self.scalars.contains(&(8, self.size - 8, Class::FloatRest));
        match self.scalars[..] {
            [(0, 32, Class::X87)] if !self.is_record => Some(Passing::X87),
            _ if is_vector || self.scalars.iter().all(|it| it.2 == Class::Empty) => None,
            _ => Some(Passing::Memory),
        }
    }

    fn class_at(&self, word: u64) -> Class {
        let within = self.scalars.iter().filter(|&&(start, size, _)| start < word + 8 && word < start + size);
        within.map(|&(.., class)| class).max().unwrap_or(Class::Empty)
    }

    /// Whether it has room that alignment does not explain. That is a nameless bit field, which only gcc counts.
    fn has_hole(&self) -> bool {
        let mut end = 0_u64;
        self.scalars.iter().copied().chain([(self.size, 0, Class::Empty)]).any(|(start, size, _)| {
            let is_hole = start > end.next_multiple_of(self.alignment);
            end = end.max(start + size);
            is_hole
        })
    }

    /// Whether rustc keeps it as two scalars, as it does a slice or an `Option<u64>`.
    pub fn is_pair(&self) -> bool {
        let stored = Vec::from_iter(self.scalars.iter().filter(|it| it.2 != Class::Empty));
        !self.has_array_or_union && matches!(stored[..], [(start, size, _), (next, ..)] if start + size <= *next)
    }

    /// Returns the type's alignment, which is never 0.
    fn add(&mut self, index: &Index, ty: Entry<'_>, offset: u64, depth: usize) -> Option<u64> {
        self.types_seen += 1;
        let ty = index.defined(ty).filter(|_| depth < DEEPEST && self.types_seen < DEEPEST * DEEPEST)?;
        if !ty.has_members() {
            return self.add_scalar(&ty, offset);
        }
        let (children, size) = (ty.children(), size_of(&ty)?);
        self.has_array_or_union |= ty.tag() == gimli::DW_TAG_union_type;
        match copying(&ty, &children) {
            Copying::Bitwise => {}
            Copying::Forbidden if depth > 0 => self.has_uncopyable_part = true,
            Copying::Forbidden | Copying::Nontrivial => self.is_nontrivial = true,
        }
        if self.is_nontrivial {
            // Its layout no longer matters, and may not be described.
            return Some(1);
        }
        if !children.iter().any(Entry::is_stored) && !ty.unit.is_c() {
            self.scalars.push((offset, size.min(1), Class::Empty));
        }
        let members = self.add_members(index, children, offset, depth)?;
        // Nothing else shows that a record is packed.
        let fits = |&(place, alignment): &(u64, u64)| (place | size).is_multiple_of(alignment);
        let natural = members.iter().map(|&(_, alignment)| alignment).max().filter(|_| members.iter().all(fits));
        Some(natural.unwrap_or(1).max(stated_alignment(&ty)))
    }

    /// Returns the offset in its owner, and the alignment, of each.
    fn add_members(&mut self, index: &Index, all: Vec<Entry<'_>>, start: u64, depth: usize) -> Option<Vec<(u64, u64)>> {
        let mut places = Vec::new();
        for member in all {
            if matches!(member.tag(), gimli::DW_TAG_variant_part | gimli::DW_TAG_variant) && depth < DEEPEST {
                places.extend(self.add_members(index, member.children(), start, depth + 1)?);
            } else if member.is_stored() {
                places.push(self.add_member(index, &member, start, depth)?);
            }
        }
        Some(places)
    }

    fn add_member(&mut self, index: &Index, member: &Entry<'_>, start: u64, depth: usize) -> Option<(u64, u64)> {
        let field = member.as_field(start).filter(|field| field.offset < LARGEST)?;
        let mut element = member.declared_type()?.bare()?;
        if let Some(bits) = field.bits {
            self.scalars.push((field.offset, (bits.shift + bits.width).div_ceil(8).into(), Class::Integer));
            return Some((0, size_of(&element)?.clamp(1, 16)));
        }
        let mut count = 1_u64;
        for _ in 0..DEEPEST {
            if element.tag() != gimli::DW_TAG_array_type || is_vector(&element) {
                break;
            }
            self.has_array_or_union = true;
            self.is_disputed |= element.lengths().contains(&None);
            count = element.lengths().iter().fold(count, |count, length| count.saturating_mul(length.unwrap_or(0)));
            element = element.declared_type()?.bare()?;
        }
        let element = index.defined(element)?;
        let stride = size_of(&element)?.clamp(1, 16);
        let mut alignment = stated_alignment(member);
        for at in 0..count.min(16_u64.div_ceil(stride)) {
            alignment = alignment.max(self.add(index, element.clone(), field.offset + at * stride, depth + 1)?);
        }
        if count == 0 {
            // It takes no room, but is aligned all the same.
            let mut apart = Self { types_seen: self.types_seen, ..Self::default() };
            alignment = alignment.max(apart.add(index, element, 0, depth + 1)?);
            self.types_seen = apart.types_seen;
            self.is_disputed |= !field.offset.is_multiple_of(alignment);
        }
        Some((field.offset - start, alignment))
    }

    fn add_scalar(&mut self, ty: &Entry<'_>, offset: u64) -> Option<u64> {
        /// What gcc and clang give `_Complex int`.
        const COMPLEX_INTEGER: gimli::DwAte = gimli::DW_ATE_lo_user;
        let size = size_of(ty)?;
        // Only its name tells `__float128` from `long double`.
        let is_quadruple = || ty.name().is_some_and(|name| name.contains("128"));
        let (class, alignment) = match ty.encoding() {
            // Compilers differ on those that are small, or have one element.
            _ if is_vector(ty) => (size >= 8 && ty.lengths() != [Some(1)]).then_some((Class::Float, size))?,
            Some(gimli::DW_ATE_float) if size == 16 && !is_quadruple() => (Class::X87, 16),
            Some(gimli::DW_ATE_complex_float) if size == 32 && !is_quadruple() => (Class::X87, 16),
            Some(gimli::DW_ATE_float | gimli::DW_ATE_decimal_float) => (Class::Float, size),
            Some(gimli::DW_ATE_complex_float) => (Class::Float, size / 2),
            Some(COMPLEX_INTEGER) => (Class::Integer, size / 2),
            // The psABI aligns `_BitInt` as it does an array of words.
            Some(_) if ty.name().is_some_and(|name| name.contains("Int")) => (Class::Integer, size.min(8)),
            _ if ty.tag() == gimli::DW_TAG_ptr_to_member_type => (Class::Integer, 8),
            _ if ty.tag() == gimli::DW_TAG_array_type => return None,
            _ => (Class::Integer, size),
        };
        self.is_packed |= !offset.is_multiple_of(alignment.max(1));
        self.is_disputed |= size == 16 && ty.encoding() == Some(gimli::DW_ATE_float) && class == Class::Float;
        if class == Class::Float && alignment == size && size > 8 {
            self.scalars.extend([(offset, 8, class), (offset + 8, size - 8, Class::FloatRest)]);
        } else if size > 0 {
            self.scalars.push((offset, size, class));
        }
        Some(alignment.max(1))
    }
}

fn is_vector(ty: &Entry<'_>) -> bool {
    ty.has(gimli::DW_AT_GNU_vector)
}

fn size_of(ty: &Entry<'_>) -> Option<u64> {
    let size = if is_vector(ty) && !ty.has(gimli::DW_AT_byte_size) { ty.as_shape()?.size_from(0) } else { ty.size() };
    size.filter(|&size| size < LARGEST)
}

fn stated_alignment(entry: &Entry<'_>) -> u64 {
    entry.number(gimli::DW_AT_alignment).unwrap_or(1).clamp(1, LARGEST)
}
