//! Damage to an ELF file, in place, so that the rest of it stays where its headers say.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use super::edge;
use super::recording::leb128;

/// For a file that is only read.
pub fn anywhere(sound: Vec<u8>, rng: &mut Rng) -> Result<Vec<u8>> {
    let mut parts = sections(&sound, |_| true)?;
    let header = ElfFile64::<LittleEndian>::parse(&*sound)?.elf_header();
    let program_headers =
        usize::from(header.e_phnum.get(LittleEndian)) * usize::from(header.e_phentsize.get(LittleEndian));
    let headers = [0..size_of_val(header) + program_headers, header.e_shoff.get(LittleEndian) as usize..sound.len()];
    parts.extend(std::iter::repeat_n(headers, 4).flatten());
    Ok(damage(sound, &parts, rng))
}

/// For a program that will be run: only what neither the loader nor the program reads.
pub fn where_nothing_runs(sound: Vec<u8>, rng: &mut Rng) -> Result<Vec<u8>> {
    let is_inert = |name: &str| [".debug_", ".symtab", ".strtab", ".eh_frame"].iter().any(|it| name.starts_with(it));
    let parts = sections(&sound, is_inert)?;
    Ok(damage(sound, &parts, rng))
}

/// Those with the most structure are there several times.
fn sections(bytes: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Range<usize>>> {
    let mut parts = Vec::new();
    for section in ElfFile64::<LittleEndian>::parse(bytes)?.sections() {
        let name = section.name()?;
        let weight = match name {
            ".debug_info" => 12,
            ".symtab" | ".eh_frame" | ".debug_abbrev" | ".debug_line" | ".debug_loclists" | ".debug_rnglists" => 4,
            _ => 1,
        };
        if let Some((start, length @ 1..)) = section.file_range().filter(|_| is_wanted(name)) {
            parts.extend(std::iter::repeat_n(start as usize..(start + length) as usize, weight));
        }
    }
    Ok(parts)
}

fn damage(mut bytes: Vec<u8>, parts: &[Range<usize>], rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.usize(1..=3) {
        let part = &mut bytes[parts[rng.usize(..parts.len())].clone()];
        for _ in 0..rng.usize(1..=6) {
            once(part, rng);
        }
    }
    bytes
}

fn once(part: &mut [u8], rng: &mut Rng) {
    let (at, width) = (rng.usize(..part.len()), 1 << rng.u8(..4));
    let (at, new) = match rng.u8(..7) {
        0 | 1 => (at / width * width, edge(rng).to_le_bytes()[..width].to_vec()),
        2 => (at, leb128(edge(rng))),
        3 => (at, vec![part[at] ^ (1 << rng.u8(..8))]),
        4 => (at, part[rng.usize(..part.len())..].iter().copied().take(width).collect()),
        // What may be a reference to another entry of DWARF is pointed at the start of its own, to make a cycle.
        _ => {
            let is_reference = |word: &[u8; 4]| (32..part.len()).contains(&(u32::from_le_bytes(*word) as usize));
            let at = (at..part.len()).find(|&at| part[at..].first_chunk().is_some_and(is_reference)).unwrap_or(at);
            (at, (at.saturating_sub(rng.usize(1..=10)) as u32).to_le_bytes().to_vec())
        }
    };
    part[at..].iter_mut().zip(new).for_each(|(old, new)| *old = new);
}
