//! Finishes the stacks that the runtime had no rules for, and gives it those rules.

use abi::record::MAX_FRAMES;
use abi::unwind::{Cursor, Rule, RuleCache};
use symbols::UnwindRule;

use crate::Layout;

pub struct Unwinder<'a> {
    pub layout: &'a Layout,
    /// The number that stands for the layout in `rules`.
    pub layout_number: u32,
    pub rules: &'a RuleCache,
}

impl Unwinder<'_> {
    /// Adds the frames from `start` on, given a copy of the stack from its `sp` on.
    pub fn finish(&self, start: Cursor, copy: &[u64], frames: &mut Vec<u64>) {
        let read = |address: u64| {
            let offset = address.checked_sub(start.sp).filter(|offset| offset.is_multiple_of(8))?;
            copy.get(offset as usize / 8).copied()
        };
        let rest = std::iter::successors(Some(start), |&frame| self.rule(frame.pc).step(frame, read));
        frames.extend(rest.take(MAX_FRAMES.saturating_sub(frames.len())).map(|frame| frame.pc));
    }

    /// The rule for a frame, which probes know too from now on.
    pub fn rule(&self, pc: u64) -> Rule {
        self.rules.get(self.layout_number, pc).unwrap_or_else(|| {
            let rule = rule_at(self.layout, pc);
            self.rules.insert(self.layout_number, pc, rule);
            rule
        })
    }
}

pub fn rule_at(layout: &Layout, pc: u64) -> Rule {
    match layout.locate(pc).and_then(|(loaded, address)| loaded.module.unwind_rule(address)) {
        Some(UnwindRule::FromSp { cfa_offset, saved_bp }) => Rule::FromSp(cfa_offset, saved_bp.unwrap_or(0)),
        Some(UnwindRule::FromBp { cfa_offset, saved_bp }) => Rule::FromBp(cfa_offset, saved_bp.unwrap_or(0)),
        Some(UnwindRule::Realigned { cfa_slot }) => Rule::Realigned(cfa_slot),
        Some(UnwindRule::Signal) => Rule::Signal,
        Some(UnwindRule::Outermost) => Rule::Outermost,
        None => Rule::Unknown,
    }
}
