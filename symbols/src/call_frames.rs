//! Finds the frame description entry (FDE) that covers an address.

use std::borrow::Cow;
use std::sync::OnceLock;

use gimli::{BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice, LittleEndian};
use gimli::{Reader as _, Section, UnwindOffset, UnwindSection};
use object::LittleEndian as LE;
use object::read::elf::{ProgramHeader, SectionHeader};

use crate::{Address, Module};

pub(crate) type Slice<'a> = EndianSlice<'a, LittleEndian>;
pub(crate) type Fde<'a> = gimli::FrameDescriptionEntry<Slice<'a>>;
type Cie<'a> = gimli::CommonInformationEntry<Slice<'a>>;

/// What FDEs have in common takes a few dozen bytes, and is parsed again for each.
const LONGEST_CIE: usize = 1024;

/// The start of each FDE's code and the FDE's offset, in order.
type Starts = Vec<(u64, usize)>;

/// What is built on first use for sections that come without a search table.
#[derive(Default)]
pub(crate) struct FrameIndex {
    eh_frame: OnceLock<Starts>,
    debug_frame: OnceLock<(Vec<u8>, Starts)>,
}

/// `.eh_frame` or `.debug_frame`.
pub(crate) struct CallFrames<S> {
    pub section: S,
    pub bases: BaseAddresses,
}

impl<'a, S: UnwindSection<Slice<'a>> + Section<Slice<'a>>> CallFrames<S> {
    fn common_entry(section: &S, bases: &BaseAddresses, offset: S::Offset) -> gimli::Result<Cie<'a>> {
        let mut bytes = *section.reader();
        bytes.skip(UnwindOffset::into(offset))?;
        if bytes.read_initial_length()?.0 > LONGEST_CIE {
            return Err(gimli::Error::UnsupportedOffset);
        }
        section.cie_from_offset(bases, offset)
    }

    /// Every FDE up to the first damage that hides where the next one starts.
    pub fn entries(&self) -> impl Iterator<Item = Fde<'a>> {
        let mut entries = self.section.entries(&self.bases);
        let parsed = std::iter::from_fn(move || entries.next().ok()?).filter_map(|entry| match entry {
            CieOrFde::Fde(partial) => partial.parse(Self::common_entry).ok(),
            CieOrFde::Cie(_) => None,
        });
        // The linker leaves the entries of functions that it dropped at address 0.
        parsed.filter(|fde| fde.len() > 0 && fde.initial_address() > 0)
    }

    fn starts(&self) -> Starts {
        let mut starts: Starts = self.entries().map(|fde| (fde.initial_address(), fde.offset())).collect();
        starts.sort_unstable();
        starts
    }

    fn search(&self, starts: &Starts, address: Address) -> Option<Fde<'a>> {
        self.covering(starts[..starts.partition_point(|&(start, _)| start <= address.0)].last()?.1, address)
    }

    fn covering(&self, offset: usize, address: Address) -> Option<Fde<'a>> {
        let fde = self.section.fde_from_offset(&self.bases, offset.into(), Self::common_entry).ok()?;
        fde.contains(address.0).then_some(fde)
    }
}

impl Module {
    pub(crate) fn eh_frame(&self) -> Option<CallFrames<EhFrame<Slice<'_>>>> {
        if let Some((header, bases)) = self.eh_frame_header() {
            return Some(self.eh_frame_at(header.eh_frame_ptr().direct().ok()?, bases));
        }
        let section = self.elf.section(".eh_frame")?;
        let bases = BaseAddresses::default().set_eh_frame(section.sh_addr(LE));
        Some(CallFrames { section: EhFrame::new(section.data(LE, self.elf.bytes()).ok()?, LittleEndian), bases })
    }

    pub(crate) fn eh_frame_entry(&self, address: Address) -> Option<(CallFrames<EhFrame<Slice<'_>>>, Fde<'_>)> {
        if let Some((header, bases)) = self.eh_frame_header()
            && let Some(table) = header.table()
        {
            let start = header.eh_frame_ptr().direct().ok()?;
            let offset = table.lookup(address.0, &bases).ok()?.direct().ok()?.checked_sub(start)?;
            let frames = self.eh_frame_at(start, bases);
            return frames.covering(offset as usize, address).map(|fde| (frames, fde));
        }
        let frames = self.eh_frame()?;
        frames.search(self.frame_index.eh_frame.get_or_init(|| frames.starts()), address).map(|fde| (frames, fde))
    }

    pub(crate) fn debug_frame_entry(&self, address: Address) -> Option<(CallFrames<DebugFrame<Slice<'_>>>, Fde<'_>)> {
        fn frames_of(bytes: &[u8]) -> CallFrames<DebugFrame<Slice<'_>>> {
            CallFrames { section: DebugFrame::new(bytes, LittleEndian), bases: BaseAddresses::default() }
        }
        let (bytes, starts) = self.frame_index.debug_frame.get_or_init(|| {
            let bytes = self.file_with(".debug_frame").and_then(|file| file.debug_section(".debug_frame"));
            let bytes = bytes.map(Cow::into_owned).unwrap_or_default();
            let starts = frames_of(&bytes).starts();
            (bytes, starts)
        });
        let frames = frames_of(bytes);
        frames.search(starts, address).map(|fde| (frames, fde))
    }

    fn eh_frame_header(&self) -> Option<(gimli::ParsedEhFrameHdr<Slice<'_>>, BaseAddresses)> {
        let segment = self.program_header(object::elf::PT_GNU_EH_FRAME)?;
        let bytes = segment.data(LE, self.elf.bytes()).ok()?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(segment.p_vaddr(LE));
        let header = EhFrameHdr::new(bytes, LittleEndian).parse(&bases, 8).ok()?;
        // gimli's search multiplies by the table's length unchecked.
        let count = header.table().map_or(0, |table| table.iter(&bases).size_hint().0);
        (count <= bytes.len()).then_some((header, bases))
    }

    fn eh_frame_at(&self, start: u64, bases: BaseAddresses) -> CallFrames<EhFrame<Slice<'_>>> {
        let section = EhFrame::new(self.bytes_from(Address(start)), LittleEndian);
        CallFrames { section, bases: bases.set_eh_frame(start) }
    }
}
