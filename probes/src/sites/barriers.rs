//! The sites of C++'s barriers, which are at instructions and not at functions.

use std::collections::BTreeSet;
use std::sync::Arc;

use abi::call::COMPLETION;

use super::steps::{self, Call, Return, Step};
use super::{Finder, Group, Need, Sites};
use crate::barriers::{Deed, Finding};
use crate::x86_64::operand;
use crate::{Fetch, Term};

impl Finder<'_> {
    pub(super) fn add_barrier_sites(&self, sites: &mut Sites, left_out: &BTreeSet<Group>) {
        for &Finding { address, ref deed } in &self.barriers {
            let group = Group::Barrier(if let Deed::BeginCompletion(end) = *deed { end } else { address });
            if left_out.contains(&group) {
                continue;
            }
            let need = [Need { group, of: None }];
            let step = match deed {
                Deed::Arrive(phase) => call("arrive", phase.clone(), None),
                Deed::Poll(phase) => call("depart", phase.clone(), Some(operand::has_zero_flag(false))),
                Deed::BeginCompletion(_) => call("depart", Term::Constant(COMPLETION), None),
                Deed::EndCompletion => call("arrive", Term::Constant(COMPLETION), None),
                Deed::Await { exits } => {
                    let depart = call("depart", Term::OnEntry(Box::new(Fetch::Argument(0).into())), None);
                    // A pointcut on the same function has the three keys from its address on.
                    let returning = Arc::new(Return::new(address + 3, Fetch::ReturnAddress.into(), vec![depart]));
                    exits.iter().for_each(|&exit| sites.needed(exit, need).exit.push(Step::Recall(returning.clone())));
                    sites.needed(address, need).entry.push(Step::Remember(returning));
                    continue;
                }
            };
            steps::add(&mut sites.needed(address, need).before, step);
        }
    }
}

fn call(routine: &'static str, value: Term, condition: Option<Term>) -> Step {
    Step::Call(Call { value, conditions: Vec::from_iter(condition), ..Call::plain(routine, 0) })
}
