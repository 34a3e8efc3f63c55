//! Puts a module's probes and displaced instructions together.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::assembler::{Assembled, Label, distance};
use super::region::{Door, Patch, Region};
use super::stubs::Stubs;
use super::windows::{JUMP_BYTES, SHORT_JUMP_BYTES};
use crate::sites::{Blocked, Group, Sites};
use crate::x86_64::branches::BranchTargets;
use crate::x86_64::landings::Landings;
use crate::x86_64::listing::Disassembly;
use crate::{Gate, Obstacle, Plan, Way, cost};

/// How far apart trampolines and any part of their module may be.
pub const REACH: u64 = (1 << 31) - (1 << 20);

#[derive(Default)]
pub struct Trampolines {
    code: Assembled,
    /// In order of address.
    patches: Vec<Patch>,
    variables: Vec<Watched>,
    /// For late probes, of which a large program needs thousands.
    pub(super) branch_targets: OnceLock<BranchTargets>,
}

/// An address and a size, with the code for a read and for a write.
type Watched = (u64, u8, [Option<Label>; 2], Option<&'static Gate>);

/// What to write to one process.
#[derive(Default)]
pub struct Linked<'a> {
    /// The trampolines, which go first.
    pub code: Vec<u8>,
    /// An address, the bytes that should be there, and the jump to write over their start. They are in an order in
    /// which the program works after each.
    pub patches: Vec<(u64, &'a [u8], Vec<u8>)>,
    /// In order of address.
    pub breakpoints: Vec<Breakpoint>,
    /// Likewise.
    pub watchpoints: Vec<Watchpoint>,
}

/// A trap in the place of an instruction's first byte.
#[derive(Clone, Copy, Debug)]
pub struct Breakpoint {
    /// Where it goes.
    pub address: u64,
    /// The byte that was there.
    pub original: u8,
    /// Where a thread that hits it must go on.
    pub trampoline: u64,
    /// It may be taken out once this is closed.
    pub gate: Option<&'static Gate>,
}

/// An instruction that runs in a trampoline, where a thread has the same state as at the original.
#[derive(Clone, Copy, Debug)]
pub struct Moved {
    /// Its own address.
    pub original: u64,
    /// Its address in the trampoline.
    pub copy: u64,
    /// Whether it is the first of its window, so that a thread at the original goes to the trampoline by itself.
    pub is_first: bool,
    /// Whether it is a `syscall`, in which a thread may sleep.
    pub is_system_call: bool,
}

/// A variable for a debug register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watchpoint {
    /// It is aligned to its size.
    pub address: u64,
    /// 1, 2, 4 or 8.
    pub bytes: u8,
    /// The code for a thread that has read it. That takes the thread's `rip` and the variable's value on the stack,
    /// below the red zone.
    pub on_read: Option<u64>,
    /// Likewise, for one that has written it.
    pub on_write: Option<u64>,
    /// It may be taken out once this is closed.
    pub gate: Option<&'static Gate>,
}

impl Trampolines {
    pub fn new(plan: &Plan, code: &Disassembly, sites: &Sites) -> Result<Self, Blocked> {
        if sites.by_address.is_empty() && sites.variables.is_empty() {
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
        for (listing, index, _) in &located {
            landings.entry(listing.region.start).and_modify(|landings| landings.note_site(*index));
        }
        let mut regions: BTreeMap<_, _> =
            landings.iter().map(|(&start, landings)| (start, Region::new(landings, plan))).collect();
        // Entries have the fewest choices, so they choose first.
        located.sort_by_key(|(.., site)| site.entry.is_empty());
        located.retain(|(listing, index, site)| {
            regions.get_mut(&listing.region.start).is_some_and(|it| !it.add(*index, site))
        });
        for (listing, index, site) in located {
            if let Some(Err(obstacle)) = regions.get_mut(&listing.region.start).map(|it| it.squeeze_in(index, site)) {
                blocked.extend(site.blocked_by(obstacle));
            }
        }
        for region in regions.values_mut() {
            let trapping = region
                .settle(code, plan.has_departures())
                .into_iter()
                .flat_map(|site| site.blocked_by(Obstacle::NoRoom));
            blocked.extend(trapping.filter(|(need, _)| !plan.may_trap() || need.group == Group::Unmapping));
        }
        if !blocked.is_empty() {
            return Err(blocked);
        }
        let (mut stubs, has_hooks) = (Stubs::new(plan, &sites.bodies), plan.has_departures());
        let mut patches: Vec<_> = regions.values().flat_map(|it| it.assemble(code, &mut stubs, has_hooks)).collect();
        patches.sort_by_key(|patch| patch.address);
        let variables = sites.variables.iter().map(|(&address, variable)| {
            let on_write = stubs.access(&variable.on_write);
            let on_read =
                if variable.on_read == variable.on_write { on_write } else { stubs.access(&variable.on_read) };
            let gate = plan.gate(variable.on_read.iter().chain(&variable.on_write), cost::WATCHPOINT);
            (address, variable.bytes, [on_read, on_write], gate)
        });
        Ok(Self { variables: variables.collect(), code: stubs.finish(), patches, branch_targets: OnceLock::new() })
    }

    pub fn size(&self) -> u64 {
        if self.patches.is_empty() && self.variables.is_empty() { 0 } else { self.code.size() }
    }

    /// How control gets to the probes of an instruction; `None` if they were found to be idle.
    pub fn way_to(&self, address: u64) -> Option<Way> {
        let patch = self.last_before(address + 1)?;
        let is_reached = address < patch.window().end + u64::from(patch.leads_on);
        is_reached.then_some(if patch.door == Door::Breakpoint { Way::Breakpoint } else { Way::Jump })
    }

    /// The offset of the hook of the trampoline that starts at an address.
    pub(super) fn hook_at(&self, address: u64) -> Option<u64> {
        let patch = self.last_before(address + 1).filter(|patch| patch.address == address && patch.has_hook)?;
        Some(self.code.offset_of(patch.trampoline))
    }

    pub(super) fn overlaps(&self, window: Range<u64>) -> bool {
        self.last_before(window.end).is_some_and(|patch| window.start < patch.window().end + u64::from(patch.leads_on))
    }

    fn last_before(&self, end: u64) -> Option<&Patch> {
        self.patches[..self.patches.partition_point(|patch| patch.address < end)].last()
    }

    pub fn moved(&self, area: u64, bias: u64) -> impl Iterator<Item = Moved> {
        self.patches.iter().flat_map(move |patch| {
            patch.copies.iter().map(move |&(address, copy, is_system_call)| Moved {
                original: bias.wrapping_add(address),
                copy: area + self.code.offset_of(copy),
                is_first: address == patch.address,
                is_system_call,
            })
        })
    }

    pub fn link(&self, area: u64, bias: u64, runtime: u64) -> Option<Linked<'_>> {
        let mut linked = Linked { code: self.code.link(area, bias, runtime)?, ..Linked::default() };
        let code_at = |label| area + self.code.offset_of(label);
        let (mut waiting, mut islands, mut short) = (Vec::new(), Vec::new(), Vec::new());
        for patch in &self.patches {
            let (address, trampoline) = (bias.wrapping_add(patch.address), code_at(patch.trampoline));
            let original = &patch.original[..];
            match patch.door {
                Door::Jump if patch.waits => waiting.push((address, original, jump(address, trampoline)?.into())),
                Door::Jump => linked.patches.push((address, original, jump(address, trampoline)?.into())),
                Door::ViaIsland(island) => {
                    let island = bias.wrapping_add(island);
                    islands.push((island, &[][..], jump(island, trampoline)?.into()));
                    // A window of one byte shares the second with what follows it.
                    let jump = short_jump(address, island).into_iter().take(original.len());
                    short.push((address, original, jump.collect()));
                }
                Door::Breakpoint => {
                    linked.breakpoints.push(Breakpoint { address, original: original[0], trampoline, gate: patch.gate })
                }
                Door::Bypassed => {}
            }
        }
        linked.patches.extend([waiting, islands, short].into_iter().flatten());
        linked.watchpoints.extend(self.variables.iter().map(|&(address, bytes, [read, write], gate)| Watchpoint {
            address: bias.wrapping_add(address),
            bytes,
            on_read: read.map(code_at),
            on_write: write.map(code_at),
            gate,
        }));
        Some(linked)
    }
}

/// The jump to write at an address; `None` if it does not reach.
pub fn jump(from: u64, to: u64) -> Option<[u8; JUMP_BYTES as usize]> {
    let [a, b, c, d] = distance(from.wrapping_add(JUMP_BYTES), to)?;
    Some([0xe9, a, b, c, d])
}

/// As [`jump`], for an island, which is within reach.
pub fn short_jump(from: u64, to: u64) -> [u8; SHORT_JUMP_BYTES as usize] {
    [0xeb, to.wrapping_sub(from.wrapping_add(SHORT_JUMP_BYTES)) as u8]
}
