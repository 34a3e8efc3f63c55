//! Probes that go in while the program runs, at the addresses to which departed calls return.

use std::ops::Range;

use super::assembler::{Assembled, Assembler, Label, Place, distance};
use super::region::{Door, Region};
use super::stubs::Stubs;
use super::trampolines::Trampolines;
use crate::sites::Site;
use crate::sites::steps::Step;
use crate::x86_64::branches::BranchTargets;
use crate::x86_64::landings::Landings;
use crate::x86_64::listing::Disassembly;
use crate::{Obstacle, Plan};

/// A short jump over a long one. It can be aimed and then switched on by one byte, while threads run through it.
const HOOK: [u8; HOOK_BYTES as usize] = [0xeb, 5, 0xe9, 0, 0, 0, 0];
/// The size of the hook that a trampoline has if it starts at a return address.
pub const HOOK_BYTES: u64 = 7;

/// The code for one return address.
pub struct LateProbe {
    code: Assembled,
    start: Label,
    /// How control gets there.
    pub entry: LateEntry,
}

/// Addresses are as the module's file has them, and offsets are in the probe's code.
#[derive(Clone, Debug)]
pub enum LateEntry {
    /// A trampoline has taken the place already, and has a hook here.
    Hook(u64),
    /// These instructions make way for a jump.
    Window(Range<u64>),
    /// The first make way for a short jump to an island in the second, whose own trampoline is at this offset.
    ViaIsland(Range<u64>, Range<u64>, u64),
    /// There is room only for a breakpoint.
    Breakpoint,
}

pub fn add_hook(code: &mut Assembler) {
    code.bytes(&HOOK);
}

impl Trampolines {
    pub fn late_probe(&self, plan: &Plan, code: &Disassembly, address: u64, area: u64) -> Result<LateProbe, Obstacle> {
        let mut site = Site::default();
        site.before.push(Step::ArriveBack(address));
        let mut stubs = Stubs::new(plan, &Default::default());
        let start = stubs.code.label();
        if let Some(offset) = self.hook_at(address) {
            let hook = area.wrapping_add(offset);
            stubs.code.bind(start);
            stubs.before(&site.before);
            stubs.code.jump(Place::Module(hook.wrapping_add(HOOK_BYTES)));
            return Ok(LateProbe { code: stubs.finish(), start, entry: LateEntry::Hook(hook) });
        }
        let (listing, index) = code.find(address).ok_or(Obstacle::Undecodable)?;
        let landings = Landings::with(code, listing, self.branch_targets.get_or_init(|| BranchTargets::new(code)));
        let mut region = Region::new(&landings, plan);
        region.add_late(index, &site, |window| !self.overlaps(window))?;
        let patches = region.assemble(code, &mut stubs, false);
        let (code, own) = (stubs.finish(), &patches[0]);
        let entry = match (own.door, patches.get(1)) {
            (Door::Jump, _) => LateEntry::Window(own.window()),
            (Door::ViaIsland(_), Some(host)) => {
                LateEntry::ViaIsland(own.window(), host.window(), code.offset_of(host.trampoline))
            }
            _ => LateEntry::Breakpoint,
        };
        Ok(LateProbe { code, start: own.trampoline, entry })
    }
}

impl LateProbe {
    /// How many bytes it takes.
    pub fn size(&self) -> u64 {
        self.code.size()
    }

    /// The bytes to put at `area`, and the address of its start; `None` if that is too far from the module.
    pub fn link(&self, area: u64, bias: u64, runtime: u64) -> Option<(Vec<u8>, u64)> {
        Some((self.code.link(area, bias, runtime)?, area + self.code.offset_of(self.start)))
    }
}

impl LateEntry {
    /// Whether the bytes of a hook show it to be switched off.
    pub fn is_idle_hook(bytes: &[u8]) -> bool {
        bytes.starts_with(&HOOK[..3])
    }

    /// What to write where, in this order, to switch a hook on.
    pub fn switch_on(hook: u64, to: u64) -> Option<[(u64, Vec<u8>); 2]> {
        Some([(hook + 3, distance(hook + HOOK_BYTES, to)?.into()), (hook + 1, vec![0])])
    }
}
