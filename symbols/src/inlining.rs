//! Finds the function at an address, and the calls that were inlined there. Nothing recurses, since a file says how
//! deep its entries go.

use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashMap;
use gimli::UnitOffset;

use crate::Address;
use crate::entries::{Entry, MOST_INLINED, Unit};
use crate::stretches::{MOST_STRETCHES, Stretches};

/// Those of a unit.
pub(crate) struct Functions {
    by_address: Stretches<UnitOffset>,
    /// For the functions that were asked about, with each call before those in it.
    inlined: RefCell<HashMap<UnitOffset, Vec<Inlined>>>,
}

/// One stretch of an inlined call.
struct Inlined {
    code: Range<u64>,
    call: UnitOffset,
    caller: UnitOffset,
}

impl<'a> Unit<'a> {
    /// The function that has an address, then each call that was inlined into the one before.
    pub fn calls_at(self, address: Address) -> Vec<Entry<'a>> {
        let functions = self.lazy.functions.get_or_init(|| Box::new(self.read_functions()));
        let Some(host) = functions.by_address.around(address.0).next() else { return Vec::new() };
        let mut chain = vec![host];
        for inlined in functions.inlined.borrow_mut().entry(host).or_insert_with(|| self.read_inlined(host)) {
            if inlined.code.contains(&address.0) && chain.last() == Some(&inlined.caller) {
                chain.push(inlined.call);
            }
        }
        chain.into_iter().filter_map(|offset| self.entry(offset)).collect()
    }

    fn read_functions(self) -> Functions {
        let mut all = Vec::new();
        self.walk(None, |entry| {
            if entry.abbreviation.tag() == gimli::DW_TAG_subprogram
                && entry.abbreviation.attributes().iter().any(|it| is_about_code(it.name()))
            {
                let kept = self.entry(entry.offset)?.code().into_iter().filter(|it| self.has_kept(Address(it.start)));
                all.extend(kept.map(|code| (code, entry.offset)));
            }
            (all.len() < MOST_STRETCHES).then_some(())
        });
        Functions { by_address: all.into_iter().collect(), inlined: RefCell::default() }
    }

    fn read_inlined(self, host: UnitOffset) -> Vec<Inlined> {
        // The depth and offset of each call around the current entry. A nested function's calls lead to no host.
        let (mut all, mut around) = (Vec::new(), Vec::<(isize, UnitOffset)>::new());
        self.walk(Some(host), |entry| {
            (entry.depth > 0 || entry.offset == host).then_some(())?;
            while around.pop_if(|(depth, _)| *depth >= entry.depth).is_some() {}
            match (entry.abbreviation.tag(), around.last()) {
                _ if around.len() > MOST_INLINED => return Some(()),
                (gimli::DW_TAG_subprogram, _) => {}
                (gimli::DW_TAG_inlined_subroutine, Some(&(_, caller))) => {
                    let code = self.entry(entry.offset)?.code().into_iter();
                    all.extend(code.map(|code| Inlined { code, call: entry.offset, caller }));
                }
                _ => return Some(()),
            }
            around.push((entry.depth, entry.offset));
            (all.len() < MOST_STRETCHES).then_some(())
        });
        all
    }
}

fn is_about_code(attribute: gimli::DwAt) -> bool {
    matches!(attribute, gimli::DW_AT_low_pc | gimli::DW_AT_ranges)
}
