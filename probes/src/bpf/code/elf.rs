//! Writes a program as the ELF file that a compiler would have made of it.

use object::write::{Object, Relocation, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use super::instructions::{CALL, Function};
use crate::bpf::PROGRAM_NAME;
use crate::bpf::layout::THREAD_WORDS;

const ROUTINES: &str = ".text";
/// BTF's magic number and version.
const MAGIC: u32 = 0x0001_eb9f;

pub fn write(section: &str, main: &Function, others: &[Function]) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::Bpf, Endianness::Little);
    let (mut types, mut placed) = (Types::new(), Vec::new());
    let sections = [(section, std::slice::from_ref(main)), (ROUTINES, others)];
    for (name, functions) in sections.into_iter().filter(|(_, functions)| !functions.is_empty()) {
        let section = object.add_section(Vec::new(), name.into(), SectionKind::Text);
        types.begin_section(name, functions.len());
        for function in functions {
            let name = match (function.number, function.name) {
                (0, _) => PROGRAM_NAME.into(),
                (number, name) => format!("{}_{number}", name.unwrap_or("loop")),
            };
            let code = function.instructions.as_flattened();
            let start = object.append_section_data(section, code, 8);
            types.add_function(&name, start, function.name.is_some());
            let symbol = object.add_symbol(Symbol {
                name: name.into(),
                value: start,
                size: code.len() as u64,
                kind: SymbolKind::Text,
                scope: SymbolScope::Linkage,
                weak: false,
                section: SymbolSection::Section(section),
                flags: SymbolFlags::None,
            });
            placed.push((function, section, start, symbol));
        }
    }
    placed.sort_by_key(|(function, ..)| function.number);
    for &(function, section, start, _) in &placed {
        for &(index, other) in &function.references {
            let is_call = function.instructions[index][0] == CALL;
            let r_type = if is_call { object::elf::R_BPF_64_32 } else { object::elf::R_BPF_64_64 };
            let (offset, symbol, flags) = (start + 8 * index as u64, placed[other].3, RelocationFlags::Elf { r_type });
            object.add_relocation(section, Relocation { offset, symbol, addend: 0, flags }).expect("it is ELF's own");
        }
    }
    // The kernel lets only programs with such a licence read memory.
    for (name, bytes) in types.sections().into_iter().chain([("license", b"Dual MIT/GPL\0".into())]) {
        let section = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        object.append_section_data(section, &bytes, 4);
    }
    object.write().expect("all of it is valid")
}

/// The BTF that tells the kernel which functions are routines, and that those take a thread's block.
struct Types {
    names: Vec<u8>,
    types: Vec<u32>,
    count: u32,
    functions: Vec<u32>,
}

impl Types {
    const ROUTINE: u32 = 4;
    const OTHER_FUNCTION: u32 = 5;

    fn new() -> Self {
        let mut all = Self { names: vec![0], types: Vec::new(), count: Self::OTHER_FUNCTION, functions: vec![8] };
        let [word, thread] = ["word", "thread"].map(|name| all.name(name));
        let kind = |number: u32| number << 24;
        all.types.extend([word, kind(1), 8, 64]);
        all.types.extend([thread, kind(4), 8 * THREAD_WORDS as u32]);
        all.types.extend([0, kind(2), 2]);
        all.types.extend([0, kind(13) + 1, 1, thread, 3]);
        all.types.extend([0, kind(13), 1]);
        all
    }

    fn name(&mut self, name: &str) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend(name.bytes().chain([0]));
        offset
    }

    fn begin_section(&mut self, name: &str, functions: usize) {
        let name = self.name(name);
        self.functions.extend([name, functions as u32]);
    }

    fn add_function(&mut self, name: &str, start: u64, is_routine: bool) {
        let (name, prototype) = (self.name(name), if is_routine { Self::ROUTINE } else { Self::OTHER_FUNCTION });
        self.types.extend([name, 12 << 24 | u32::from(is_routine), prototype]);
        self.count += 1;
        self.functions.extend([start as u32, self.count]);
    }

    fn sections(self) -> [(&'static str, Vec<u8>); 2] {
        let bytes = |header: [u32; 6], body: &[u32]| -> Vec<u8> {
            header.iter().chain(body).flat_map(|word| word.to_le_bytes()).collect()
        };
        let [types, functions] = [&self.types, &self.functions].map(|words| 4 * words.len() as u32);
        let mut btf = bytes([MAGIC, 24, 0, types, types, self.names.len() as u32], &self.types);
        btf.extend(self.names);
        [(".BTF", btf), (".BTF.ext", bytes([MAGIC, 24, 0, functions, functions, 0], &self.functions))]
    }
}
