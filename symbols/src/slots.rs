//! Tells what the loader will write into a slot of the global offset table.

use object::elf::{self, Rela64, Relr64};
use object::read::elf::{Rela, RelrIterator, SectionHeader, Sym};
use object::{LittleEndian as LE, Pod, ReadRef};

use crate::elf::Header;
use crate::{Address, Module};

/// What a slot points at once the module is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotTarget<'a> {
    /// This address of the same module.
    Own(Address),
    /// What the resolver (an IFUNC) at this address returns.
    Resolver(Address),
    /// Another module's symbol, without its version.
    Imported(&'a [u8]),
}

pub(crate) struct Relocation {
    slot: u64,
    kind: elf::RelocationType,
    symbol: u32,
    addend: u64,
}

impl Module {
    /// What `slot` will hold; `None` if that is no address, or is not known.
    pub fn slot_target(&self, slot: Address) -> Option<SlotTarget<'_>> {
        let relocations = self.relocations.get_or_init(|| self.read_relocations());
        let Ok(index) = relocations.binary_search_by_key(&slot.0, |relocation| relocation.slot) else {
            let stored = self.word_at(slot.0).filter(|&word| word != 0 && !self.elf.is_position_independent())?;
            return Some(SlotTarget::Own(Address(stored)));
        };
        let Relocation { kind, symbol, addend, .. } = relocations[index];
        let addend = match kind {
            elf::R_X86_64_RELATIVE => return Some(SlotTarget::Own(Address(addend))),
            elf::R_X86_64_IRELATIVE => return Some(SlotTarget::Resolver(Address(addend))),
            elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT => 0,
            elf::R_X86_64_64 => addend,
            _ => return None,
        };
        let (symbol, name) = self.dynamic_symbol(symbol)?;
        let address = Address(symbol.st_value(LE).wrapping_add(addend));
        match (symbol.is_undefined(LE), symbol.st_type()) {
            (true, _) => (addend == 0).then_some(SlotTarget::Imported(name)),
            (false, elf::STT_GNU_IFUNC) => (addend == 0).then_some(SlotTarget::Resolver(address)),
            (false, _) => (!symbol.is_absolute(LE)).then_some(SlotTarget::Own(address)),
        }
    }

    /// Each slot that the loader writes an address to, or that the linker has.
    pub fn slots(&self) -> impl Iterator<Item = (Address, SlotTarget<'_>)> {
        let slots = self.relocations.get_or_init(|| self.read_relocations()).iter().map(|it| Address(it.slot));
        // Where the module's address is fixed, the linker has filled most of them in.
        let table = self.elf.section(".got").filter(|_| !self.elf.is_position_independent());
        let words = |table: &elf::SectionHeader64<LE>| {
            let (start, bytes) = (table.sh_addr(LE), self.bytes_from(Address(table.sh_addr(LE))).len() as u64);
            (0..table.sh_size(LE).min(bytes) / 8).map(move |index| Address(start.wrapping_add(8 * index)))
        };
        let slots = slots.chain(table.into_iter().flat_map(words));
        slots.filter_map(|slot| Some((slot, self.slot_target(slot)?)))
    }

    /// The variables of libraries that the loader moves into this program, by their symbols and new addresses.
    pub fn adopted_variables(&self) -> impl Iterator<Item = (&[u8], Address)> {
        let all = self.sized_table::<Rela64<LE>>(elf::DT_RELA, elf::DT_RELASZ).iter();
        all.filter(|it| it.r_type(LE, false) == elf::R_X86_64_COPY)
            .filter_map(|it| Some((self.dynamic_symbol(it.r_sym(LE, false))?.1, Address(it.r_offset(LE)))))
    }

    fn read_relocations(&self) -> Vec<Relocation> {
        let mut tables: Vec<&[Rela64<LE>]> =
            vec![self.sized_table(elf::DT_RELA, elf::DT_RELASZ), self.sized_table(elf::DT_JMPREL, elf::DT_PLTRELSZ)];
        // A static program has no dynamic segment, and calls its resolvers itself.
        if self.program_header(elf::PT_DYNAMIC).is_none() {
            let sections = self.elf.sections();
            let own =
                sections.iter().find(|it| it.sh_type(LE) == elf::SHT_RELA && it.sh_flags(LE).contains(elf::SHF_ALLOC));
            tables.extend(own.and_then(|section| section.data_as_array(LE, self.elf.bytes()).ok()));
        }
        let plain = tables.into_iter().flatten().map(|it| Relocation {
            slot: it.r_offset(LE),
            kind: it.r_type(LE, false),
            symbol: it.r_sym(LE, false),
            addend: it.r_addend(LE) as u64,
        });
        let packed = RelrIterator::<Header>::new(LE, self.sized_table::<Relr64<LE>>(elf::DT_RELR, elf::DT_RELRSZ));
        let relative =
            |slot| Some(Relocation { slot, kind: elf::R_X86_64_RELATIVE, symbol: 0, addend: self.word_at(slot)? });
        let mut relocations: Vec<_> = plain.chain(packed.filter_map(relative)).collect();
        // They come in a few sorted runs, which the stable sort merges.
        relocations.sort_by_key(|relocation| relocation.slot);
        relocations
    }

    fn sized_table<T: Pod>(&self, start: elf::DynamicTag, size: elf::DynamicTag) -> &[T] {
        let count = self.dynamic_value(size).unwrap_or(0) as usize / size_of::<T>();
        self.dynamic_table(start).and_then(|bytes| bytes.read_slice_at(0, count).ok()).unwrap_or_default()
    }

    fn word_at(&self, address: u64) -> Option<u64> {
        self.bytes_from(Address(address)).first_chunk().copied().map(u64::from_le_bytes)
    }
}
