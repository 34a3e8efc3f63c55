//! The kernel's BTF, as the generator of probes asks about it.

use foldhash::HashMap;
use probes::{Field, Integer, Obstacle, TypeId, TypeKind, Types};

use super::btf::{Btf, Kind};
use crate::modules::MOST_FIELDS;

/// A record of up to this many bytes is passed in registers.
const LARGEST_IN_REGISTERS: u32 = 16;
const REGISTERS: usize = 6;

/// A [`TypeId`] is an index into `tables`, above a type's number there.
#[derive(Default)]
pub struct KernelTypes {
    tables: Vec<Btf>,
    signatures: HashMap<u64, Signature>,
}

struct Signature {
    table: usize,
    prototype: u32,
    is_tracepoint: bool,
    /// By the index of the integer argument; 0 where it is no whole value.
    arguments: Vec<u32>,
    /// Whether there may be more of them.
    is_open: bool,
}

/// A function or tracepoint whose types are wanted.
pub struct Asked<'a> {
    pub name: &'a str,
    pub address: u64,
    pub is_tracepoint: bool,
}

impl KernelTypes {
    /// Looks them all up in one pass over the kernel's own types, or one module's.
    pub fn add(&mut self, btf: Btf, asked: &[Asked]) {
        let wanted = |is_tracepoint| -> HashMap<_, _> {
            let picked = asked.iter().filter(|it| it.is_tracepoint == is_tracepoint);
            picked.map(|it| (it.name.as_bytes(), it.address)).collect()
        };
        let (functions, tracepoints, table) = (wanted(false), wanted(true), self.tables.len());
        let tracepoint = |name: &[u8], prefix: &str| tracepoints.get(name.strip_prefix(prefix.as_bytes())?).copied();
        for item in btf.own().filter(|item| matches!(item.kind, Kind::Function | Kind::Typedef)) {
            let name = btf.string(item.name);
            if item.kind == Kind::Typedef {
                let Some(address) = tracepoint(name, "btf_trace_") else { continue };
                let prototype = btf.item(item.inner()).inner();
                self.signatures.entry(address).or_insert_with(|| Signature::of_tracepoint(&btf, table, prototype));
            } else if let Some(&address) = functions.get(name) {
                self.signatures.insert(address, Signature::of_function(&btf, table, item.inner()));
            } else if let Some(address) = tracepoint(name, super::search::TRACEPOINT) {
                // It has the same parameters, and with their names.
                self.signatures.insert(address, Signature::of_tracepoint(&btf, table, item.inner()));
            }
        }
        self.tables.push(btf);
    }

    pub fn knows(&self, address: u64) -> bool {
        self.signatures.contains_key(&address)
    }

    pub fn prototype(&self, address: u64) -> Option<String> {
        let &Signature { table, prototype, is_tracepoint, .. } = self.signatures.get(&address)?;
        let btf = &self.tables[table];
        Some(if is_tracepoint { btf.parameter_list(prototype, 1) } else { btf.prototype(prototype) })
    }

    fn split(&self, ty: TypeId) -> (&Btf, u32) {
        (&self.tables[(ty.0 >> 32) as usize], ty.0 as u32)
    }
}

impl Signature {
    /// Each argument is one word, after a pointer that is the probe's own.
    fn of_tracepoint(btf: &Btf, table: usize, prototype: u32) -> Self {
        let arguments = btf.item(prototype).parameters().skip(1).map(|[_, ty]| ty).collect();
        Self { table, prototype, is_tracepoint: true, arguments, is_open: false }
    }

    fn of_function(btf: &Btf, table: usize, prototype: u32) -> Self {
        let is_large = |ty| btf.bare(ty).is_record() && btf.bare(ty).size() > LARGEST_IN_REGISTERS;
        let mut arguments = Vec::from_iter(is_large(btf.item(prototype).inner()).then_some(0));
        let is_open = !btf.item(prototype).parameters().all(|[_, ty]| {
            let item = btf.bare(ty);
            let words = if item.is_record() || item.kind == Kind::Integer { item.size().div_ceil(8) } else { 1 };
            // What follows a record on the stack is not in the order of the parameters.
            let is_in_order = ty != 0 && !is_large(ty) && (words < 2 || arguments.len() != REGISTERS - 1);
            arguments.extend((0..words).filter(|_| is_in_order).map(|_| if words == 1 { ty } else { 0 }));
            is_in_order
        });
        Self { table, prototype, is_tracepoint: false, arguments, is_open }
    }

    fn id(&self, ty: u32) -> Option<TypeId> {
        (ty != 0).then_some(TypeId((self.table as u64) << 32 | u64::from(ty)))
    }
}

/// A type of the same table as another.
fn beside(other: TypeId, ty: u32) -> TypeId {
    TypeId(other.0 >> 32 << 32 | u64::from(ty))
}

impl Types for KernelTypes {
    fn of_argument(&self, function: u64, index: u8) -> Option<TypeId> {
        let signature = self.signatures.get(&function)?;
        signature.id(*signature.arguments.get(usize::from(index))?)
    }

    fn of_result(&self, function: u64) -> Option<TypeId> {
        let signature = self.signatures.get(&function)?;
        signature.id(self.tables[signature.table].item(signature.prototype).inner())
    }

    fn lacks_argument(&self, function: u64, index: u8) -> bool {
        self.signatures.get(&function).is_some_and(|it| !it.is_open && it.arguments.len() <= index.into())
    }

    fn lacks_result(&self, function: u64) -> bool {
        self.knows(function) && self.of_result(function).is_none()
    }

    fn of_variable(&self, _: u64) -> Option<TypeId> {
        None
    }

    fn kind(&self, ty: TypeId) -> TypeKind {
        let (btf, id) = self.split(ty);
        let item = btf.bare(id);
        match (item.kind, item.size()) {
            (Kind::Integer | Kind::Enumeration, bytes @ (1 | 2 | 4 | 8)) => {
                TypeKind::Integer(Integer { bytes: bytes as u8, signed: item.is_signed() })
            }
            (Kind::Pointer, _) => TypeKind::Pointer(beside(ty, item.inner())),
            (Kind::Array, _) => TypeKind::Array(beside(ty, item.inner())),
            (Kind::Structure | Kind::Union | Kind::Declared, _) => TypeKind::Record,
            _ => TypeKind::Other,
        }
    }

    fn field(&self, record: TypeId, name: &str) -> Result<Field, Obstacle> {
        let (btf, id) = self.split(record);
        let member = btf.member(btf.bare(id), name.as_bytes()).ok_or_else(|| Obstacle::NoField {
            record: btf.type_name(id),
            field: name.into(),
            fields: nearest(name, btf.members(btf.bare(id)).iter().map(|member| btf.text(member.name)).collect()),
        })?;
        let bits = (member.bits != 0).then_some(((member.bit_offset % 8) as u8, member.bits));
        Ok(Field { offset: u64::from(member.bit_offset / 8), ty: beside(record, member.ty), bits })
    }
}

/// The kernel's structures have hundreds of fields, so the first few would seldom include the one that was meant.
fn nearest(name: &str, mut fields: Vec<String>) -> Vec<String> {
    if fields.len() > MOST_FIELDS {
        fields.sort_by_cached_key(|field| strsim::osa_distance(name, field));
        fields.truncate(MOST_FIELDS);
    }
    fields
}
