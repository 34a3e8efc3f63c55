//! Reads `.dynsym` and `.symtab`.

use std::sync::OnceLock;

use object::elf::{self, Sym64, Versym};
use object::read::elf::{GnuHashTable, HashTable, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadRef};

use crate::elf::{Elf, Header};
use crate::spans::Spans;
use crate::{Address, Module};

/// Symbols with longer names are skipped, so that a string table without ends cannot make a scan quadratic.
const LONGEST_NAME: usize = 1 << 16;
/// Any number of symbols may share a long name. A table counts as absent if its names take more than this for each
/// symbol, and its strings so many times over.
const MOST_SHARED_BYTES: usize = 1 << 10;
const MOST_SHARINGS: usize = 16;

/// The first eight bytes of a symbol, as a little-endian number.
pub type NameStart = u64;

/// A function that a module defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function<'a> {
    /// Its name, still mangled, without a version.
    pub name: &'a [u8],
    /// Its first instruction.
    pub address: Address,
    /// Its size, or 0 if that is not known.
    pub size: u64,
    /// Whether this is a resolver that returns the real function (an IFUNC).
    pub indirect: bool,
    /// Whether this is an old version, which only programs linked long ago call.
    pub obsolete: bool,
}

/// A global or static variable that a module defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable<'a> {
    /// Its name, still mangled, without a version.
    pub name: &'a [u8],
    /// Its first byte.
    pub address: Address,
    /// Its size, or 0 if that is not known.
    pub size: u64,
}

/// An implementation of the C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CLibrary {
    /// The GNU C library.
    Glibc,
    /// musl.
    Musl,
}

/// A function or variable that takes up some addresses.
#[derive(Clone, Copy)]
pub(crate) struct Symbol<'a> {
    pub name: &'a [u8],
    pub start: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Default)]
struct Table<'a> {
    symbols: &'a [Sym64<LE>],
    strings: &'a [u8],
    versions: &'a [Versym<LE>],
    /// Where the module ends. A symbol that reaches further is damaged, and would overflow sums of addresses.
    end: u64,
}

impl<'a> Table<'a> {
    fn of_section(file: &'a Elf, kind: elf::SectionType) -> Option<Self> {
        let sections = file.sections();
        let section = sections.iter().find(|section| section.sh_type(LE) == kind)?;
        let strings = sections.section(section.link(LE)).ok()?.data(LE, file.bytes()).ok()?;
        Some(Self { symbols: section.data_as_array(LE, file.bytes()).ok()?, strings, ..Self::default() })
    }

    /// For a file without section headers, where only a hash table tells how many symbols there are.
    fn of_dynamic_segment(module: &'a Module) -> Option<Self> {
        let count = match module.dynamic_table(elf::DT_HASH) {
            Some(bytes) => HashTable::<Header>::parse(LE, bytes).ok()?.symbol_table_length(),
            None => GnuHashTable::<Header>::parse(LE, module.dynamic_table(elf::DT_GNU_HASH)?)
                .ok()?
                .symbol_table_length(LE)?,
        };
        let symbols = module.dynamic_table(elf::DT_SYMTAB)?.read_slice_at(0, count as usize).ok()?;
        Some(Self { symbols, strings: module.dynamic_table(elf::DT_STRTAB)?, ..Self::default() })
    }

    fn if_sound(self, verdict: &OnceLock<bool>) -> Option<Self> {
        let judge = || {
            let are_all_short = self.strings.chunks_exact(MOST_SHARED_BYTES / 2).all(|chunk| chunk.contains(&0));
            let length = |symbol: &Sym64<LE>| {
                let text = self.strings.get(symbol.st_name(LE) as usize..).unwrap_or_default();
                memchr::memchr(0, text).unwrap_or(text.len())
            };
            let allowed = self.symbols.len() * MOST_SHARED_BYTES + MOST_SHARINGS * self.strings.len();
            are_all_short || self.symbols.iter().try_fold(allowed, |left, it| left.checked_sub(length(it))).is_some()
        };
        verdict.get_or_init(judge).then_some(self)
    }

    fn defined(self) -> impl Iterator<Item = (usize, &'a Sym64<LE>)> {
        self.symbols.iter().enumerate().filter(move |(_, symbol)| {
            let is_inside = symbol.st_value(LE).checked_add(symbol.st_size(LE)).is_some_and(|end| end <= self.end);
            is_inside && !symbol.is_undefined(LE) && !symbol.is_absolute(LE)
        })
    }

    /// The name, and whether it ends in an old version: `.symtab` has `name@OLD` and `name@@DEFAULT`.
    fn name(&self, symbol: &Sym64<LE>) -> Option<(&'a [u8], bool)> {
        let text = self.strings.get(symbol.st_name(LE) as usize..)?;
        let (name, rest) = text.split_at(memchr::memchr2(0, b'@', &text[..text.len().min(LONGEST_NAME)])?);
        (!name.is_empty()).then(|| (name, rest.starts_with(b"@") && !rest.starts_with(b"@@")))
    }

    /// Of several aliases, the one with the fewest leading underscores is the one that people know.
    fn around(self, address: Address, kind: elf::SymbolType, spans: &Spans) -> Option<Symbol<'a>> {
        let ranked = |(index, symbol): (usize, &Sym64<LE>)| {
            let (start, size) = (symbol.st_value(LE), symbol.st_size(LE));
            let covers = symbol.st_type() == kind && address.0.checked_sub(start)? < size;
            let name = covers.then(|| self.name(symbol))??.0;
            let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
            Some(((size, underscores, index), Symbol { name, start, size }))
        };
        let all = self.defined().map(|(index, it)| (index, it.st_value(LE)..it.st_value(LE) + it.st_size(LE)));
        let best = match spans.near(address.0, all) {
            Some(near) => near.filter_map(|index| ranked((index, &self.symbols[index]))).min_by_key(|it| it.0),
            None => self.defined().filter_map(ranked).min_by_key(|it| it.0),
        };
        Some(best?.1)
    }

    fn variables(self) -> impl Iterator<Item = Variable<'a>> {
        self.defined().filter(|(_, symbol)| symbol.st_type() == elf::STT_OBJECT).filter_map(move |(_, symbol)| {
            let (address, size) = (Address(symbol.st_value(LE)), symbol.st_size(LE));
            Some(Variable { name: self.name(symbol)?.0, address, size })
        })
    }

    fn functions(self, module: &'a Module) -> impl Iterator<Item = Function<'a>> {
        self.functions_among(self.defined(), module)
    }

    fn functions_among(
        self,
        symbols: impl Iterator<Item = (usize, &'a Sym64<LE>)>,
        module: &'a Module,
    ) -> impl Iterator<Item = Function<'a>> {
        symbols.filter_map(move |(index, symbol)| {
            let address = Address(symbol.st_value(LE));
            let is_function = match symbol.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC => true,
                // Assembly code often omits the type.
                elf::STT_NOTYPE => !symbol.is_local() && module.code_section(address).is_some(),
                _ => false,
            };
            let (name, named_old) = is_function.then(|| self.name(symbol))??;
            let hidden = self.versions.get(index).is_some_and(|version| version.0.get(LE).is_hidden());
            let indirect = symbol.st_type() == elf::STT_GNU_IFUNC;
            Some(Function { name, address, size: symbol.st_size(LE), indirect, obsolete: named_old || hidden })
        })
    }
}

impl Module {
    /// The functions of `.dynsym`.
    pub fn exported_functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.exported_table().functions(self)
    }

    /// The functions of `.dynsym`, then those of `.symtab`, here or in a debug file. One may be in both.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.tables().flat_map(|table| table.functions(self))
    }

    /// Those of [`Self::functions`] whose names begin in one of these ways, which are sorted. It is many times quicker.
    pub fn functions_starting<'a>(&'a self, starts: &'a [NameStart]) -> impl Iterator<Item = Function<'a>> {
        self.tables().flat_map(move |table| {
            let start = move |symbol: &Sym64<LE>| table.strings.get(symbol.st_name(LE) as usize..)?.first_chunk();
            let is_wanted = move |start: &[u8; 8]| starts.binary_search(&NameStart::from_le_bytes(*start)).is_ok();
            table.functions_among(table.defined().filter(move |(_, symbol)| start(symbol).is_some_and(is_wanted)), self)
        })
    }

    /// The variables of both tables, in the order of [`Self::functions`], without those that each thread has.
    pub fn variables(&self) -> impl Iterator<Item = Variable<'_>> {
        self.tables().flat_map(Table::variables)
    }

    /// The variables of `.dynsym`.
    pub fn exported_variables(&self) -> impl Iterator<Item = Variable<'_>> {
        self.exported_table().variables()
    }

    /// How far from the thread pointer a program has one of its own thread-local variables.
    pub fn thread_local_offset(&self, name: &[u8]) -> Option<i64> {
        let (block, table) = (self.program_header(elf::PT_TLS)?, self.full_table()?);
        let is_it = |symbol: &&Sym64<LE>| symbol.st_type() == elf::STT_TLS && table.name(symbol) == Some((name, false));
        let symbol = table.defined().map(|(_, symbol)| symbol).find(is_it)?;
        let size = block.p_memsz(LE).checked_next_multiple_of(block.p_align(LE).max(1))?;
        Some(symbol.st_value(LE).wrapping_sub(size) as i64)
    }

    /// Whether there is a `.symtab`, here or in a debug file.
    pub fn has_symbols(&self) -> bool {
        self.full_table().is_some()
    }

    /// The C library that this module is, or has linked into it.
    pub fn c_library(&self) -> Option<CLibrary> {
        *self.c_library.get_or_init(|| match self.soname() {
            Some("libc.so.6" | "libpthread.so.0") => Some(CLibrary::Glibc),
            Some("ld-linux-x86-64.so.2") => None,
            _ if self.needs_libraries() => None,
            _ => self.functions().find_map(|function| match function.name {
                b"__libc_setup_tls" => Some(CLibrary::Glibc),
                b"__dls3" | b"__init_libc" | b"__init_tp" => Some(CLibrary::Musl),
                _ => None,
            }),
        })
    }

    /// The C library whose types the module was built with.
    pub fn c_library_used(&self) -> Option<CLibrary> {
        let needed = |name: &str| match name {
            "libc.so.6" => Some(CLibrary::Glibc),
            "libc.so" | "libc.musl-x86_64.so.1" => Some(CLibrary::Musl),
            _ => None,
        };
        self.c_library().or_else(|| self.dynamic_names(elf::DT_NEEDED).find_map(needed))
    }

    pub(crate) fn symbol_around(&self, address: Address, kind: elf::SymbolType) -> Option<Symbol<'_>> {
        self.tables().zip(&self.spans).find_map(|(table, spans)| table.around(address, kind, spans))
    }

    /// The source file of a local symbol, whose name the table has before the symbols of that file.
    pub(crate) fn file_of(&self, symbol: Symbol) -> Option<&[u8]> {
        let table = self.full_table()?;
        let is_it =
            |it: &Sym64<LE>| it.st_value(LE) == symbol.start && table.name(it).is_some_and(|it| it.0 == symbol.name);
        let index = table.symbols.iter().position(is_it).filter(|&index| table.symbols[index].is_local())?;
        Some(table.name(table.symbols[..index].iter().rfind(|it| it.st_type() == elf::STT_FILE)?)?.0)
    }

    /// The symbols that it needs from other modules.
    pub fn imported(&self) -> impl Iterator<Item = &[u8]> {
        let table = self.exported_table();
        let undefined = table.symbols.iter().filter(|symbol| symbol.is_undefined(LE));
        undefined.filter_map(move |symbol| Some(table.name(symbol)?.0))
    }

    /// An entry of `.dynsym`, and its name.
    pub(crate) fn dynamic_symbol(&self, index: u32) -> Option<(&Sym64<LE>, &[u8])> {
        let find = || self.dynamic_value(elf::DT_SYMTAB).zip(self.dynamic_value(elf::DT_STRTAB));
        let (symbols, strings) = (*self.dynamic_symbols.get_or_init(find))?;
        let symbol =
            self.bytes_from(Address(symbols)).read_at(u64::from(index) * size_of::<Sym64<LE>>() as u64).ok()?;
        let table = Table { strings: self.bytes_from(Address(strings)), ..Table::default() };
        Some((symbol, table.name(symbol)?.0))
    }

    /// Lazy, so that a search that ends in `.dynsym` opens no debug file.
    fn tables(&self) -> impl Iterator<Item = Table<'_>> {
        std::iter::once(self.exported_table()).chain(std::iter::once_with(|| self.full_table()).flatten())
    }

    fn exported_table(&self) -> Table<'_> {
        let table = Table::of_section(&self.elf, elf::SHT_DYNSYM).or_else(|| Table::of_dynamic_segment(self));
        let table = table.and_then(|table| table.if_sound(&self.has_sound_names[0])).unwrap_or_default();
        let versions = self.dynamic_table(elf::DT_VERSYM).unwrap_or_default().read_slice_at(0, table.symbols.len());
        Table { versions: versions.unwrap_or_default(), end: self.end(), ..table }
    }

    fn full_table(&self) -> Option<Table<'_>> {
        let table = Table::of_section(self.file_with(".symtab")?, elf::SHT_SYMTAB)?;
        Some(Table { end: self.end(), ..table.if_sound(&self.has_sound_names[1])? })
    }

    /// A module that was made from a list of symbols has no segments.
    fn end(&self) -> u64 {
        self.segments().iter().map(|segment| segment.address.0 + segment.memory_size).max().unwrap_or(u64::MAX)
    }
}
