//! Chooses the instruction that takes the uprobe for each site.
//!
//! That is the site's own where it can be. A probe moves on to one that the kernel emulates, which saves a trap, or past
//! one that can have no uprobe. A `syscall` can have none and cannot be passed, so all that lead to it get one.

use std::collections::BTreeSet;

use abi::call::syscall::OF_SETTINGS;
use iced_x86::{Code, FlowControl, Instruction, Mnemonic};

use super::effects::{Effects, holds, value_after};
use super::registers::{self, COUNT, FLAGS, RAX, RBP, RSP, SYSTEM_CALL_ARGUMENTS};
use super::{View, is_emulated, is_probeable};
use crate::bpf::{Action, Work};
use crate::sites::steps::Step;
use crate::sites::{Blocked, Site, Sites};
use crate::x86_64::landings::Landings;
use crate::x86_64::listing::{ends_flow, is_call, is_padding};
use crate::x86_64::{Disassembly, is_lifecycle};
use crate::{Fetch, Obstacle, Operator, Term};

/// How many instructions a probe may move on.
const FARTHEST: usize = 12;

/// What some work must find as it is at its site.
struct Needs {
    registers: BTreeSet<u16>,
    memory: bool,
    /// An event must be raised even if the site's first load faults.
    comes_first: bool,
}

struct Placer<'a> {
    code: &'a Disassembly<'a>,
    landings: &'a Landings,
    sites: &'a Sites,
}

/// Each action with the address of its probe. Those at one address are in the order in which they must run.
pub fn place(code: &Disassembly, sites: &Sites) -> Result<Vec<(u64, Action)>, Blocked> {
    let landings = Landings::of_all(code, sites.by_address.keys().filter_map(|&address| code.around(address)));
    let (mut placed, mut early, mut blocked) = (Vec::new(), Vec::new(), Blocked::new());
    for (&address, site) in &sites.by_address {
        let result = code.find(address).ok_or(Obstacle::Undecodable).and_then(|(listing, index)| {
            let placer = Placer { code, landings: &landings[&listing.region.start], sites };
            placer.site(index, site, &mut placed, &mut early).ok_or(Obstacle::NoUprobe)
        });
        blocked.extend(result.err().into_iter().flat_map(|obstacle| site.blocked_by(obstacle)));
    }
    placed.append(&mut early);
    if blocked.is_empty() { Ok(placed) } else { Err(blocked) }
}

impl Placer<'_> {
    /// What is on an instruction before its site goes to `early`.
    fn site(
        &self,
        index: usize,
        site: &Site,
        placed: &mut Vec<(u64, Action)>,
        early: &mut Vec<(u64, Action)>,
    ) -> Option<()> {
        let loops: Vec<_> = self.landings.jumps_to(index).filter(|_| !site.entry.is_empty()).collect();
        let (entry, others) = (site.entry.clone(), [&site.before[..], &site.exit].concat());
        let mut works = match loops.is_empty() {
            true => vec![Work::Steps([entry, others].concat())],
            false => vec![Work::UnlessLooping(entry), Work::Steps(others)],
        };
        works.retain(|work| !matches!(work, Work::Steps(steps) if steps.is_empty()));
        let starts_or_ends_task = |number| is_lifecycle(number) && !OF_SETTINGS.contains(&(number as u32));
        if site.is_followed && self.landings.constant_rax(index).is_none_or(starts_or_ends_task) {
            works.push(Work::Lifecycle);
        }
        let needs = Needs::of(&works);
        match self.move_on(index, &needs) {
            // Such an instruction follows a system call that does not return.
            _ if works.is_empty() || self.instruction(index).mnemonic() == Mnemonic::Hlt => {}
            Some((at, view)) => placed.extend(works.into_iter().map(|work| (at, Action { view: view.clone(), work }))),
            None => {
                for (at, view) in self.ways_in(index, &needs)? {
                    early.extend(works.iter().map(|work| (at, Action { view: view.clone(), work: work.clone() })));
                }
            }
        }
        for jump in loops {
            let (at, view) = self.before(self.instruction(jump), true, &needs)?;
            early.push((at, Action { view, work: Work::Loop(site.entry.clone()) }));
        }
        Some(())
    }

    fn instruction(&self, index: usize) -> &Instruction {
        &self.landings.listing.instructions[index]
    }

    fn is_probeable(&self, instruction: &Instruction) -> bool {
        is_probeable(instruction, self.code.text.bytes_from(instruction.ip()))
    }

    /// The cheapest of the instructions, from the site's on, that still show what is needed.
    fn move_on(&self, first: usize, needs: &Needs) -> Option<(u64, View)> {
        // Which register of the site's each one has, and how much the stack has grown.
        let (mut contents, mut grown): ([_; COUNT as usize], u64) = (std::array::from_fn(|it| Some(it as u16)), 0);
        let mut best = None;
        for (index, instruction) in self.landings.listing.instructions.iter().enumerate().skip(first).take(FARTHEST) {
            // The flags are not followed from one instruction to the next.
            let has_lost_flags = index > first && needs.registers.contains(&FLAGS);
            let Some(view) = view_of(&contents, grown, needs)
                .filter(|_| index == first || !self.landings.is_landing(index) && !has_lost_flags)
            else {
                break;
            };
            let is_probeable = self.is_probeable(instruction);
            if is_probeable && is_emulated(instruction) {
                return Some((instruction.ip(), view));
            }
            best = best.or(is_probeable.then_some((instruction.ip(), view)));
            let effects = Effects::of(instruction);
            let is_in_way = match best {
                Some(_) => effects.writes_memory || effects.reads_memory && needs.comes_first,
                None => effects.writes_memory && needs.memory,
            };
            let is_other_site = index != first && self.sites.by_address.contains_key(&instruction.ip());
            let goes_on =
                instruction.flow_control() == FlowControl::Next && instruction.mnemonic() != Mnemonic::Syscall;
            if is_in_way || is_other_site || !goes_on {
                break;
            }
            let [to, from] = [instruction.op0_register(), instruction.op1_register()].map(registers::number);
            match (instruction.code(), to, from) {
                (Code::Mov_rm64_r64 | Code::Mov_r64_rm64, Some(to), Some(from)) if to != RSP && from != RSP => {
                    contents[usize::from(to)] = contents[usize::from(from)];
                }
                (Code::Sub_rm64_imm8 | Code::Sub_rm64_imm32, Some(RSP), _) => {
                    grown = grown.wrapping_add(instruction.immediate(1));
                }
                _ => effects.written.into_iter().for_each(|written| contents[usize::from(written)] = None),
            }
        }
        best
    }

    /// A probe on each instruction that leads to the site's.
    fn ways_in(&self, index: usize, needs: &Needs) -> Option<Vec<(u64, View)>> {
        let Some(previous) = index.checked_sub(1) else { return Some(vec![self.way_into_region(needs)?]) };
        if self.landings.is_entered_from_elsewhere(index) {
            return None;
        }
        let falling = Some((previous, false)).filter(|_| !ends_flow(self.instruction(previous)));
        let ways = self.landings.jumps_to(index).map(|jump| (jump, true)).chain(falling);
        // Padding that nothing leads to need not take a uprobe.
        let is_dead = |&(index, _): &(usize, bool)| self.landings.is_dead_padding(index);
        ways.filter(|way| !is_dead(way))
            .map(|(index, is_taken)| self.before(self.instruction(index), is_taken, needs))
            .collect()
    }

    /// glibc's `clone` has no unwind information from its system call on, so that begins a region.
    fn way_into_region(&self, needs: &Needs) -> Option<(u64, View)> {
        let start = self.landings.listing.region.start;
        let earlier = self.code.around(start.checked_sub(1)?)?;
        let last =
            earlier.instructions.last().filter(|it| it.next_ip() == start && !ends_flow(it) && !is_padding(it))?;
        self.before(last, false, needs)
    }

    /// A probe for the moment after an instruction, which if it is a branch is taken or not.
    fn before(&self, instruction: &Instruction, is_taken: bool, needs: &Needs) -> Option<(u64, View)> {
        let instruction = Some(instruction).filter(|it| self.is_probeable(it) && !is_call(it))?;
        if needs.registers.contains(&FLAGS) && instruction.rflags_modified() != 0 {
            return None;
        }
        let effects = Some(Effects::of(instruction)).filter(|effects| !(effects.writes_memory && needs.memory))?;
        let condition = match instruction.flow_control() {
            FlowControl::ConditionalBranch if !instruction.is_jcc_short_or_near() => return None,
            FlowControl::ConditionalBranch => Some(holds(instruction, is_taken)),
            _ => None,
        };
        let mut registers = Vec::new();
        for &register in &effects.written {
            // A frame pointer is set by no instruction that is not understood.
            match value_after(instruction, register) {
                Some(value) => registers.push((register, value)),
                None if needs.registers.contains(&register) => return None,
                None => {}
            }
        }
        Some((instruction.ip(), View { registers, condition }))
    }
}

fn view_of(contents: &[Option<u16>], grown: u64, needs: &Needs) -> Option<View> {
    let mut view = View::default();
    for &wanted in needs.registers.union(&[RBP].into()).filter(|&&wanted| wanted != FLAGS) {
        let holder = std::iter::once(wanted).chain(0..COUNT).find(|&it| contents[usize::from(it)] == Some(wanted))?;
        let term = Term::from(Fetch::Register(holder));
        if wanted == RSP && grown != 0 {
            view.registers.push((wanted, term.with(Operator::Add, Term::Constant(grown))));
        } else if holder != wanted {
            view.registers.push((wanted, term));
        }
    }
    Some(view)
}

impl Needs {
    fn of(works: &[Work]) -> Self {
        let mut needs = Self { registers: [RSP].into(), memory: false, comes_first: false };
        for work in works {
            match work {
                Work::Steps(steps) | Work::UnlessLooping(steps) => steps.iter().for_each(|step| needs.add_step(step)),
                Work::Lifecycle => {
                    needs.registers.extend([0, 1, 4].map(|it| SYSTEM_CALL_ARGUMENTS[it]).into_iter().chain([RAX]))
                }
                Work::Loop(_) => {}
            }
        }
        needs
    }

    fn add_step(&mut self, step: &Step) {
        step.terms().into_iter().for_each(|term| self.add_term(term));
        match step {
            Step::Raise(alternatives) => {
                self.comes_first = true;
                self.memory |= alternatives.iter().any(|raise| raise.sources != 0);
            }
            Step::When(_, steps) => steps.iter().for_each(|step| self.add_step(step)),
            Step::Recall(returning) | Step::RecallOwn(returning) => {
                returning.steps.iter().for_each(|step| self.add_step(step));
            }
            _ => {}
        }
    }

    fn add_term(&mut self, term: &Term) {
        match term {
            Term::OnEntry(_) => return,
            &Term::Fetch(fetch) => _ = self.registers.insert(registers::of(fetch)),
            Term::Load(..) | Term::Routine("same_text" | "errno", _) => self.memory = true,
            _ => {}
        }
        term.operands().into_iter().for_each(|operand| self.add_term(operand));
    }
}
