//! Makes room for the sites of one listing, and assembles their trampolines.

use std::collections::BTreeMap;
use std::ops::Range;

use abi::call::syscall::EXIT;
use iced_x86::{Code, Instruction, Register};

use super::assembler::{Assembler, Label, Place, at};
use super::islands::{Islands, short_reach};
use super::late;
use super::stubs::{ResultTest, Stubs};
use super::windows::{JUMP_BYTES, SHORT_JUMP_BYTES, Windows};
use crate::sites::Site;
use crate::sites::steps::Step;
use crate::x86_64::is_lifecycle;
use crate::x86_64::landings::Landings;
use crate::x86_64::listing::{Disassembly, destination, ends_flow, is_call, is_padding};
use crate::{Backend, Gate, Obstacle, Plan, cost};

/// A listing with its sites, by index.
pub struct Region<'a> {
    windows: Windows<'a>,
    sites: BTreeMap<usize, &'a Site>,
    backend: Backend,
    is_limited: bool,
    /// The sites that no control reaches in their own place.
    bypassed: Vec<usize>,
    islands: Islands,
}

/// A window of the module's code, and where control goes instead.
pub struct Patch {
    pub address: u64,
    pub original: Vec<u8>,
    pub trampoline: Label,
    pub door: Door,
    /// Whether other patches must first redirect jumps into it.
    pub waits: bool,
    /// Whether the trampoline starts with a hook.
    pub has_hook: bool,
    /// Whether it leads to a system call that stays in place.
    pub leads_on: bool,
    /// The address of each of its instructions, the copy of that, and whether it is a `syscall`.
    pub copies: Vec<(u64, Label, bool)>,
    /// That of its breakpoint.
    pub gate: Option<&'static Gate>,
}

/// What goes in the place of a window's first bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Door {
    Jump,
    /// A short jump to a long one at this address.
    ViaIsland(u64),
    Breakpoint,
    /// Nothing: all jumps to it have been redirected.
    Bypassed,
}

impl Patch {
    pub fn window(&self) -> Range<u64> {
        self.address..self.address + self.original.len() as u64
    }
}

impl<'a> Region<'a> {
    pub fn new(landings: &'a Landings, plan: &Plan) -> Self {
        let (mut windows, backend) = (Windows::new(landings), plan.backend());
        windows.avoids_page_ends = plan.attaches() && backend != Backend::Ptrace;
        windows.least_bytes = if backend == Backend::Ptrace { 1 } else { JUMP_BYTES };
        let is_limited = plan.budget().is_some();
        Self { windows, sites: BTreeMap::new(), backend, is_limited, bypassed: Vec::new(), islands: Islands::new() }
    }

    /// Makes room for a site, unless the code before it shows that its probes would never do anything.
    pub fn add(&mut self, index: usize, site: &'a Site) -> bool {
        let landings = self.windows.landings;
        let matters = |rax| {
            if site.is_followed {
                is_lifecycle(rax)
            } else {
                ResultTest::of(&site.exit).is_none_or(|test| test.passes(rax))
            }
        };
        if site.is_plain() && !landings.constant_rax(index).is_none_or(matters) {
            return true;
        }
        self.sites.insert(index, site);
        if !site.entry.is_empty() {
            // A loop back to the entry is no call, so it must go past the probe.
            self.windows.cover(index) && landings.jumps_to(index).all(|jump| self.windows.cover(jump))
        } else if landings.listing.instructions[index].code() == Code::Syscall {
            // Unwinders and cancellation expect a thread that waits in the kernel to be in the library's own code.
            self.windows.lead_to(index)
        } else {
            self.windows.cover(index)
        }
    }

    /// For a site that [`Self::add`] found no room for, once all others have theirs.
    pub fn squeeze_in(&mut self, index: usize, site: &'a Site) -> Result<(), Obstacle> {
        let usual = self.windows.least_bytes;
        if usual == JUMP_BYTES && site.entry.is_empty() && self.windows.bypass(index) {
            self.bypassed.push(index);
            return Ok(());
        }
        let has_room = [SHORT_JUMP_BYTES.min(usual), 1].into_iter().any(|bytes| {
            self.windows.least_bytes = bytes;
            self.add(index, site)
        });
        self.windows.least_bytes = usual;
        has_room.then_some(()).ok_or(Obstacle::Immovable)
    }

    /// Finishes making room, and returns the sites that need a breakpoint.
    pub fn settle(&mut self, code: &Disassembly, has_hooks: bool) -> Vec<&'a Site> {
        if self.backend != Backend::Ptrace {
            if has_hooks {
                self.windows.reach_back_to_returns();
            }
            self.islands = self.windows.find_islands(code.text);
        }
        let trapping: Vec<_> = self.windows.chosen.iter().filter(|it| self.door(it) == Door::Breakpoint).collect();
        let is_trapping = |index: usize| trapping.iter().any(|window| window.contains(&index));
        let needs_one = |&(&index, site): &(&usize, &&Site)| {
            let is_led_to = !self.windows.is_moved(index) && is_trapping(index.wrapping_sub(1));
            is_trapping(index)
                || is_led_to
                || !site.entry.is_empty() && self.windows.landings.jumps_to(index).any(is_trapping)
        };
        self.sites.iter().filter(needs_one).map(|(_, &site)| site).collect()
    }

    fn door(&self, window: &Range<usize>) -> Door {
        let Range { start, end } = self.windows.addresses(window);
        match self.islands.get(&start) {
            _ if self.backend == Backend::Ptrace => Door::Breakpoint,
            _ if end - start >= JUMP_BYTES => Door::Jump,
            Some(&island) => Door::ViaIsland(island),
            None if window.len() == 1 && self.bypassed.contains(&window.start) => Door::Bypassed,
            None => Door::Breakpoint,
        }
    }

    /// Makes room for a site in running code, where nothing else can be changed with it.
    pub fn add_late(
        &mut self,
        index: usize,
        site: &'a Site,
        is_free: impl Fn(Range<u64>) -> bool,
    ) -> Result<(), Obstacle> {
        self.sites.insert(index, site);
        let has_room = [JUMP_BYTES, SHORT_JUMP_BYTES, 1].into_iter().any(|bytes| {
            self.windows.least_bytes = bytes.min(self.windows.least_bytes);
            self.windows.cover_alone(index, &is_free)
        });
        if !has_room {
            return Err(Obstacle::Immovable);
        }
        let window = self.windows.addresses(&self.windows.chosen[0]);
        if (SHORT_JUMP_BYTES..JUMP_BYTES).contains(&(window.end - window.start)) && self.backend != Backend::Ptrace {
            // Other return addresses may need their own windows later.
            let instructions = &self.windows.landings.listing.instructions;
            let calls = instructions.iter().filter(|instruction| is_call(instruction));
            let is_spare = |host: Range<u64>| {
                !calls.clone().any(|call| call.next_ip() <= host.start && host.start < call.next_ip() + JUMP_BYTES)
                    && is_free(host)
            };
            self.islands
                .extend(self.windows.make_room(&short_reach(window.start), is_spare).map(|it| (window.start, it)));
        }
        Ok(())
    }

    /// Whether an instruction is the `exit` system call, before which a thread may have no stack.
    fn ends_thread(&self, index: usize) -> bool {
        self.sites.get(&index).is_some_and(|site| site.is_followed)
            && self.windows.landings.constant_rax(index) == Some(EXIT.into())
    }

    /// Those that would go wrong if a window ran in its own place again; `None` if the program or the runtime would.
    fn steps_relying_on(&self, window: &Range<usize>) -> Option<Vec<&'a Step>> {
        let instructions = &self.windows.landings.listing.instructions;
        let index_of = |address| instructions.binary_search_by_key(&address, Instruction::ip).ok();
        let targets = instructions[window.clone()].iter().filter(|it| !is_call(it)).filter_map(destination);
        let targets: Vec<_> = targets.filter_map(index_of).collect();
        let has_door =
            |index| self.windows.chosen.iter().any(|it| it.start == index && self.door(it) != Door::Bypassed);
        if targets.iter().chain([&window.end]).any(|&index| self.windows.is_moved(index) && !has_door(index)) {
            return None;
        }
        // A jump to an entry goes past its probe.
        let mut steps: Vec<_> = targets.iter().filter_map(|it| self.sites.get(it)).flat_map(|it| &it.entry).collect();
        let led_to = usize::from(!self.windows.is_moved(window.end));
        for (_, site) in self.sites.range(window.start..window.end + led_to) {
            steps.extend((!site.is_followed).then_some([&site.entry, &site.before, &site.exit])?.into_iter().flatten());
        }
        Some(steps)
    }

    /// `has_hooks` says whether calls may depart, and so need probes at return addresses later.
    pub fn assemble(&self, code: &Disassembly, stubs: &mut Stubs<'a>, has_hooks: bool) -> Vec<Patch> {
        let listing = &*self.windows.landings.listing;
        let moved = self.windows.chosen.iter().flat_map(Range::clone);
        let labels: BTreeMap<_, _> =
            moved.map(|index| (listing.instructions[index].ip(), stubs.code.label())).collect();
        let place = |address| labels.get(&address).map_or(Place::Module(address), |&label| Place::Label(label));
        let patch = |window: &Range<usize>| {
            let instructions = &listing.instructions[window.clone()];
            let (address, end) = (instructions[0].ip(), instructions[window.len() - 1].next_ip());
            let door = self.door(window);
            let is_breakpoint = door == Door::Breakpoint;
            let has_hook = has_hooks && listing.instructions[..window.start].last().is_some_and(is_call);
            let trampoline = stubs.code.label();
            stubs.code.align(if is_breakpoint { 1 } else { 32 });
            stubs.code.bind(trampoline);
            if has_hook {
                late::add_hook(&mut stubs.code);
            }
            if is_breakpoint && !self.ends_thread(window.end) {
                stubs.trapped();
            }
            let mut copies = Vec::with_capacity(instructions.len());
            for (index, instruction) in window.clone().zip(instructions) {
                let site = self.sites.get(&index);
                site.inspect(|site| stubs.entry(&site.entry, listing, index));
                stubs.code.bind(labels[&instruction.ip()]);
                site.inspect(|site| stubs.arrival(site, (listing, index), place(instruction.next_ip())));
                let copy = stubs.code.label();
                stubs.code.bind(copy);
                copies.push((instruction.ip(), copy, instruction.code() == Code::Syscall));
                relocate(&mut stubs.code, instruction, place);
            }
            let next = self.sites.get(&window.end);
            let led_to = next.filter(|_| !self.windows.is_moved(window.end));
            if let Some(site) = led_to {
                stubs.arrival(site, (listing, window.end), place(listing.instructions[window.end].next_ip()));
            }
            if !instructions.last().is_some_and(ends_flow) {
                let enters_function = next.is_some_and(|site| !site.entry.is_empty());
                stubs.code.jump(if enters_function { Place::Module(end) } else { place(end) });
            }
            let original = code.text.bytes_from(address)[..(end - address) as usize].to_vec();
            let waits = self.windows.jumps_into(window).next().is_some();
            let steps = (is_breakpoint && self.is_limited).then(|| self.steps_relying_on(window)).flatten();
            let hook = has_hook.then_some(&Step::ArriveBack(0));
            let gate = steps.and_then(|steps| stubs.gate(steps.into_iter().chain(hook), cost::BREAKPOINT));
            Patch { address, original, trampoline, door, waits, has_hook, leads_on: led_to.is_some(), copies, gate }
        };
        self.windows.chosen.iter().map(patch).collect()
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
