//! Makes a module from a list of symbols, for code that has no file, such as a running kernel.

use std::path::Path;

use memmap2::MmapMut;
use object::elf::{self, FileHeader64, NoteHeader64, SectionHeader64, Sym64};
use object::{LittleEndian as LE, Pod, pod};

use crate::elf::Elf;
use crate::{Address, Module, ModuleError};

/// The sections after the null one. The string table holds their names too.
const SECTIONS: [(&str, elf::SectionType); 3] =
    [(".symtab", elf::SHT_SYMTAB), (".note.gnu.build-id", elf::SHT_NOTE), (".strtab", elf::SHT_STRTAB)];
const STRING_TABLE: u16 = 3;

/// A function or variable.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its first byte.
    pub address: Address,
    /// In bytes.
    pub size: u64,
    /// Whether it is a function.
    pub is_code: bool,
}

impl Module {
    /// A module that has these symbols, and no code or data.
    pub fn of_symbols<'a>(
        path: &Path,
        build_id: &[u8],
        symbols: impl Iterator<Item = Listed<'a>>,
    ) -> Result<Self, ModuleError> {
        let mut strings = vec![0];
        let mut string = |text: &str| {
            let start = strings.len() as u32;
            strings.extend_from_slice(text.as_bytes());
            strings.push(0);
            start
        };
        let names = SECTIONS.map(|(name, _)| string(name));
        let table: Vec<_> = symbols.map(|listed| symbol(listed, string(listed.name))).collect();
        let contents = [pod::bytes_of_slice(&table), &note(build_id), &strings];

        let mut sections = [zeroed::<SectionHeader64<LE>>(); 1 + SECTIONS.len()];
        let mut end = size_of::<FileHeader64<LE>>() + size_of_val(&sections);
        for (index, section) in sections[1..].iter_mut().enumerate() {
            section.sh_name.set(LE, names[index]);
            section.sh_type.set(LE, SECTIONS[index].1);
            section.sh_offset.set(LE, end as u64);
            section.sh_size.set(LE, contents[index].len() as u64);
            section.sh_link.set(LE, STRING_TABLE.into());
            end += contents[index].len();
        }
        let (header, mut map) = (header(sections.len() as u16), MmapMut::map_anon(end)?);
        let mut rest = &mut map[..];
        for part in [pod::bytes_of(&header), pod::bytes_of_slice(&sections)].into_iter().chain(contents) {
            std::io::Write::write_all(&mut rest, part)?;
        }
        Self::of(Elf::of(map.make_read_only()?, path)?)
    }
}

fn header(sections: u16) -> FileHeader64<LE> {
    let mut header = zeroed::<FileHeader64<LE>>();
    let ident = &mut header.e_ident;
    (ident.magic, ident.class, ident.data) = (elf::ELFMAG, elf::ELFCLASS64, elf::ELFDATA2LSB);
    header.e_type.set(LE, elf::ET_DYN);
    header.e_machine.set(LE, elf::EM_X86_64);
    header.e_shoff.set(LE, size_of::<FileHeader64<LE>>() as u64);
    header.e_shentsize.set(LE, size_of::<SectionHeader64<LE>>() as u16);
    header.e_shnum.set(LE, sections);
    header.e_shstrndx.set(LE, elf::SymbolSection(STRING_TABLE));
    header
}

fn symbol(listed: Listed, name: u32) -> Sym64<LE> {
    let mut symbol = Sym64::default();
    symbol.st_name.set(LE, name);
    symbol.set_st_info(elf::STB_GLOBAL, if listed.is_code { elf::STT_FUNC } else { elf::STT_OBJECT });
    // Any section will do to show that it is defined.
    symbol.st_shndx.set(LE, elf::SymbolSection(1));
    symbol.st_value.set(LE, listed.address.0);
    symbol.st_size.set(LE, listed.size);
    symbol
}

fn note(build_id: &[u8]) -> Vec<u8> {
    let mut header = zeroed::<NoteHeader64<LE>>();
    header.n_namesz.set(LE, 4);
    header.n_descsz.set(LE, build_id.len() as u32);
    header.n_type.set(LE, elf::NT_GNU_BUILD_ID);
    [pod::bytes_of(&header), b"GNU\0", build_id].concat()
}

fn zeroed<T: Pod>() -> T {
    *pod::from_bytes(pod::bytes_of_slice(&[0_u64; 8])).expect("no header has over 64 bytes").0
}
