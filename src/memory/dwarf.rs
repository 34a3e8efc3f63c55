//! Reads a module's DWARF for reports only if there is room for it.

use std::sync::Arc;

use symbols::{Module, Symbolizer};

use super::{LEAST_SHED, Part, ledger};
use crate::report::is_runtime;

/// The DWARF of all modules may have one part in so many of the limit.
const PART: usize = 3;

/// What the symbolizers that are kept may come to.
#[derive(Default)]
pub struct DwarfAllowance(usize);

impl DwarfAllowance {
    /// Whether the symbolizers must go. They grow with each unit that they are asked about.
    pub fn is_overdrawn(&self) -> bool {
        self.0 >= LEAST_SHED && super::gauge::is_short()
    }

    /// Whether a new module has room only without the others.
    pub fn must_clear_for(&self, module: &Module) -> bool {
        let bytes = footprint(module);
        self.0 > 0 && !self.fits(bytes) && bytes <= super::share(PART, usize::MAX)
    }

    pub fn symbolizer(&mut self, module: &Arc<Module>) -> Symbolizer {
        let bytes = footprint(module);
        if self.fits(bytes) {
            self.0 += bytes;
            return Symbolizer::new(Arc::clone(module));
        }
        ledger::note(Part::DebugInfo(module.name().into()), bytes, || "its frames and locks have only their symbols");
        Symbolizer::without_dwarf(Arc::clone(module))
    }

    fn fits(&self, bytes: usize) -> bool {
        bytes < LEAST_SHED
            || self.0.saturating_add(bytes) <= super::share(PART, usize::MAX) && super::gauge::has_room(bytes)
    }
}

/// That of a runtime is never read.
fn footprint(module: &Module) -> usize {
    if super::is_limited() && !is_runtime(module) { module.dwarf_footprint() } else { 0 }
}
