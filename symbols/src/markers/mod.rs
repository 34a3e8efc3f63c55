//! USDT markers: the notes that `sys/sdt.h` leaves about each `nop` that it puts in the code.

mod operand;

use object::LittleEndian as LE;
use object::read::elf::SectionHeader;

use crate::elf::split_string;
use crate::{Address, Module, TypeKind, Whereabouts};

const NT_STAPSDT: u32 = 3;
const NOP: u8 = 0x90;

/// One place of a marker. Several may have one name.
#[derive(Clone, Copy, Debug)]
pub struct Marker<'a> {
    /// The first part of its name.
    pub provider: &'a str,
    /// The second.
    pub name: &'a str,
    /// Its `nop`.
    pub address: Address,
    /// A 16-bit count of its tracers. The program skips the marker while that is 0.
    pub semaphore: Option<Address>,
    operands: &'a str,
}

impl Module {
    /// Those whose notes make sense.
    pub fn markers(&self) -> impl Iterator<Item = Marker<'_>> {
        let base = self.elf.section(".stapsdt.base").map(|section| section.sh_addr(LE));
        let notes = self.elf.section(".note.stapsdt").and_then(|section| section.notes(LE, self.elf.bytes()).ok()?);
        let notes = notes.into_iter().flatten().map_while(Result::ok);
        notes
            .filter(|note| note.name() == b"stapsdt" && note.n_type(LE).0 == NT_STAPSDT)
            .filter_map(move |note| self.marker(note.desc(), base))
    }

    /// Where each argument of a marker is, and its type; `None` for one that cannot be found.
    pub fn marker_arguments(&self, marker: &Marker) -> Vec<Option<(Whereabouts, TypeKind)>> {
        operand::parse_all(marker.operands, &|name| self.only_address_of(name))
    }

    fn marker<'a>(&self, note: &'a [u8], base: Option<u64>) -> Option<Marker<'a>> {
        let (words, mut rest) = note.split_at_checked(24)?;
        let [address, noted_base, semaphore] = [0, 1, 2].map(|index| u64::from_le_bytes(words.as_chunks().0[index]));
        let mut text = || {
            let string;
            (string, rest) = split_string(rest)?;
            str::from_utf8(string).ok()
        };
        // A tool such as prelink moves the sections, and leaves the notes as they were.
        let moved = |address: u64| Address(address.wrapping_add(base.map_or(0, |base| base.wrapping_sub(noted_base))));
        let segment = |Address(at)| self.segments().iter().find(|it| at.wrapping_sub(it.address.0) < it.memory_size);
        let (address, semaphore) = (moved(address), (semaphore != 0).then(|| moved(semaphore)));
        let is_sound = segment(address)?.executable
            && self.bytes_from(address).first() == Some(&NOP)
            && semaphore.is_none_or(|at| segment(at).is_some_and(|segment| segment.writable));
        is_sound.then_some(Marker { provider: text()?, name: text()?, address, semaphore, operands: text()? })
    }

    /// `None` if several statics have the name.
    fn only_address_of(&self, name: &str) -> Option<Address> {
        let all =
            self.variables().map(|it| (it.name, it.address)).chain(self.functions().map(|it| (it.name, it.address)));
        let mut addresses = all.filter(|&(its, _)| its == name.as_bytes()).map(|(_, address)| address);
        addresses.next().filter(|&first| addresses.all(|other| other == first))
    }
}
