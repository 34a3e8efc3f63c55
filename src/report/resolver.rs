//! Turns the addresses of a process into frames and variables, and remembers the answers.

use std::rc::Rc;
use std::sync::Arc;
use std::{io, thread};

use agent::{CodeAddress, Layout};
use foldhash::HashMap;
use symbols::{Address, DataName, Module, NoLocation, Symbolizer};

use super::finding::{Frame, ModuleAddress};
use super::lock_names;
use super::repeats::fingerprint;
use crate::locks::classes::ModuleClasses;
use crate::memory::DwarfAllowance;

/// DWARF and mangled names are parsed recursively. Only the pages that are touched cost memory.
pub const STACK_SIZE: usize = 64 << 20;
/// A build may run thousands of programs, so all is forgotten at this many modules.
const MOST_MODULES: usize = 64;

/// How the file names of C libraries, loaders, language runtimes and libraries of locks start.
const RUNTIMES: &[&str] = &[
    "libc.so",
    "libpthread.so",
    "ld-linux",
    "ld-musl",
    "libstdc++.so",
    "libc++.so",
    "libc++abi.so",
    "libgcc_s.so",
    "libstd-",
    "libglib-2.0.so",
    "libabsl_synchronization.so",
];
/// Parts of the paths of system headers and of Rust's standard library.
const LIBRARY_FOLDERS: [&str; 5] = ["/usr/include/", "/include/c++/", "/lib/gcc/", "/rustc/", "/rustlib/src/"];
/// How the names of the standard libraries' functions start, and of those through which other libraries lock.
const LIBRARY_PREFIXES: &[&str] = &[
    "std::",
    "__gnu_cxx::",
    "__gthread_",
    "absl::",
    "PyGILState_",
    "PyEval_",
    "<std::",
    "<core::",
    "<alloc::",
    "core::ops::",
    "core::ptr::drop_in_place",
    "lock_api::",
    "parking_lot::",
    "<parking_lot::",
];

#[derive(Default)]
pub struct Resolver {
    /// Each entry keeps its module alive, so no other module gets that key.
    modules: HashMap<*const Module, Known>,
    allowance: DwarfAllowance,
}

struct Known {
    symbolizer: Symbolizer,
    /// Reports fold a runtime's frames, so its large debug file is not worth reading.
    is_runtime: bool,
    frames: HashMap<Address, Vec<Rc<Frame>>>,
    /// By their starts.
    variables: HashMap<Address, u64>,
    classes: ModuleClasses,
}

impl Resolver {
    /// The frames of a stack, with one for each inlined call.
    pub fn frames(&mut self, layout: &Layout, stack: &[u64]) -> Vec<Rc<Frame>> {
        let mut frames = Vec::new();
        for &address in stack {
            match layout.locate(address) {
                Some((loaded, at)) => self.add_frames(Some(&loaded.module), at.0, &mut frames),
                None => self.add_frames(None, address, &mut frames),
            }
        }
        frames
    }

    /// As [`Self::frames`], for addresses that have been located.
    pub fn code(&mut self, stack: &[CodeAddress]) -> Vec<Rc<Frame>> {
        let mut frames = Vec::new();
        stack.iter().for_each(|code| self.add_frames(code.module.as_ref(), code.address, &mut frames));
        frames
    }

    fn add_frames(&mut self, module: Option<&Arc<Module>>, offset: u64, frames: &mut Vec<Rc<Frame>>) {
        match module {
            Some(module) => frames.extend_from_slice(self.known(module).frames(module, Address(offset))),
            None => frames.push(Rc::new(Frame {
                function: None,
                location: Err(NoLocation::NotRead),
                address: ModuleAddress::new(None, offset),
                in_function: None,
                library: false,
            })),
        }
    }

    /// Where some data is, and its name if it is in a global or static variable.
    pub fn data(&mut self, layout: &Layout, address: u64) -> (ModuleAddress, Option<DataName>) {
        let (word, bit) = lock_names::split_bit(address);
        let Some((loaded, at)) = layout.locate(word) else {
            return (ModuleAddress::new(None, address), None);
        };
        (in_module(&loaded.module, at), self.data_name(&loaded.module, at).map(|name| lock_names::familiar(name, bit)))
    }

    /// What the variable that [`Self::data`] has named is known by in every program that has it.
    pub fn definition(&mut self, layout: &Layout, address: u64, name: &DataName) -> Option<u64> {
        let Known { symbolizer, variables, .. } =
            self.known(&layout.locate(lock_names::split_bit(address).0)?.0.module);
        Some(*variables.entry(name.start).or_insert_with(|| fingerprint(symbolizer.variable_definition(name))))
    }

    /// The name of some data that has been located.
    pub fn variable(&mut self, data: &CodeAddress) -> Option<DataName> {
        self.data_name(data.module.as_ref()?, Address(data.address))
    }

    fn data_name(&mut self, module: &Arc<Module>, at: Address) -> Option<DataName> {
        let known = self.known(module);
        if known.is_runtime { known.symbolizer.symbol_name(at) } else { known.symbolizer.data_name(at) }
    }

    /// What names the locks of a module, whether its types are worth reading, and the names so far.
    pub fn classes(&mut self, module: &Arc<Module>) -> (&mut Symbolizer, bool, &mut ModuleClasses) {
        let known = self.known(module);
        (&mut known.symbolizer, !known.is_runtime, &mut known.classes)
    }

    fn known(&mut self, module: &Arc<Module>) -> &mut Known {
        let key = Arc::as_ptr(module);
        let is_full = || self.modules.len() >= MOST_MODULES || self.allowance.must_clear_for(module);
        if self.allowance.is_overdrawn() || !self.modules.contains_key(&key) && is_full() {
            (self.modules, self.allowance) = Default::default();
        }
        self.modules.entry(key).or_insert_with(|| Known {
            symbolizer: self.allowance.symbolizer(module),
            is_runtime: is_runtime(module),
            frames: HashMap::default(),
            variables: HashMap::default(),
            classes: ModuleClasses::default(),
        })
    }
}

impl Known {
    fn frames(&mut self, module: &Module, at: Address) -> &[Rc<Frame>] {
        self.frames.entry(at).or_insert_with(|| {
            let frames =
                if self.is_runtime { vec![self.symbolizer.symbol_frame(at)] } else { self.symbolizer.frames(at) };
            let placed = |frame: symbols::Frame| Frame {
                in_function: frame.location.is_err().then(|| in_function(module, at, &frame)).flatten(),
                library: self.is_runtime || is_library(module, &frame),
                function: frame.function,
                // A module with nothing in it stands in for a recorded one that has gone, which has been said.
                location: if module.segments().is_empty() { Err(NoLocation::NotRead) } else { frame.location },
                address: in_module(module, at),
            };
            frames.into_iter().map(placed).map(Rc::new).collect()
        })
    }
}

/// Runs work that resolves names on a thread that has the stack for it, and waits.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|crash| std::panic::resume_unwind(crash)))
    })
}

/// Whether it is a C library, a loader or the runtime of a language.
pub fn is_runtime(module: &Module) -> bool {
    RUNTIMES.iter().any(|start| module.soname().unwrap_or(module.name()).starts_with(start))
}

/// Each program has a `main` of its own. A copy of a stripped file is known by its build id.
fn in_function(module: &Module, at: Address, frame: &symbols::Frame) -> Option<(u64, u64)> {
    let file = module.build_id().ok_or(module.path());
    let Some((function, offset)) = module.function_definition(at) else { return Some((fingerprint(file.ok()?), at.0)) };
    let is_main = frame.function.as_ref().is_some_and(|function| function.path == "main");
    Some((fingerprint((function, is_main.then_some(file))), offset))
}

fn in_module(module: &Module, at: Address) -> ModuleAddress {
    ModuleAddress::new(Some(module), at.0)
}

/// Whether a frame is library code that was compiled or linked into the user's module.
fn is_library(module: &Module, frame: &symbols::Frame) -> bool {
    let name = frame.function.as_ref().map_or("", |function| &function.path);
    LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || match &frame.location {
            Ok(at) => LIBRARY_FOLDERS.iter().any(|folder| at.file.to_string_lossy().contains(folder)),
            // A static C library comes without the DWARF that the user's own code has.
            Err(NoLocation::NotCovered) if module.c_library().is_some() => true,
            Err(_) => name.starts_with("__") || name == "_start",
        }
}
