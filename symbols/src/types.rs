//! What a DWARF type is made of.

use gimli::Operation::{Plus, PlusConstant, UnsignedConstant};
use gimli::{AttributeValue, DwAte, DwTag};

use crate::entries::{DEEPEST, Entry};

/// A type in one module's [`Declarations`](crate::Declarations).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub u64);

/// What a type is, beneath its typedefs and qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// An integer, enumeration, boolean or character.
    Integer {
        /// Its size: 1, 2, 4 or 8.
        bytes: u8,
        /// Whether it can be negative.
        signed: bool,
    },
    /// A `float` or `double`.
    Float {
        /// Its size: 4 or 8.
        bytes: u8,
    },
    /// A pointer or reference to this type; `None` is `void`.
    Pointer(Option<TypeId>),
    /// An array of this type.
    Array(TypeId),
    /// A structure, class or union.
    Record,
    /// Anything else, such as a function, a wider number, or an array of several dimensions.
    Other,
}

/// A type, seen as an array of zero or more dimensions.
pub(crate) struct Shape<'a> {
    /// Outermost first; `None` where the length is not given.
    pub lengths: Vec<Option<u64>>,
    pub element: Entry<'a>,
}

pub(crate) fn is_record(tag: DwTag) -> bool {
    matches!(tag, gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type)
}

pub(crate) fn is_pointer(tag: DwTag) -> bool {
    matches!(tag, gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type)
}

impl Shape<'_> {
    /// The size of what is left after this many indices.
    pub fn size_from(&self, dimension: usize) -> Option<u64> {
        self.lengths[dimension..].iter().try_fold(self.element.size()?, |size, &length| size.checked_mul(length?))
    }
}

impl<'a> Entry<'a> {
    pub fn type_id(&self) -> TypeId {
        TypeId(self.id().0)
    }

    /// This type without typedefs and qualifiers; `None` if that is `void`.
    pub fn bare(&self) -> Option<Self> {
        let aliases = [
            gimli::DW_TAG_typedef,
            gimli::DW_TAG_const_type,
            gimli::DW_TAG_volatile_type,
            gimli::DW_TAG_restrict_type,
            gimli::DW_TAG_atomic_type,
            gimli::DW_TAG_immutable_type,
            gimli::DW_TAG_packed_type,
            gimli::DW_TAG_shared_type,
        ];
        let mut entry = self.clone();
        for _ in 0..DEEPEST {
            if !aliases.contains(&entry.tag()) {
                return Some(entry);
            }
            entry = entry.declared_type()?;
        }
        None
    }

    pub fn is_atomic(&self) -> bool {
        let Some(bare) = self.bare() else { return false };
        let layers = std::iter::successors(Some(self.clone()), Self::declared_type).take(DEEPEST);
        let is_standard = |path: String| ["std::atomic", "core::sync::atomic::"].iter().any(|it| path.starts_with(it));
        layers.take_while(|layer| layer.id() != bare.id()).any(|layer| layer.tag() == gimli::DW_TAG_atomic_type)
            || bare.has_members() && is_standard(bare.qualified_name())
    }

    /// The type of a variable or member.
    pub fn shape(&self) -> Option<Shape<'a>> {
        self.declared_type()?.as_shape()
    }

    pub fn as_shape(&self) -> Option<Shape<'a>> {
        let (mut lengths, mut element) = (Vec::new(), self.bare()?);
        for _ in 0..DEEPEST {
            if element.tag() != gimli::DW_TAG_array_type {
                return (lengths.len() < DEEPEST).then_some(Shape { lengths, element });
            }
            element.is_dense().then_some(())?;
            lengths.extend(element.lengths());
            element = element.declared_type()?.bare()?;
        }
        None
    }

    /// Whether an array's elements lie one after another from its own address, with no stride or descriptor.
    fn is_dense(&self) -> bool {
        let element = || self.declared_type()?.bare()?.size();
        let is_spaced = |entry: &Self| {
            let differs = |name, scale| {
                entry.has(name) && entry.number(name) != element().and_then(|size| size.checked_mul(scale))
            };
            differs(gimli::DW_AT_byte_stride, 1) || differs(gimli::DW_AT_bit_stride, 8)
        };
        !self.has(gimli::DW_AT_data_location) && !is_spaced(self) && !self.children().iter().any(is_spaced)
    }

    /// The length of each of an array's dimensions, in the order of C: the last is that of neighbouring elements.
    pub fn lengths(&self) -> Vec<Option<u64>> {
        let mut lengths = Vec::from_iter(self.children().iter().map(Self::length));
        let is_by_column = match self.number(gimli::DW_AT_ordering) {
            Some(ordering) => ordering == gimli::DW_ORD_col_major.0.into(),
            None => self.unit.is_fortran(),
        };
        if is_by_column {
            lengths.reverse();
        }
        lengths
    }

    /// That of one dimension. `None` if a bound is missing, or is computed as the program runs.
    fn length(&self) -> Option<u64> {
        if self.has(gimli::DW_AT_count) {
            return self.number(gimli::DW_AT_count);
        }
        // Compilers write a negative bound in a signed form, or as a whole word.
        let bound = |name| self.number(name).map(u64::cast_signed).or_else(|| self.data.attr(name)?.sdata_value());
        let lower = match self.has(gimli::DW_AT_lower_bound) {
            true => bound(gimli::DW_AT_lower_bound)?,
            false => self.unit.language().and_then(gimli::DwLang::default_lower_bound).unwrap_or(0) as i64,
        };
        match (lower, bound(gimli::DW_AT_upper_bound)?) {
            // What g++ writes for `[0]`, which stands for any length.
            (0, -1) => None,
            (lower, upper) => upper.checked_sub(lower)?.checked_add(1)?.max(0).try_into().ok(),
        }
    }

    /// The size of a bare type that is no array. An enumeration or subrange may leave it to the type that it is based on.
    pub fn size(&self) -> Option<u64> {
        let basis = |ty: &Self| {
            let is_derived = matches!(ty.tag(), gimli::DW_TAG_enumeration_type | gimli::DW_TAG_subrange_type);
            (is_derived && !ty.has(gimli::DW_AT_byte_size)).then(|| ty.declared_type()?.bare())?
        };
        let last = std::iter::successors(basis(self), basis).take(DEEPEST).last();
        last.as_ref().unwrap_or(self).own_size()
    }

    /// Only pointers go without one.
    fn own_size(&self) -> Option<u64> {
        let to_method = || self.declared_type().is_some_and(|target| target.tag() == gimli::DW_TAG_subroutine_type);
        let pointer = || if self.tag() == gimli::DW_TAG_ptr_to_member_type && to_method() { 16 } else { 8 };
        self.number(gimli::DW_AT_byte_size).or_else(|| (!self.has(gimli::DW_AT_declaration)).then(pointer))
    }

    pub fn encoding(&self) -> Option<DwAte> {
        let Some(AttributeValue::Encoding(encoding)) = self.data.attr_value(gimli::DW_AT_encoding) else { return None };
        Some(encoding)
    }

    pub fn has_members(&self) -> bool {
        is_record(self.tag())
    }

    /// Whether this is a member or base class that takes up room in its owner.
    pub fn is_stored(&self) -> bool {
        matches!(self.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance) && !self.has(gimli::DW_AT_declaration)
    }

    /// `None` for a virtual base class, whose place varies.
    pub fn member_offset(&self) -> Option<u64> {
        let Some(place) = self.data.attr(gimli::DW_AT_data_member_location) else {
            // Any member may be placed in bits. Those of a bit field are counted with its width.
            let bits = self.number(gimli::DW_AT_data_bit_offset).filter(|_| !self.has(gimli::DW_AT_bit_size));
            return bits.map_or(Some(0), |bits| bits.is_multiple_of(8).then_some(bits / 8));
        };
        // DWARF 2 has only the expression that adds the offset to the owner's address.
        let Some(expression) = place.exprloc_value() else { return place.udata_value() };
        let mut operations = expression.operations(self.unit.parsed.encoding());
        match [(); 3].map(|()| operations.next().ok()) {
            [Some(Some(PlusConstant { value })), Some(None), _]
            | [Some(Some(UnsignedConstant { value })), Some(Some(Plus)), Some(None)] => Some(value),
            _ => None,
        }
    }

    pub fn kind(&self) -> TypeKind {
        self.bare().and_then(|bare| bare.kind_when_bare()).unwrap_or(TypeKind::Other)
    }

    fn kind_when_bare(&self) -> Option<TypeKind> {
        match self.tag() {
            tag if is_record(tag) => Some(TypeKind::Record),
            tag if is_pointer(tag) => {
                Some(TypeKind::Pointer(self.declared_type().filter(|to| to.bare().is_some()).map(|to| to.type_id())))
            }
            // `nullptr_t`.
            gimli::DW_TAG_unspecified_type => Some(TypeKind::Pointer(None)),
            gimli::DW_TAG_array_type if self.lengths().len() == 1 && self.is_dense() => {
                Some(TypeKind::Array(self.declared_type()?.type_id()))
            }
            gimli::DW_TAG_enumeration_type => match self.declared_type() {
                Some(underlying) => underlying.bare()?.number_kind(),
                None => self.number_kind(),
            },
            gimli::DW_TAG_base_type => self.number_kind(),
            _ => None,
        }
    }

    fn number_kind(&self) -> Option<TypeKind> {
        let bytes = self.size().filter(|size| matches!(size, 1 | 2 | 4 | 8))? as u8;
        match self.encoding().unwrap_or(gimli::DW_ATE_signed) {
            gimli::DW_ATE_float if bytes >= 4 => Some(TypeKind::Float { bytes }),
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Some(TypeKind::Integer { bytes, signed: true }),
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_boolean | gimli::DW_ATE_UTF => {
                Some(TypeKind::Integer { bytes, signed: false })
            }
            _ => None,
        }
    }
}
