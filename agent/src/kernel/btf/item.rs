//! One type, as it is stored: a head of three words, and a tail that depends on its kind.

pub const HEAD: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also what no value has as its type: a variable, a section or a tag.
    Void,
    Integer,
    Float,
    Enumeration,
    Pointer,
    Array,
    Structure,
    Union,
    /// A structure or union without its members.
    Declared,
    Typedef,
    Const,
    /// Any other, such as `volatile` or `__user`.
    Qualifier,
    Function,
    Prototype,
}

/// By the kind's number, with the bytes of the tail: a fixed part, and so many for each entry.
const KINDS: [(Kind, u8, u8); 20] = [
    (Kind::Void, 0, 0),
    (Kind::Integer, 4, 0),
    (Kind::Pointer, 0, 0),
    (Kind::Array, 12, 0),
    (Kind::Structure, 0, 12),
    (Kind::Union, 0, 12),
    (Kind::Enumeration, 0, 8),
    (Kind::Declared, 0, 0),
    (Kind::Typedef, 0, 0),
    (Kind::Qualifier, 0, 0),
    (Kind::Const, 0, 0),
    (Kind::Qualifier, 0, 0),
    (Kind::Function, 0, 0),
    (Kind::Prototype, 0, 8),
    (Kind::Void, 4, 0),
    (Kind::Void, 0, 12),
    (Kind::Float, 0, 0),
    (Kind::Void, 4, 0),
    (Kind::Qualifier, 0, 0),
    (Kind::Enumeration, 0, 12),
];

#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub kind: Kind,
    /// An offset into the strings; 0 if it has none.
    pub name: u32,
    /// Its meaning depends on the kind.
    flag: bool,
    size_or_inner: u32,
    tail: &'a [[u8; 4]],
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub name: u32,
    pub ty: u32,
    pub bit_offset: u32,
    /// 0 unless it is a bit field.
    pub bits: u8,
}

impl<'a> Item<'a> {
    pub const VOID: Self = Self { kind: Kind::Void, name: 0, flag: false, size_or_inner: 0, tail: &[] };

    /// `None` if its kind is unknown, or it is cut short.
    #[inline]
    pub fn at(bytes: &'a [u8]) -> Option<Self> {
        let (head, rest) = bytes.as_chunks().0.split_first_chunk()?;
        let [name, info, size_or_inner] = head.map(u32::from_le_bytes);
        let &(kind, fixed, each) = KINDS.get(info as usize >> 24 & 0x7f)?;
        let tail = rest.get(..(usize::from(fixed) + usize::from(each) * (info as usize & 0xff_ffff)) / 4)?;
        Some(Self { kind, name, flag: info >> 31 != 0, size_or_inner, tail })
    }

    /// How many bytes it is stored in.
    pub fn length(&self) -> usize {
        HEAD + size_of_val(self.tail)
    }

    pub fn is_record(&self) -> bool {
        matches!(self.kind, Kind::Structure | Kind::Union)
    }

    /// Of a number or record, in bytes.
    pub fn size(&self) -> u32 {
        self.size_or_inner
    }

    /// What it points at, holds, stands for or returns; for a function, its prototype.
    pub fn inner(&self) -> u32 {
        if self.kind == Kind::Array { self.word(0) } else { self.size_or_inner }
    }

    pub fn is_signed(&self) -> bool {
        if self.kind == Kind::Integer { self.word(0) >> 24 & 1 != 0 } else { self.flag }
    }

    /// Of a declaration.
    pub fn is_of_union(&self) -> bool {
        self.flag
    }

    /// The offset and number of the bits of an integer that has fewer than its bytes do.
    pub fn narrowed(&self) -> Option<(u8, u8)> {
        let [bits, _, offset, _] = (self.kind == Kind::Integer).then(|| self.tail[0])?;
        (u32::from(bits) != self.size().wrapping_mul(8)).then_some((offset, bits))
    }

    /// There are none unless it is a record.
    pub fn members(self) -> impl Iterator<Item = Member> {
        let entries = if self.is_record() { self.tail.as_chunks().0 } else { &[] };
        entries.iter().map(move |entry| {
            let [name, ty, place] = entry.map(u32::from_le_bytes);
            let (bits, bit_offset) = if self.flag { (place >> 24, place & 0xff_ffff) } else { (0, place) };
            Member { name, ty, bit_offset, bits: bits as u8 }
        })
    }

    /// The name and type of each of a prototype's. A last one of type 0 is `...`.
    pub fn parameters(self) -> impl Iterator<Item = [u32; 2]> {
        let entries = if self.kind == Kind::Prototype { self.tail.as_chunks().0 } else { &[] };
        entries.iter().map(|entry| entry.map(u32::from_le_bytes))
    }

    fn word(&self, index: usize) -> u32 {
        u32::from_le_bytes(self.tail[index])
    }
}
