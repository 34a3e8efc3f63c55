//! Writes an ELF core file of a stopped process. The kernel's own would depend on the process's limits and signal
//! handlers, and go wherever the machine sends such files.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use abi::PAGE;

use crate::procfs::{self, Mapping, Memory};
use crate::sys::ptrace::ThreadState;
use crate::{Pid, Tid};

const PAGE_BYTES: u64 = PAGE as u64;
const HEADER_BYTES: usize = 64;
const SEGMENT_BYTES: usize = 56;
/// A count of segments from this one on would need a section header.
const MOST_SEGMENTS: usize = 0xffff;
const NT_FILE: i32 = 0x4649_4c45;
/// How many pages are looked up at once.
const CHUNK_PAGES: usize = 512;
/// The bits of `pagemap` for a page that is in memory or in swap.
const IS_BACKED: u64 = 3 << 62;

/// A mapping, with what `smaps` says of it.
struct Region<'a> {
    mapping: Mapping<'a>,
    flags: Vec<&'a str>,
    /// Whether it has pages that no file has.
    is_changed: bool,
}

/// `threads` are all stopped.
pub fn write(file: &File, pid: Pid, threads: &[ThreadState]) -> io::Result<()> {
    let tid = threads.first().ok_or_else(procfs::gone)?.tid;
    let (smaps, memory) = (fs::read(procfs::path(tid, "smaps"))?, Memory::open(tid)?);
    let (regions, pagemap) = (regions(&smaps), File::open(procfs::path(tid, "pagemap"))?);
    if regions.len() + 1 >= MOST_SEGMENTS {
        return Err(io::Error::other("it has too many mappings"));
    }
    let notes = notes(pid, tid, threads, &regions);
    let notes_start = (HEADER_BYTES + SEGMENT_BYTES * (regions.len() + 1)) as u64;
    let mut head = header(regions.len() as u16 + 1);
    head.extend(segment([libc::PT_NOTE, 0], notes_start, &(0..0), notes.len() as u64));
    let mut end = (notes_start + notes.len() as u64).next_multiple_of(PAGE_BYTES);
    for region in &regions {
        let (range, length) = (&region.mapping.range, region.saved_bytes());
        let rights = [("rd", libc::PF_R), ("wr", libc::PF_W), ("ex", libc::PF_X)];
        let rights = rights.iter().filter(|(flag, _)| region.flags.contains(flag)).map(|(_, bit)| bit).sum();
        head.extend(segment([libc::PT_LOAD, rights], end, range, length));
        let is_anonymous = region.mapping.inode == 0 && region.is_changed;
        copy(&memory, is_anonymous.then_some(&pagemap), range.start..range.start + length, file, end)?;
        end += length;
    }
    head.extend(notes);
    file.write_all_at(&head, 0).and_then(|()| file.set_len(end))
}

fn regions(smaps: &[u8]) -> Vec<Region<'_>> {
    let mut regions: Vec<Region> = Vec::new();
    for line in smaps.split(|&byte| byte == b'\n') {
        regions.extend(Mapping::parse(line).map(|mapping| Region { mapping, flags: Vec::new(), is_changed: false }));
        let mut words = str::from_utf8(line).unwrap_or_default().split_whitespace();
        match (words.next(), regions.last_mut()) {
            (Some("Anonymous:" | "Swap:"), Some(region)) => region.is_changed |= words.next() != Some("0"),
            (Some("VmFlags:"), Some(region)) => region.flags = words.collect(),
            _ => {}
        }
    }
    regions
}

impl Region<'_> {
    /// As the kernel chooses by default: what no file has, and the first page of a file, for its build id.
    fn saved_bytes(&self) -> u64 {
        let Mapping { ref range, shares_writes, offset, inode, path, .. } = self.mapping;
        let is_shared_memory = shares_writes && path.as_os_str().as_bytes().ends_with(b" (deleted)");
        match () {
            () if path == "[vdso]" => range.end - range.start,
            () if self.mapping.is_rvtraces() || self.flags.iter().any(|flag| ["dd", "io"].contains(flag)) => 0,
            () if self.is_changed || is_shared_memory => range.end - range.start,
            () if inode != 0 && offset == 0 && self.flags.contains(&"rd") => PAGE_BYTES,
            () => 0,
        }
    }
}

/// Pages of zeros become holes. With a `pagemap`, those that were never touched are not even read.
fn copy(memory: &Memory, pagemap: Option<&File>, range: Range<u64>, file: &File, start: u64) -> io::Result<()> {
    for chunk in range.clone().step_by(CHUNK_PAGES * PAGE) {
        let pages = CHUNK_PAGES.min((range.end - chunk) as usize / PAGE);
        let mut entries = vec![0xff; 8 * pages];
        pagemap.map_or(Ok(()), |pagemap| pagemap.read_exact_at(&mut entries, chunk / PAGE_BYTES * 8))?;
        let entries = entries.as_chunks().0.iter().map(|&entry| u64::from_ne_bytes(entry));
        for (address, _) in (chunk..).step_by(PAGE).zip(entries).filter(|(_, entry)| entry & IS_BACKED != 0) {
            let page = memory.read_up_to(address, PAGE);
            if page != [0; PAGE] {
                file.write_all_at(&page, start + (address - range.start))?;
            }
        }
    }
    Ok(())
}

fn words(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u8> {
    words.into_iter().flat_map(u64::to_le_bytes)
}

fn header(segments: u16) -> Vec<u8> {
    // 64 bits, little-endian, version 1.
    let mut bytes = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    bytes.extend([libc::ET_CORE, libc::EM_X86_64, 1, 0].map(u16::to_le_bytes).as_flattened());
    bytes.extend(words([0, HEADER_BYTES as u64, 0]));
    let sizes = [0, 0, HEADER_BYTES as u16, SEGMENT_BYTES as u16, segments, 0, 0, 0];
    bytes.extend(sizes.map(u16::to_le_bytes).as_flattened());
    bytes
}

fn segment([kind, rights]: [u32; 2], offset: u64, range: &Range<u64>, saved: u64) -> impl Iterator<Item = u8> + use<> {
    let alignment = if kind == libc::PT_NOTE { 4 } else { PAGE_BYTES };
    words([
        u64::from(kind) | u64::from(rights) << 32,
        offset,
        range.start,
        0,
        saved,
        range.end - range.start,
        alignment,
    ])
}

fn notes(pid: Pid, tid: Tid, threads: &[ThreadState], regions: &[Region]) -> Vec<u8> {
    let mut notes = Vec::new();
    let mut note = |kind: i32, contents: &[u8]| {
        notes.extend([5, contents.len() as i32, kind].map(i32::to_le_bytes).as_flattened());
        notes.extend(b"CORE\0\0\0\0".iter().chain(contents));
        notes.resize(notes.len().next_multiple_of(4), 0);
    };
    note(libc::NT_PRPSINFO, &process_info(pid, tid));
    note(libc::NT_AUXV, &procfs::auxiliary_vector(tid).unwrap_or_default());
    let files = || regions.iter().map(|region| &region.mapping).filter(|it| it.inode != 0 && !it.shares_writes);
    let places = files().flat_map(|file| [file.range.start, file.range.end, file.offset / PAGE_BYTES]);
    let paths = files().flat_map(|file| file.path.as_os_str().as_bytes().iter().copied().chain([0]));
    note(NT_FILE, &Vec::from_iter(words([files().count() as u64, PAGE_BYTES].into_iter().chain(places)).chain(paths)));
    for thread in threads {
        note(libc::NT_PRSTATUS, &thread_status(thread));
        note(libc::NT_FPREGSET, &thread.float_registers);
    }
    notes
}

/// A `struct elf_prpsinfo` with the id, the name and the arguments.
fn process_info(pid: Pid, tid: Tid) -> [u8; 136] {
    let (mut info, name) = ([0; 136], procfs::name(pid));
    let arguments = fs::read(procfs::path(tid, "cmdline")).unwrap_or_default();
    let arguments = arguments.strip_suffix(&[0]).unwrap_or_default().iter().map(|&it| if it == 0 { b' ' } else { it });
    info[24..28].copy_from_slice(&procfs::own_id(pid.leader()).map_or(pid.0, |id| id.0).to_le_bytes());
    info[40..55].iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte);
    info[56..135].iter_mut().zip(arguments).for_each(|(place, byte)| *place = byte);
    info
}

/// A `struct elf_prstatus` with the registers, and the id by which the thread's own memory knows it.
fn thread_status(thread: &ThreadState) -> [u8; 336] {
    let mut status = [0; 336];
    status[32..36].copy_from_slice(&procfs::own_id(thread.tid).unwrap_or(thread.tid).0.to_le_bytes());
    status[112..328].copy_from_slice(&thread.register_bytes());
    status[328] = 1;
    status
}
