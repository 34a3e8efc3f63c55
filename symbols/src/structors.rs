//! Picks, of the functions that a C++ compiler makes of one constructor or destructor, those that stand for a call.
//!
//! Their symbols differ in one digit. `D0` destroys and deletes, `C1` and `D1` are for a whole object, `C2` and `D2`
//! for a base, and gcc may keep their common body in `C4` and `D4`. Each may hand its object on to another.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use iced_x86::{FlowControl, Instruction, Mnemonic};

use crate::entries::Entry;
use crate::index::Index;
use crate::names::is_whole_clone;
use crate::{Address, Function, Module, SlotTarget, Variant, demangle};

/// Handing on takes few instructions, even without optimisation.
const MOST_INSTRUCTIONS: usize = 128;
/// Each that may be a variant's costs a pass over its symbol.
const MOST_DIGITS: usize = 256;

/// The symbols of a module that may be constructors and destructors.
pub(crate) struct Structors {
    /// Without those in `bodies`.
    names: HashMap<Address, Vec<Box<[u8]>>>,
    bodies: HashSet<Address>,
}

/// What a symbol's function does towards one call in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// To enter it is to make the call.
    Call,
    /// It hands its object on to another variant, which stands for the call.
    Forwarder,
    /// A constructor's common body. Its arguments have moved, so the variants that call it stand for the call.
    Body,
}

impl Structors {
    fn of(module: &Module) -> Self {
        let is_whole = |name| Variant::of(name).0 == Variant::Whole || is_whole_clone(name);
        let all = module.functions().filter(|it| digits(it.name).next().is_some() && is_whole(it.name));
        let all: Vec<_> = all.map(|it| (it.address, Variant::of(it.name).1)).collect();
        let known: HashSet<_> = all.iter().map(|&(_, name)| name).collect();
        let is_body = |name: &[u8]| {
            let with = |at: usize, digit| [&name[..at], &[digit], &name[at + 1..]].concat();
            let unified = digits(name).filter(|&at| name[at - 1..=at] == *b"C4");
            let mut callers = unified.flat_map(|at| [with(at, b'1'), with(at, b'2')]);
            callers.any(|caller| known.contains(&caller[..]) && are_variants(&caller, name))
        };
        let mut structors = Self { names: HashMap::default(), bodies: HashSet::default() };
        for &(address, name) in &all {
            if is_body(name) {
                structors.bodies.insert(address);
            } else {
                structors.names.entry(address).or_default().push(name.into());
            }
        }
        structors
    }
}

impl Module {
    /// What one of its functions does towards a call.
    pub fn role(&self, function: &Function<'_>) -> Role {
        let (name, start) = (Variant::of(function.name).1, function.address.0);
        if digits(name).next().is_none() {
            Role::Call
        } else if self.structors().bodies.contains(&function.address) {
            Role::Body
        } else if self.hands_on(name, start, std::slice::from_ref(&(start..start.saturating_add(function.size)))) {
            Role::Forwarder
        } else {
            Role::Call
        }
    }

    /// Whether an inlined constructor or destructor hands its object on to a variant that is not inlined.
    pub(crate) fn copy_hands_on(&self, index: &Index, copy: &Entry<'_>) -> bool {
        let Some(start) = copy.start().map(|start| start.address.0) else { return false };
        if let Some(name) = copy.mangled_name() {
            return self.hands_on(name.as_bytes(), start, &copy.code());
        }
        // gcc gives no symbols for a class that is local to its unit.
        self.sure_callees(start, &copy.code()).any(|callee| {
            matches!(callee, SlotTarget::Own(address) if self.structors().names.contains_key(&address)
                && index.function(address).is_some_and(|callee| have_one_source(copy, &callee)))
        })
    }

    /// Whether an inlined constructor or destructor goes on with the call that the function around it began. gcc
    /// does not say which variant a copy is of.
    pub(crate) fn is_inner_variant(&self, copy: &Entry<'_>, parent: &Entry<'_>) -> bool {
        let start = |entry: &Entry<'_>| Some(entry.start().or(entry.marked_start())?.address.0);
        let is_sure = |(inner, outer)| self.sure_instructions(outer).any(|it| it.ip() == inner);
        have_one_source(copy, parent) && start(copy).zip(start(parent)).is_some_and(is_sure)
    }

    fn hands_on(&self, name: &[u8], start: u64, code: &[Range<u64>]) -> bool {
        self.sure_callees(start, code).any(|callee| match callee {
            SlotTarget::Own(address) => {
                self.structors().names.get(&address).into_iter().flatten().any(|its| are_variants(name, its))
            }
            SlotTarget::Imported(its) => are_variants(name, its),
            SlotTarget::Resolver(_) => false,
        })
    }

    /// What runs before the first condition. A call for another object, as down a list, comes after one.
    fn sure_instructions(&self, start: u64) -> impl Iterator<Item = Instruction> {
        use FlowControl::{Call, IndirectCall, Next};
        let mut goes_on = true;
        self.decoder(start).into_iter().take(MOST_INSTRUCTIONS).take_while(move |it| {
            std::mem::replace(&mut goes_on, matches!(it.flow_control(), Next | Call | IndirectCall))
        })
    }

    /// What those of them call that are in `code`.
    fn sure_callees<'a>(&'a self, start: u64, code: &'a [Range<u64>]) -> impl Iterator<Item = SlotTarget<'a>> {
        use FlowControl::{Call, IndirectBranch, IndirectCall, UnconditionalBranch};
        let through_slot = |it: &Instruction| {
            let is_through =
                matches!(it.flow_control(), IndirectCall | IndirectBranch) && it.is_ip_rel_memory_operand();
            is_through.then(|| self.slot_target(Address(it.ip_rel_memory_address())))?
        };
        self.sure_instructions(start).filter(|it| code.iter().any(|range| range.contains(&it.ip()))).filter_map(
            move |it| {
                if !matches!(it.flow_control(), Call | UnconditionalBranch) {
                    return through_slot(&it);
                }
                // It may be an entry of the procedure linkage table.
                let target = it.near_branch_target();
                let first = self.decoder(target).into_iter().take(2).find(|it| it.mnemonic() != Mnemonic::Endbr64);
                let linked = first.filter(|_| !self.structors().names.contains_key(&Address(target)));
                linked.as_ref().and_then(through_slot).or(Some(SlotTarget::Own(Address(target))))
            },
        )
    }

    fn structors(&self) -> &Structors {
        self.structors.get_or_init(|| Structors::of(self))
    }
}

/// Whether a path is that of a constructor or destructor.
pub(crate) fn is_structor(path: &str) -> bool {
    let mut parts = path.rsplit("::");
    parts.next().is_some_and(|last| parts.next() == Some(last.trim_start_matches('~')))
}

/// gcc declares each variant apart if they have a common body.
fn have_one_source(one: &Entry<'_>, other: &Entry<'_>) -> bool {
    let place = |entry: &Entry<'_>| {
        [gimli::DW_AT_decl_line, gimli::DW_AT_decl_column].map(|name| entry.inherited(|it| it.number(name)))
    };
    match one.mangled_name().zip(other.mangled_name()) {
        Some((one, other)) => are_variants(one.as_bytes(), other.as_bytes()),
        None => {
            one.declaration() == other.declaration()
                || place(one) == place(other) && one.qualified_name() == other.qualified_name()
        }
    }
}

fn are_variants(one: &[u8], other: &[u8]) -> bool {
    let is_the_difference = |at: usize| one[..at] == other[..at] && one[at + 1..] == other[at + 1..];
    one.len() == other.len() && digits(one).any(is_the_difference) && demangle(one) == demangle(other)
}

/// Where a symbol may have the digit of a variant. An inherited constructor has `CI` before it.
fn digits(name: &[u8]) -> impl Iterator<Item = usize> {
    let end = if name.starts_with(b"_Z") { name.len() } else { 0 };
    let is_digit = |&at: &usize| matches!(name[..=at], [.., b'C' | b'D', b'0'..=b'4'] | [.., b'C', b'I', b'1' | b'2']);
    (2..end).filter(is_digit).take(MOST_DIGITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_differ_in_their_digit_alone() {
        assert!(are_variants(b"_ZN1CD0Ev", b"_ZN1CD2Ev"));
        assert!(!are_variants(b"_ZN1CC1Ei", b"_ZN1CC2El"));
        assert!(!are_variants(b"_ZN3MD24hashEv", b"_ZN3MD44hashEv"));
    }
}
