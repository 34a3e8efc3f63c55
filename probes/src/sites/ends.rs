//! The sites at which memory is given up, and the locks in it end.

use std::collections::BTreeSet;

use abi::call::Operation;

use super::steps::{self, AtInstruction, Step};
use super::{Finder, Group, Need, Sites};
use crate::deletes::Finding;
use crate::{Fetch, Term};

impl Finder<'_> {
    pub(super) fn add_delete_sites(&self, sites: &mut Sites, left_out: &BTreeSet<Group>) {
        let Some(operation) = self.plan.end_of_granule() else { return };
        for &Finding { address, ref bytes } in &self.deletes {
            let need = Need { group: Group::EndOfLocks(address), of: None };
            if !left_out.contains(&need.group) {
                let routine = if bytes.is_some() { "end_locks_in" } else { "end_locks_at_free" };
                let step = end_of_locks(routine, operation, address, Fetch::Argument(0).into(), bytes.clone());
                steps::add(&mut sites.needed(address, [need]).before, step);
            }
        }
    }
}

pub fn end_of_locks(
    routine: &'static str,
    operation: Operation,
    address: u64,
    start: Term,
    bytes: Option<Term>,
) -> Step {
    let operands = [start, bytes.unwrap_or(Term::Constant(0))];
    Step::AtInstruction(AtInstruction { routine, conditions: Vec::new(), operation, operands, address })
}
