//! The runtime, as `build.rs` compiled it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use abi::PAGE;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol};

#[repr(C, align(8))]
struct Aligned<T: ?Sized>(T);

static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/runtime")));
static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::parse().expect("build.rs links a valid image"));

/// The code and data that are injected into each program.
pub struct Image {
    bytes: Vec<u8>,
    text: &'static [u8],
    data_start: u64,
    size: u64,
    /// Each is the offset of a pointer, and the offset at which it points.
    pointers: Vec<(usize, u64)>,
    symbols: HashMap<&'static str, Range<u64>>,
}

impl Image {
    /// The one image.
    pub fn get() -> &'static Self {
        &IMAGE
    }

    fn parse() -> object::Result<Self> {
        let file = ElfFile64::<LittleEndian>::parse(&FILE.0)?;
        let (mut bytes, mut data_start, mut size) = (Vec::new(), u64::MAX, 0);
        for segment in file.segments() {
            bytes.resize(segment.address() as usize, 0);
            bytes.extend(segment.data()?);
            size = (segment.address() + segment.size()).next_multiple_of(PAGE as u64);
            if segment.permissions().writable() {
                data_start = data_start.min(segment.address() / PAGE as u64 * PAGE as u64);
            }
        }
        let relocations = file.dynamic_relocations().into_iter().flatten();
        let pointers = relocations.map(|(offset, relocation)| (offset as usize, relocation.addend() as u64)).collect();
        let symbols = file.symbols().filter_map(|symbol| {
            Some((symbol.name().ok()?.strip_prefix("rvtrace_")?, symbol.address()..symbol.address() + symbol.size()))
        });
        let text = file.section_by_name(".text").map_or(Ok(&[][..]), |section| section.data())?;
        Ok(Self { bytes, text, data_start, size, pointers, symbols: symbols.collect() })
    }

    /// Its size in memory, in whole pages.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// All its code.
    pub fn text(&self) -> &[u8] {
        self.text
    }

    /// Where its writable pages start. Those before are executable.
    pub fn data_start(&self) -> u64 {
        self.data_start
    }

    /// The bytes that it starts with if it is at `base`. The rest is zero.
    pub fn at(&self, base: u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(offset, target) in &self.pointers {
            bytes[offset..offset + 8].copy_from_slice(&(base + target).to_le_bytes());
        }
        bytes
    }

    /// The offset of what the runtime exports as `rvtrace_{name}`.
    pub fn offset_of(&self, name: &str) -> u64 {
        self.symbols[name].start
    }

    /// The code of the function that the runtime exports as `rvtrace_{name}`.
    pub fn code_of(&self, name: &str) -> &[u8] {
        let range = &self.symbols[name];
        &self.bytes[range.start as usize..range.end as usize]
    }
}
