//! Puts a module's probes and displaced instructions together.

use std::collections::BTreeMap;
use std::ops::Range;

use iced_x86::{Code, Instruction, Register};

use super::assembler::{Assembled, Assembler, Label, Place, at, distance};
use super::landings::Landings;
use super::listing::{Disassembly, Listing, destination, ends_flow, is_call, is_padding};
use super::stubs::{ResultTest, Stubs};
use super::system_calls::is_lifecycle;
use super::windows::{JUMP_BYTES, Windows};
use crate::inline::Obstacle;
use crate::inline::sites::{Blocked, Site, Sites};

/// How far apart trampolines and any part of their module may be.
pub const REACH: u64 = (1 << 31) - (1 << 20);

#[derive(Default)]
pub struct Trampolines {
    code: Assembled,
    /// In an order in which the program works after each.
    patches: Vec<Patch>,
}

struct Patch {
    address: u64,
    original: Vec<u8>,
    trampoline: Label,
    /// Whether other patches must first redirect jumps into it.
    waits: bool,
}

/// What to write to one process.
pub struct Linked<'a> {
    /// The trampolines, which go first.
    pub code: Vec<u8>,
    /// In order: an address, the bytes that should be there, and the jump to write over their start.
    pub patches: Vec<(u64, &'a [u8], [u8; JUMP_BYTES as usize])>,
}

impl Trampolines {
    pub fn new(code: &Disassembly, sites: &Sites) -> Result<Self, Blocked> {
        if sites.by_address.is_empty() {
            return Ok(Self::default());
        }
        let (mut blocked, mut located) = (Blocked::new(), Vec::new());
        for (&address, site) in &sites.by_address {
            match code.find(address) {
                Some((listing, index)) => located.push((listing, index, site)),
                None => blocked.extend(site.blocked_by(Obstacle::Undecodable)),
            }
        }
        let mut landings = Landings::of_all(code, located.iter().map(|(listing, ..)| listing.clone()));
        for (listing, index, _) in located.iter().filter(|(.., site)| !site.entry.is_empty()) {
            landings.entry(listing.region.start).and_modify(|landings| landings.pin(listing.instructions[*index].ip()));
        }
        let mut regions: BTreeMap<_, _> =
            landings.iter().map(|(&start, landings)| (start, Region::new(landings))).collect();
        // Entries have the fewest choices, so they choose first.
        located.sort_by_key(|(.., site)| site.entry.is_empty());
        for (listing, index, site) in located {
            if regions.get_mut(&listing.region.start).is_some_and(|region| !region.add(index, site)) {
                blocked.extend(site.blocked_by(Obstacle::NoRoom(listing.instructions[index].ip())));
            }
        }
        if !blocked.is_empty() {
            return Err(blocked);
        }
        let (mut stubs, mut patches) = (Stubs::new(&sites.bodies), Vec::new());
        regions.values().for_each(|region| region.assemble(code, &mut stubs, &mut patches));
        patches.sort_by_key(|patch| patch.waits);
        Ok(Self { code: stubs.finish(), patches })
    }

    pub fn size(&self) -> u64 {
        if self.patches.is_empty() { 0 } else { self.code.size() }
    }

    pub fn link(&self, area: u64, bias: u64, runtime: u64) -> Option<Linked<'_>> {
        let patches = self.patches.iter().map(|patch| {
            let (address, trampoline) =
                (bias.wrapping_add(patch.address), area + self.code.offset_of(patch.trampoline));
            let [a, b, c, d] = distance(address.wrapping_add(JUMP_BYTES), trampoline)?;
            Some((address, &patch.original[..], [0xe9, a, b, c, d]))
        });
        Some(Linked { code: self.code.link(area, bias, runtime)?, patches: patches.collect::<Option<_>>()? })
    }
}

/// A listing with its sites, by index.
struct Region<'a> {
    windows: Windows<'a>,
    sites: BTreeMap<usize, &'a Site>,
}

impl<'a> Region<'a> {
    fn new(landings: &'a Landings) -> Self {
        Self { windows: Windows::new(landings), sites: BTreeMap::new() }
    }

    /// Makes room for a site, unless the code before it shows that its probes would never do anything.
    fn add(&mut self, index: usize, site: &'a Site) -> bool {
        let landings = self.windows.landings;
        let matters = |rax| {
            if site.is_system_call {
                is_lifecycle(rax)
            } else {
                ResultTest::of(&site.exit).is_none_or(|test| test.passes(rax))
            }
        };
        if site.entry.is_empty() && !landings.constant_rax(index).is_none_or(matters) {
            return true;
        }
        self.sites.insert(index, site);
        if !site.entry.is_empty() {
            // A loop back to the entry is no call, so it must go past the probe.
            self.windows.cover(index) && landings.jumps_to(index).all(|jump| self.windows.cover(jump))
        } else if site.is_system_call {
            // Unwinders and cancellation expect a thread that waits in the kernel to be in the library's own code.
            self.windows.lead_to(index)
        } else {
            self.windows.cover(index)
        }
    }

    fn assemble(&self, code: &Disassembly, stubs: &mut Stubs<'a>, patches: &mut Vec<Patch>) {
        let listing: &Listing = &self.windows.landings.listing;
        let moved = self.windows.chosen.iter().flat_map(Range::clone);
        let labels: BTreeMap<_, _> =
            moved.map(|index| (listing.instructions[index].ip(), stubs.code.label())).collect();
        let place = |address| labels.get(&address).map_or(Place::Module(address), |&label| Place::Label(label));
        for window in &self.windows.chosen {
            let instructions = &listing.instructions[window.clone()];
            let (start, end) = (instructions[0].ip(), instructions[window.len() - 1].next_ip());
            let trampoline = stubs.code.label();
            stubs.code.align(32);
            stubs.code.bind(trampoline);
            for (index, instruction) in window.clone().zip(instructions) {
                let site = self.sites.get(&index);
                site.inspect(|site| stubs.entry(&site.entry, listing, index));
                stubs.code.bind(labels[&instruction.ip()]);
                site.inspect(|site| stubs.exit(&site.exit));
                if site.is_some_and(|site| site.is_system_call) {
                    stubs.system_call(place(instruction.next_ip()));
                }
                relocate(&mut stubs.code, instruction, place);
            }
            if self.sites.get(&window.end).is_some_and(|site| site.is_system_call) && !self.windows.is_moved(window.end)
            {
                stubs.system_call(place(listing.instructions[window.end].next_ip()));
            }
            if !instructions.last().is_some_and(ends_flow) {
                let enters_function = self.sites.get(&window.end).is_some_and(|site| !site.entry.is_empty());
                stubs.code.jump(if enters_function { Place::Module(end) } else { place(end) });
            }
            let original = code.text.bytes_from(start)[..(end - start) as usize].to_vec();
            let waits = self.windows.jumps_into(window).next().is_some();
            patches.push(Patch { address: start, original, trampoline, waits });
        }
    }
}

fn relocate(code: &mut Assembler, instruction: &Instruction, place: impl Fn(u64) -> Place) {
    let mut moved = *instruction;
    let return_address = is_call(instruction).then(|| code.label());
    if let Some(label) = return_address {
        // The callee returns to the original code, where unwinders know their way.
        code.aimed(Instruction::with1(Code::Push_rm64, at(Register::RIP, 0)).expect("it fits"), label);
        moved.set_code(if instruction.is_call_near() { Code::Jmp_rel32_64 } else { Code::Jmp_rm64 });
    }
    match destination(instruction) {
        Some(target) if is_call(instruction) => code.aimed(moved, Place::Module(target)),
        Some(target) => code.aimed(moved, place(target)),
        None if is_padding(instruction) && instruction.code() != Code::Int3 => {}
        None if moved.is_ip_rel_memory_operand() => code.aimed(moved, Place::Module(moved.ip_rel_memory_address())),
        None => code.add(Ok(moved)),
    }
    if let Some(label) = return_address {
        code.bind(label);
        code.address(Place::Module(instruction.next_ip()));
    }
}
