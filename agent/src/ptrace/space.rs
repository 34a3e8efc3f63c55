//! The breakpoints and watchpoints of one address space.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::breakpoints::{self, Breakpoint};
use super::watchpoints::{Slots, Watcher};
use crate::Tid;
use crate::procfs::{self, Memory};

/// What a fork inherits.
#[derive(Clone, Default)]
pub struct Table {
    /// By address.
    pub breakpoints: Rc<HashMap<u64, Breakpoint>>,
    pub slots: Slots,
    pub watcher: Option<Rc<Watcher>>,
    /// The address and the former bytes of a jump that is being written.
    pub unfinished_jump: Option<(u64, Vec<u8>)>,
    /// Tells one start of a program from another.
    pub origin: Option<Rc<[u8]>>,
}

/// Threads and the children of `vfork` share it.
#[derive(Default)]
pub struct Space {
    pub table: RefCell<Table>,
    /// Whether every task that runs in it is traced.
    pub is_covered: Cell<bool>,
    pub has_missed_access: Cell<bool>,
    /// A `syscall` instruction, while there are breakpoints and no `memory` through which to take them out.
    pub foothold: Cell<Option<u64>>,
    /// Opened early, as a process can shut tracers out later. The forks of such a process have none.
    memory: Option<Memory>,
}

impl Space {
    pub fn open(tid: Tid) -> io::Result<Self> {
        let table = Table { origin: procfs::auxiliary_vector(tid).map(Rc::from), ..Table::default() };
        Ok(Self { table: table.into(), memory: Some(Memory::open(tid)?), ..Self::default() })
    }

    /// That of a fork that has yet to run, and was made by the instruction at `call`.
    pub fn inherit(tid: Tid, mut table: Table, call: u64) -> Self {
        let memory = Memory::open(tid).ok();
        if let (Some((address, original)), Some(memory)) = (table.unfinished_jump.take(), &memory) {
            Rc::make_mut(&mut table.breakpoints).remove(&address);
            if memory.read(address, 1).is_ok_and(|byte| byte == [breakpoints::INT3]) {
                let _ = memory.write(address, &original);
            }
        }
        let foothold = (memory.is_none() && !table.breakpoints.is_empty()).then_some(call).into();
        Self { table: table.into(), is_covered: true.into(), foothold, memory, ..Self::default() }
    }

    pub fn memory(&self) -> io::Result<&Memory> {
        self.memory.as_ref().ok_or_else(|| io::ErrorKind::PermissionDenied.into())
    }

    pub fn trampoline(&self, address: u64) -> Option<u64> {
        self.table.borrow().breakpoints.get(&address).map(|breakpoint| breakpoint.trampoline)
    }

    /// A breakpoint that has been shed is taken out at its next trap, in each process that has it or ever gets it. It
    /// stays in the table, for threads that have hit it already.
    pub fn count_breakpoint(&self, address: u64) {
        let table = self.table.borrow();
        let Some(&breakpoint @ Breakpoint { gate: Some(gate), .. }) = table.breakpoints.get(&address) else { return };
        gate.count(1);
        if let Some(memory) = self.memory.as_ref().filter(|_| gate.is_closed()) {
            breakpoints::restore(memory, vec![breakpoint]);
        }
    }

    /// Each thread gives up the debug registers of those that have been shed at its next stop.
    pub fn shed_watchpoints(&self) {
        self.table.borrow_mut().slots.retain(|watchpoint| !watchpoint.gate.is_some_and(probes::Gate::is_closed));
    }

    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        self.table.borrow().breakpoints.values().copied().collect()
    }

    pub fn add_breakpoints(&self, added: impl IntoIterator<Item = Breakpoint>) {
        let added = added.into_iter().map(|breakpoint| (breakpoint.address, breakpoint));
        Rc::make_mut(&mut self.table.borrow_mut().breakpoints).extend(added);
    }

    /// Each thread gives up its debug registers at its next stop.
    pub fn forget(&self, addresses: &Range<u64>) {
        let mut table = self.table.borrow_mut();
        if table.breakpoints.keys().any(|address| addresses.contains(address)) {
            Rc::make_mut(&mut table.breakpoints).retain(|address, _| !addresses.contains(address));
        }
        table.slots.retain(|watchpoint| !addresses.contains(&watchpoint.address));
    }

    /// Restores the code. The breakpoints stay in the table, for threads that have hit one already.
    pub fn disarm(&self) {
        self.table.borrow_mut().slots = Slots::default();
        if let Some(memory) = &self.memory {
            breakpoints::restore(memory, self.breakpoints());
        }
    }
}
