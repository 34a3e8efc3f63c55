//! Classifies a type by how it is passed and returned, after section 3.2.3 of the x86-64 psABI.

use crate::entries::{DEEPEST, Entry};
use crate::index::Index;
use crate::types::is_pointer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Float,
    Integer,
}

pub(crate) enum Passing {
    /// One register for each eight bytes, or the stack if too few are left.
    Registers(Vec<Class>),
    /// On the stack, and returned through a hidden pointer.
    Memory,
    /// A `long double`: on the stack, and returned in a register of its own.
    X87,
    /// The caller makes a copy and passes its address.
    Reference,
}

/// The numbers and pointers that a type consists of.
#[derive(Default)]
pub(crate) struct Parts {
    /// Offset, size and class. Only those in the first 16 bytes are complete.
    scalars: Vec<(u64, u64, Class)>,
    pub alignment: u64,
    is_packed: bool,
    has_long_double: bool,
    has_array_or_union: bool,
    is_nontrivial: bool,
    types_seen: usize,
}

impl Parts {
    /// `None` if the type is not fully described, or holds vectors.
    pub fn of(index: &Index, ty: &Entry<'_>) -> Option<Self> {
        let mut parts = Self::default();
        parts.add(index, ty.bare()?, 0, 0)?;
        parts.scalars.sort_unstable();
        parts.scalars.dedup();
        Some(parts)
    }

    pub fn passing(&self, size: u64) -> Option<Passing> {
        let class_of = |word: u64| {
            let within =
                self.scalars.iter().filter(|&&(start, size, _)| start < word * 8 + 8 && word * 8 < start + size);
            within.map(|&(.., class)| class).max()
        };
        Some(match size {
            _ if self.is_nontrivial => Passing::Reference,
            _ if size > 16 || self.is_packed => Passing::Memory,
            _ if self.has_long_double => self.scalars.is_empty().then_some(Passing::X87)?,
            _ => Passing::Registers((0..2).filter_map(class_of).collect()),
        })
    }

    /// Whether rustc keeps it as two scalars, as it does a slice or an `Option<u64>`.
    pub fn is_pair(&self) -> bool {
        !self.has_array_or_union && matches!(self.scalars[..], [(start, size, _), (next, ..)] if start + size <= next)
    }

    fn add(&mut self, index: &Index, ty: Entry<'_>, offset: u64, depth: usize) -> Option<()> {
        self.types_seen += 1;
        let ty = index.defined(ty).filter(|_| depth < DEEPEST && self.types_seen < DEEPEST * DEEPEST)?;
        self.alignment = self.alignment.max(ty.number(gimli::DW_AT_alignment).unwrap_or(1));
        if !ty.has_members() {
            return self.add_scalar(&ty, offset);
        }
        let children = ty.children();
        self.has_array_or_union |= ty.tag() == gimli::DW_TAG_union_type;
        self.is_nontrivial |= is_nontrivial(&ty, &children);
        // Its layout no longer matters, and may not be described.
        if self.is_nontrivial { Some(()) } else { self.add_members(index, children, offset, depth) }
    }

    fn add_members(&mut self, index: &Index, members: Vec<Entry<'_>>, start: u64, depth: usize) -> Option<()> {
        for member in members {
            if matches!(member.tag(), gimli::DW_TAG_variant_part | gimli::DW_TAG_variant) && depth < DEEPEST {
                self.add_members(index, member.children(), start, depth + 1)?;
            } else if member.is_stored() {
                self.add_member(index, &member, start, depth)?;
            }
        }
        Some(())
    }

    fn add_member(&mut self, index: &Index, member: &Entry<'_>, start: u64, depth: usize) -> Option<()> {
        let field = member.as_field(start).filter(|field| field.offset < 1 << 48)?;
        if let Some(bits) = field.bits {
            self.scalars.push((field.offset, (bits.shift + bits.width).div_ceil(8).into(), Class::Integer));
            return Some(());
        }
        if member.declared_type()?.bare()?.has(gimli::DW_AT_GNU_vector) {
            return None;
        }
        let shape = member.shape()?;
        self.has_array_or_union |= !shape.lengths.is_empty();
        let count = shape.lengths.iter().fold(1, |count: u64, length| count.saturating_mul(length.unwrap_or(0)));
        let element = index.defined(shape.element)?;
        let stride = element.size()?.clamp(1, 16);
        (0..count.min(16 / stride))
            .try_for_each(|at| self.add(index, element.clone(), field.offset + at * stride, depth + 1))
    }

    fn add_scalar(&mut self, ty: &Entry<'_>, offset: u64) -> Option<()> {
        let size = ty.size().filter(|&size| size <= 16 && ty.tag() != gimli::DW_TAG_array_type)?;
        let (class, alignment) = match ty.encoding() {
            Some(gimli::DW_ATE_float) if size == 16 => {
                (self.has_long_double, self.alignment) = (true, self.alignment.max(16));
                // `__float128` has the same size and encoding.
                return (ty.name()? == "long double").then_some(());
            }
            Some(gimli::DW_ATE_float) => (Class::Float, size),
            Some(gimli::DW_ATE_complex_float) => (Class::Float, size / 2),
            Some(gimli::DW_ATE_decimal_float) => return None,
            Some(_) => (Class::Integer, size),
            None => (Class::Integer, size.min(8)),
        };
        self.is_packed |= !offset.is_multiple_of(alignment.max(1));
        self.alignment = self.alignment.max(alignment);
        self.scalars.extend((size > 0).then_some((offset, size, class)));
        Some(())
    }
}

/// Whether C++ forbids copying a class bit by bit, its members aside. clang says so, but gcc does not.
fn is_nontrivial(class: &Entry<'_>, children: &[Entry<'_>]) -> bool {
    if let Some(convention) = class.number(gimli::DW_AT_calling_convention) {
        return convention == gimli::DW_CC_pass_by_reference.0.into();
    }
    let without_arguments = |name: String| name.split('<').next().map(str::to_owned);
    let class_name = class.name().and_then(without_arguments);
    let methods = || children.iter().filter(|child| child.tag() == gimli::DW_TAG_subprogram);
    let takes_own_class = |method: &&Entry<'_>| {
        let source =
            method.parameters().get(1).filter(|_| method.parameters().len() == 2).and_then(Entry::declared_type);
        let reference =
            source.and_then(|it| it.bare()).filter(|it| is_pointer(it.tag()) && it.tag() != gimli::DW_TAG_pointer_type);
        reference.and_then(|it| it.declared_type()?.bare()).is_some_and(|it| it.name() == class.name())
    };
    let copiers: Vec<_> = methods().filter(|method| method.name() == class_name).filter(takes_own_class).collect();
    let destructors = methods().filter(|method| method.name().is_some_and(|name| name.starts_with('~')));
    let is_written = |method: &Entry<'_>| {
        let is_defaulted = method.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
        !is_defaulted && !method.has(gimli::DW_AT_artificial) && !method.has(gimli::DW_AT_deleted)
    };
    children.iter().any(|child| child.has(gimli::DW_AT_virtuality))
        || destructors.chain(copiers.iter().copied()).any(is_written)
        || !copiers.is_empty() && copiers.iter().all(|copier| copier.has(gimli::DW_AT_deleted))
}
