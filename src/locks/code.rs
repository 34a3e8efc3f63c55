//! The modules of a process, with the code of those that it has unloaded: a witness can outlive its library.

use std::sync::Arc;

use agent::{Layout, LoadedModule};

/// Each one stays mapped in rvtrace, and a program may load plugins without end.
const MOST_UNLOADED: usize = 64;

pub struct Code {
    present: Arc<Layout>,
    /// Oldest first. None overlaps another, or a present one.
    unloaded: Vec<LoadedModule>,
}

impl Code {
    pub fn new(layout: &Arc<Layout>) -> Self {
        Self { present: Arc::clone(layout), unloaded: Vec::new() }
    }

    pub fn is_at(&self, layout: &Arc<Layout>) -> bool {
        Arc::ptr_eq(&self.present, layout)
    }

    pub fn present(&self) -> &Layout {
        &self.present
    }

    pub fn move_to(&mut self, layout: &Arc<Layout>) {
        let is_vacant = |old: &LoadedModule| {
            let next = layout.modules.partition_point(|new| new.range.end <= old.range.start);
            layout.modules.get(next).is_none_or(|new| new.range.start >= old.range.end)
        };
        self.unloaded.retain(is_vacant);
        self.unloaded.extend(self.present.modules.iter().filter(|old| is_vacant(old)).filter_map(only_code));
        self.unloaded.drain(..self.unloaded.len().saturating_sub(MOST_UNLOADED));
        self.present = Arc::clone(layout);
    }

    /// What resolves the addresses of a finding.
    pub fn layout(&self) -> Arc<Layout> {
        if self.unloaded.is_empty() {
            return Arc::clone(&self.present);
        }
        let mut modules = [&self.present.modules[..], &self.unloaded].concat();
        modules.sort_by_key(|loaded| loaded.range.start);
        Arc::new(Layout { modules })
    }
}

/// The heap may take over its addresses, and a lock there must not get the name of a variable.
fn only_code(loaded: &LoadedModule) -> Option<LoadedModule> {
    let segment = loaded.module.segments().iter().find(|segment| segment.executable)?;
    let start = segment.address.0.wrapping_add(loaded.bias);
    Some(LoadedModule { range: start..start.checked_add(segment.memory_size)?, ..loaded.clone() })
}
