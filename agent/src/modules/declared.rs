//! A module's code and debug information, as the generator of probes asks about them.

use std::ops::Range;

use abi::PAGE;
use probes::{
    Fetch, Field, Integer, Marker, Obstacle, Operator, Parameters, Term, Text, Type, TypeId, TypeKind, Types,
};
use symbols::{Address, Arithmetic, CLibrary, Copied, Declarations, Module, SlotTarget, UnwindRule, Whereabouts};

/// An error lists no more fields than this.
pub const MOST_FIELDS: usize = 24;

pub struct Code<'a>(pub &'a Module);

impl Text for Code<'_> {
    fn bytes_from(&self, address: u64) -> &[u8] {
        self.0.bytes_from(Address(address))
    }

    fn segments(&self) -> Vec<Range<u64>> {
        let executable = self.0.segments().iter().filter(|segment| segment.executable);
        executable.map(|segment| segment.address.0..segment.address.0 + segment.file_size).collect()
    }

    fn region(&self, address: u64) -> Option<Range<u64>> {
        const SYSCALL_AND_RETURN: &[u8] = b"\x0f\x05\xc3";
        let around = |address| self.0.code_region(Address(address)).map(|region| region.start.0..region.end.0);
        // musl has a label between these two, which would leave its cancellation points without a return.
        let is_cut_off = |at: u64| {
            self.bytes_from(at.wrapping_sub(2)).starts_with(SYSCALL_AND_RETURN) && around(at) == Some(at..at + 1)
        };
        let region = around(address - u64::from(is_cut_off(address)))?;
        Some(region.start..region.end + u64::from(is_cut_off(region.end)))
    }

    fn landing_pads(&self, address: u64) -> Vec<u64> {
        self.0.landing_pads(Address(address)).into_iter().map(|pad| pad.0).collect()
    }

    fn is_described(&self, address: u64) -> bool {
        // A stripped musl has neither, and no tables in its code.
        self.0.c_library() == Some(CLibrary::Musl) && !self.0.has_symbols() || self.0.has_function_at(Address(address))
    }

    fn has_frame(&self, address: u64) -> bool {
        self.0
            .unwind_rule(Address(address))
            .is_some_and(|rule| !matches!(rule, UnwindRule::FromSp { cfa_offset: 8, .. }))
    }

    fn return_address_slot(&self, address: u64) -> Option<(u16, i32)> {
        const RBP: u16 = 6;
        const RSP: u16 = 7;
        let (register, offset) = match self.0.unwind_rule(Address(address))? {
            UnwindRule::FromSp { cfa_offset, .. } => (RSP, cfa_offset),
            UnwindRule::FromBp { cfa_offset, .. } => (RBP, cfa_offset),
            _ => return None,
        };
        // A probe reads the word unchecked, so it must be near.
        (8..=PAGE as i32).contains(&offset).then(|| (register, offset - 8))
    }

    fn code_behind(&self, slot: u64) -> Option<u64> {
        if let SlotTarget::Own(address) = self.0.slot_target(Address(slot))? { Some(address.0) } else { None }
    }
}

pub struct Declared<'a>(pub &'a Declarations);

impl Types for Declared<'_> {
    fn of_argument(&self, function: u64, index: u8) -> Option<TypeId> {
        self.0.signature(Address(function))?.integers.get(usize::from(index))?.map(id)
    }

    fn of_result(&self, function: u64) -> Option<TypeId> {
        self.0.signature(Address(function))?.result.map(id)
    }

    fn lacks_argument(&self, function: u64, index: u8) -> bool {
        self.0.signature(Address(function)).is_some_and(|signature| signature.lacks_integer(index.into()))
    }

    fn lacks_result(&self, function: u64) -> bool {
        self.0.signature(Address(function)).is_some_and(|signature| signature.result.is_none())
    }

    fn of_variable(&self, variable: u64) -> Option<TypeId> {
        self.0.type_of_variable(Address(variable)).map(id)
    }

    fn is_atomic(&self, variable: u64) -> bool {
        self.0.type_of_variable(Address(variable)).is_some_and(|ty| self.0.is_atomic(ty))
    }

    fn address_of(&self, symbol: &str) -> Option<u64> {
        self.0.variable(symbol).map(|address| address.0)
    }

    fn kind(&self, ty: TypeId) -> TypeKind {
        match self.0.kind(symbols::TypeId(ty.0)) {
            symbols::TypeKind::Integer { bytes: bytes @ (1 | 2 | 4 | 8), signed } => {
                TypeKind::Integer(Integer { bytes, signed })
            }
            symbols::TypeKind::Float { bytes: 4 } => TypeKind::Single,
            symbols::TypeKind::Float { bytes: 8 } => TypeKind::Double,
            symbols::TypeKind::Pointer(Some(inner)) => TypeKind::Pointer(id(inner)),
            symbols::TypeKind::Array(inner) => TypeKind::Array(id(inner)),
            symbols::TypeKind::Record => TypeKind::Record,
            _ => TypeKind::Other,
        }
    }

    fn field(&self, record: TypeId, name: &str) -> Result<Field, Obstacle> {
        let record = symbols::TypeId(record.0);
        let found = self.0.field(record, name).ok_or_else(|| Obstacle::NoField {
            record: self.0.type_name(record),
            field: name.into(),
            fields: self.0.field_names(record).into_iter().take(MOST_FIELDS).collect(),
        })?;
        Ok(Field { offset: found.offset, ty: id(found.ty), bits: found.bits.map(|bits| (bits.shift, bits.width)) })
    }
}

fn id(ty: symbols::TypeId) -> TypeId {
    TypeId(ty.0)
}

pub fn parameters(copy: &Copied) -> Parameters {
    let terms = |all: &[Option<Whereabouts>]| all.iter().map(|place| place.as_ref().map(term)).collect();
    let types = copy.signature.integers.iter().map(|ty| ty.map(id)).collect();
    Parameters { integers: terms(&copy.integers), floats: terms(&copy.floats), types }
}

pub fn marker(module: &Module, marker: &symbols::Marker) -> Marker {
    let argument = |(place, kind)| {
        let ty = match kind {
            symbols::TypeKind::Integer { bytes, signed } => Type::Integer(Integer { bytes, signed }),
            symbols::TypeKind::Float { bytes: 4 } => Type::Single,
            _ => Type::Double,
        };
        (term(&place).narrow(ty.storage()), ty)
    };
    Marker {
        provider: marker.provider.into(),
        arguments: module.marker_arguments(marker).into_iter().map(|found| found.map(argument)).collect(),
        semaphore: marker.semaphore.map(|semaphore| semaphore.0),
    }
}

fn term(place: &Whereabouts) -> Term {
    match place {
        &Whereabouts::Constant(value) => Term::Constant(value),
        &Whereabouts::Register(number) => Fetch::Register(number).into(),
        Whereabouts::Address(address) => Term::Address(address.0),
        &Whereabouts::Load(ref address, bytes) => Term::Load(Box::new(term(address)), Integer { bytes, signed: false }),
        Whereabouts::Binary(arithmetic, left, right) => {
            let operator = match arithmetic {
                Arithmetic::Add => Operator::Add,
                Arithmetic::Subtract => Operator::Subtract,
                Arithmetic::Multiply => Operator::Multiply,
                Arithmetic::And => Operator::BitAnd,
                Arithmetic::Or => Operator::BitOr,
                Arithmetic::Xor => Operator::BitXor,
                Arithmetic::ShiftLeft => Operator::ShiftLeft,
                Arithmetic::ShiftRight | Arithmetic::ShiftRightSigned => Operator::ShiftRight,
            };
            let signed = matches!(arithmetic, Arithmetic::ShiftRightSigned);
            Term::Binary(operator, signed, Box::new(term(left)), Box::new(term(right)))
        }
    }
}
