//! Finds the fields of a structure, class or union by name.

use std::collections::VecDeque;

use crate::TypeId;
use crate::entries::{DEEPEST, Entry};
use crate::index::Index;

/// A damaged type may contain itself many times, so no more inner types are read after this many members.
const MOST_MEMBERS: usize = 1 << 16;

/// A member of a structure, class or union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// In bytes, from the start of its owner.
    pub offset: u64,
    /// Its type.
    pub ty: TypeId,
    /// Set for a bit field.
    pub bits: Option<Bits>,
}

/// Where a bit field is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// From the lowest bit of the byte at the field's offset. It is below 8.
    pub shift: u8,
    /// From 1 to 64.
    pub width: u8,
}

impl Index {
    /// The owner's own fields, then those of its anonymous members and base classes, which the former may hide.
    pub fn fields(&self, owner: Entry<'_>) -> Vec<(String, Field)> {
        let (mut fields, mut owners, mut seen) = (Vec::new(), VecDeque::from([(owner, 0_u64)]), 0);
        for _ in 0..DEEPEST * DEEPEST {
            let Some((owner, start)) = owners.pop_front().filter(|_| seen < MOST_MEMBERS) else { break };
            let Some(owner) = owner.bare().and_then(|it| self.defined(it)).filter(Entry::has_members) else { continue };
            let children = owner.children();
            seen += children.len();
            for member in children.into_iter().filter(Entry::is_stored) {
                let Some(field) = member.as_field(start) else { continue };
                match member.name() {
                    Some(name) => fields.push((name, field)),
                    None => owners.extend(member.declared_type().map(|inner| (inner, field.offset))),
                }
            }
        }
        fields
    }
}

impl Entry<'_> {
    /// This member, in an owner that lies at `start`.
    pub fn as_field(&self, start: u64) -> Option<Field> {
        let (ty, offset) = (self.declared_type()?, start.checked_add(self.member_offset()?)?);
        let Some(width) = self.number(gimli::DW_AT_bit_size) else {
            return Some(Field { offset, ty: ty.type_id(), bits: None });
        };
        let width = u8::try_from(width).ok().filter(|width| (1..=64).contains(width))?;
        let first = match self.data.attr(gimli::DW_AT_bit_offset) {
            // The older form counts down from the top of a storage unit, and is negative if a packed field overhangs.
            Some(above) => {
                // clang writes that as an unsigned word.
                let above = i128::from(above.udata_value().map(u64::cast_signed).or_else(|| above.sdata_value())?);
                let storage = self.number(gimli::DW_AT_byte_size).or_else(|| ty.bare()?.size())?;
                u64::try_from(i128::from(storage) * 8 - above - i128::from(width)).ok()?
            }
            None => self.number(gimli::DW_AT_data_bit_offset).unwrap_or(0),
        };
        let bits = Some(Bits { shift: (first % 8) as u8, width });
        Some(Field { offset: offset.checked_add(first / 8)?, ty: ty.type_id(), bits })
    }
}
