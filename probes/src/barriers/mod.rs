//! Finds what threads do at C++'s `std::barrier` in a module's code, which needs no debug information.
//!
//! libstdc++ and libc++ have one algorithm. An arrival reads the barrier's *phase*, a byte, and takes a *ticket*. The last
//! thread to get one runs the completion function and stores the next phase, and a wait polls until it sees that. Any of
//! it may be inlined, so a barrier goes by the address of its phase.

mod arrivals;
mod completions;
mod departures;
mod names;
mod reads;

use std::collections::BTreeSet;

use iced_x86::Code;

use crate::Term;
use crate::x86_64::Disassembly;
use crate::x86_64::branches::mentions;
use crate::x86_64::flow::Flow;
pub use names::{BarrierNames, BarrierRole};

/// Something that happens before one instruction.
#[derive(Clone, Debug)]
pub struct Finding {
    pub address: u64,
    pub deed: Deed,
}

#[derive(Clone, Debug)]
pub enum Deed {
    Arrive(Term),
    /// A function begins that waits for the phase at its first argument.
    Await {
        exits: Vec<u64>,
    },
    /// The phase has just been compared with the thread's token. If they differ, the wait is over.
    Poll(Term),
    /// It has the address of the instruction that ends the completion.
    BeginCompletion(u64),
    EndCompletion,
}

/// The search of one function.
struct Search {
    flow: Flow,
    role: Option<BarrierRole>,
    /// For each instruction, that of the function which it calls.
    callees: Vec<Option<BarrierRole>>,
}

pub fn find(code: &Disassembly, names: &BarrierNames) -> Vec<Finding> {
    use BarrierRole::{Arrive, AwaitChange, Hash, Sleep, Ticket, Wait};
    let names = names.with_stubs(code);
    let search = |hints: Vec<u64>| {
        let listings = code.regions_around(hints).into_iter().filter_map(|region| code.around(region.start));
        listings.map(|listing| Search::new(Flow::new(listing), &names))
    };
    let callers = |roles| mentions(code, &BTreeSet::from_iter(names.addresses(roles)));
    let mut found = Vec::new();
    for search in search(names.addresses(&[Arrive]).chain(callers(&[Hash, Ticket])).collect()) {
        let arrivals = search.arrivals();
        found.extend(arrivals.iter().filter_map(|&it| Some(search.finding(it, Deed::Arrive(search.read_by(it, it)?)))));
        found.extend(search.completions(&arrivals));
    }
    if found.is_empty() {
        return found;
    }
    let waits = names.addresses(&[Wait, AwaitChange]).chain(callers(&[Sleep])).collect();
    found.extend(search(waits).flat_map(|search| search.departures(code)));
    found
}

impl Search {
    fn new(flow: Flow, names: &BarrierNames) -> Self {
        let callees = (0..flow.listing.instructions.len()).map(|index| names.role(flow.callee(index)?)).collect();
        Self { role: names.role(flow.listing.region.start), flow, callees }
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.callees.len()
    }

    fn calls(&self, index: usize, role: BarrierRole) -> bool {
        self.callees[index] == Some(role)
    }

    fn takes_ticket(&self, index: usize) -> bool {
        self.flow.at(index).code() == Code::Cmpxchg_rm8_r8 || self.calls(index, BarrierRole::Ticket)
    }

    fn finding(&self, index: usize, deed: Deed) -> Finding {
        Finding { address: self.flow.at(index).ip(), deed }
    }
}
