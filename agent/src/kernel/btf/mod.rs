//! The running kernel's types, in the BPF Type Format (`Documentation/bpf/btf.rst` in Linux).
//!
//! Every eBPF run waits for this, so loading notes only where each type starts, and a type is decoded when it is asked for.

mod item;
mod names;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Advice, MmapMut};

pub(super) use item::Kind;
use item::{Item, Member};

const FOLDER: &str = "/sys/kernel/btf";
/// The magic number and the version, on a little-endian machine.
const MAGIC: &[u8] = b"\x9f\xeb\x01";
/// No real type has qualifiers or anonymous members this deep.
const DEEPEST: usize = 32;

/// The types of the kernel, or of it and one of its modules. A clone shares them.
#[derive(Clone)]
pub struct Btf(Arc<Table>);

struct Table {
    bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
    strings: Range<usize>,
    /// Where each type is in `bytes`.
    starts: Vec<u32>,
    /// The numbers of the named structures and unions.
    records: Vec<u32>,
    /// A module's types and strings are numbered on from the kernel's.
    base: Option<Btf>,
}

impl Btf {
    /// Reads the running kernel's.
    pub fn load() -> io::Result<Self> {
        Self::read("vmlinux", None)
    }

    /// The offset in bytes of a path such as `task_struct.thread.fsbase`. Anonymous members are looked into.
    pub fn offset_of(&self, path: &str) -> Option<u32> {
        let mut names = path.split('.');
        let outermost = (0, self.record(names.next()?.as_bytes())?);
        let step = |(bits, record), name: &str| {
            let member = self.member(record, name.as_bytes())?;
            Some((member.bit_offset.checked_add(bits)?, self.bare(member.ty)))
        };
        names.try_fold(outermost, step).map(|(bits, _)| bits / 8)
    }

    /// The size in bytes of a structure or union.
    pub fn size_of(&self, record: &str) -> Option<u32> {
        self.record(record.as_bytes()).map(|record| record.size())
    }

    /// With those of a loaded module.
    pub(super) fn with_module(&self, name: &str) -> io::Result<Self> {
        Self::read(name, Some(self.clone()))
    }

    fn read(name: &str, base: Option<Self>) -> io::Result<Self> {
        let path = Path::new(FOLDER).join(name);
        let read = || {
            let mut file = File::open(&path)?;
            // Linux 6.16 and later can map it, which spares a system call for each page.
            if let Ok(map) = crate::sys::shared::map_constant(&file) {
                return Self::index(map, base);
            }
            let mut bytes = MmapMut::map_anon(file.metadata()?.len() as usize)?;
            // Faults of small pages would take longer than the reading.
            _ = bytes.advise(Advice::HugePage);
            file.read_exact(&mut bytes)?;
            Self::index(bytes, base)
        };
        read().map_err(|error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display())))
    }

    fn index(bytes: impl Deref<Target = [u8]> + Send + Sync + 'static, base: Option<Self>) -> io::Result<Self> {
        let damaged = |cause| io::Error::new(io::ErrorKind::InvalidData, cause);
        let header = |index: usize| Some(u32::from_le_bytes(*bytes.as_chunks().0.get(index)?) as usize);
        let section = |index| {
            let start = header(1)? + header(index)?;
            Some(start..start + header(index + 1)?).filter(|it| bytes.starts_with(MAGIC) && it.end <= bytes.len())
        };
        let (types, strings) = section(2).zip(section(4)).ok_or_else(|| damaged("it is not BTF"))?;
        let first = base.as_ref().map_or(1, Self::end);
        let (mut starts, mut records) = (Vec::with_capacity(types.len() / item::HEAD), Vec::new());
        let mut start = types.start;
        while start < types.end {
            let item = Item::at(&bytes[start..types.end]).ok_or_else(|| damaged("it has an unknown kind of type"))?;
            if item.is_record() && item.name != 0 {
                records.push(first + starts.len() as u32);
            }
            starts.push(start as u32);
            start += item.length();
        }
        Ok(Self(Arc::new(Table { bytes: Box::new(bytes), strings, starts, records, base })))
    }

    /// The number after the last type's. `void` is 0.
    fn end(&self) -> u32 {
        self.0.base.as_ref().map_or(1, Self::end) + self.0.starts.len() as u32
    }

    /// The types that its base lacks.
    pub(super) fn own(&self) -> impl Iterator<Item = Item<'_>> {
        self.0.starts.iter().filter_map(|&start| Item::at(&self.0.bytes[start as usize..]))
    }

    /// A number that stands for nothing gives `void`.
    pub(super) fn item(&self, id: u32) -> Item<'_> {
        let index = match &self.0.base {
            Some(base) if id < base.end() => return base.item(id),
            Some(base) => id - base.end(),
            None => id.wrapping_sub(1),
        };
        let start = self.0.starts.get(index as usize);
        start.and_then(|&start| Item::at(&self.0.bytes[start as usize..])).unwrap_or(Item::VOID)
    }

    /// A type without its typedefs and qualifiers, and with its members if it was only declared.
    pub(super) fn bare(&self, id: u32) -> Item<'_> {
        let mut item = self.item(id);
        for _ in 0..DEEPEST {
            match item.kind {
                Kind::Typedef | Kind::Const | Kind::Qualifier => item = self.item(item.inner()),
                Kind::Declared => return self.record(self.string(item.name)).unwrap_or(item),
                _ => break,
            }
        }
        item
    }

    /// The strings from one on.
    fn strings_from(&self, offset: u32) -> &[u8] {
        let skipped = self.0.base.as_ref().map_or(0, |base| base.0.strings.len());
        match (&self.0.base, (offset as usize).checked_sub(skipped)) {
            (Some(base), None) => base.strings_from(offset),
            (_, own) => own.and_then(|own| self.0.bytes[self.0.strings.clone()].get(own..)).unwrap_or_default(),
        }
    }

    pub(super) fn string(&self, offset: u32) -> &[u8] {
        self.strings_from(offset).split(|&byte| byte == 0).next().unwrap_or_default()
    }

    fn is_named(&self, offset: u32, name: &[u8]) -> bool {
        let text = self.strings_from(offset);
        text.get(name.len()) == Some(&0) && text.starts_with(name)
    }

    /// A scan, since a run asks too seldom to repay hashing every name.
    fn record(&self, name: &[u8]) -> Option<Item<'_>> {
        let own = self.0.records.iter().map(|&id| self.item(id)).find(|record| self.is_named(record.name, name));
        own.or_else(|| self.0.base.as_ref()?.record(name))
    }

    pub(super) fn member(&self, record: Item, name: &[u8]) -> Option<Member> {
        self.members(record).into_iter().find(|member| self.is_named(member.name, name))
    }

    /// The named members of a record, with those of its anonymous ones.
    pub(super) fn members(&self, record: Item) -> Vec<Member> {
        let mut all = Vec::new();
        self.add_members(record, 0, DEEPEST, &mut all);
        all
    }

    fn add_members(&self, record: Item, bit_offset: u32, depth: usize, all: &mut Vec<Member>) {
        for member in record.members().filter(|_| depth > 0) {
            let bit_offset = member.bit_offset.saturating_add(bit_offset);
            match member.name {
                0 => self.add_members(self.bare(member.ty), bit_offset, depth - 1, all),
                // Without the record's flag, a bit field has a type of its own.
                _ if let Some((skipped, bits)) = self.bare(member.ty).narrowed() => {
                    all.push(Member { bit_offset: bit_offset.saturating_add(skipped.into()), bits, ..member });
                }
                _ => all.push(Member { bit_offset, ..member }),
            }
        }
    }
}
