//! Finds the files of a recorded run, and stands in for those that have changed or gone.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use agent::{Kernel, Layout, LoadedModule, StackId, Stacks};
use symbols::{DebugFiles, Module};

use super::Damage;
use super::items::{Identity, Loaded};
use crate::report::{Caveat, mismatch};

/// Each stays mapped, and the kernel allows a process about twice as many mappings.
const MOST_MODULES: usize = 32_000;
const MOST_FRAMES: usize = 1024;
/// Stacks see each module in a part of the address space of its own, which has this many bits.
const ADDRESS_BITS: u32 = 47;

#[derive(Default)]
pub struct Modules {
    /// Each in its own part of the address space.
    apart: Layout,
    pub stacks: Stacks,
    /// By recorded number, from 1.
    stack_ids: Vec<StackId>,
    debug_files: DebugFiles,
}

pub fn identity(module: &Module) -> Identity {
    let stamp = || module.path().metadata().ok().map(|it| Identity::Stamp(it.len(), it.mtime(), it.mtime_nsec()));
    module.build_id().map(|id| Identity::BuildId(id.into())).or_else(stamp).unwrap_or(Identity::Unknown)
}

impl Modules {
    pub fn new(debug_files: DebugFiles) -> Self {
        Self { debug_files, ..Self::default() }
    }

    /// Gives what there is to say if the file is not the one that was recorded.
    pub fn add(&mut self, path: &Path, recorded: &Identity) -> Result<Option<Caveat>, Damage> {
        if self.apart.modules.len() == MOST_MODULES {
            return Err("it has too many modules");
        }
        let id = if let Identity::BuildId(id) = recorded { Some(&id[..]) } else { None };
        let id = id.filter(|_| path != Kernel::PATH);
        let opened = open(path, recorded);
        let is_wanting = opened.is_err() || !self.debug_files.is_empty();
        let better = id.filter(|_| is_wanting).and_then(|id| self.debug_files.module(path, id));
        let (module, remark) = match better.map_or(opened, Ok) {
            // A run has many libraries, so only one that seems to have been meant is spoken of.
            Ok(module) => {
                let is_meant = id.is_some_and(|id| self.debug_files.has_namesake(module.name(), id));
                let remark = (is_meant && !module.has_debug_info()).then(|| mismatch(&self.debug_files, path, id));
                (module, remark.flatten())
            }
            Err(reason) => {
                let message = format!("the code of `{}` is shown as offsets, since {reason}", path.display());
                let help = Some(match path == Kernel::PATH {
                    true => "for functions, check it as root under the kernel that ran; the offsets are from `_stext`"
                        .into(),
                    false => "for functions and source lines, put the file that ran back at that path, or name it with --debug".into(),
                });
                (stand_in(path).map_err(|_| "one of its modules has no stand-in")?, Some(Caveat { message, help }))
            }
        };
        let bias = (self.apart.modules.len() as u64 + 1) << ADDRESS_BITS;
        self.apart.modules.push(LoadedModule {
            module: Arc::new(module),
            bias,
            range: bias..bias + (1 << ADDRESS_BITS),
        });
        Ok(remark)
    }

    pub fn get(&self, number: u32) -> Result<Arc<Module>, Damage> {
        let known = (number as usize).checked_sub(1).and_then(|index| self.apart.modules.get(index));
        known.map(|loaded| Arc::clone(&loaded.module)).ok_or("it names a module that it lacks")
    }

    pub fn layout(&self, loaded: &[Loaded]) -> Result<Arc<Layout>, Damage> {
        let module =
            |&(number, bias, start, end)| Ok(LoadedModule { module: self.get(number)?, bias, range: start..end });
        Ok(Arc::new(Layout { modules: loaded.iter().map(module).collect::<Result<_, Damage>>()? }))
    }

    pub fn add_stack(&mut self, frames: &[(u32, u64)]) -> Result<(), Damage> {
        if frames.len() > MOST_FRAMES || self.stack_ids.len() >> StackId::BITS != 0 {
            return Err("it has too many stacks, or one that is too deep");
        }
        let address =
            |&(module, address): &(u32, u64)| (u64::from(module) << ADDRESS_BITS) | (address % (1 << ADDRESS_BITS));
        self.stack_ids.push(self.stacks.number(&self.apart, &Vec::from_iter(frames.iter().map(address))));
        Ok(())
    }

    #[inline]
    pub fn stack(&self, number: u32) -> Result<StackId, Damage> {
        let Some(index) = (number as usize).checked_sub(1) else { return Ok(StackId::UNKNOWN) };
        self.stack_ids.get(index).copied().ok_or("it names a stack that it lacks")
    }
}

/// The error is a clause.
fn open(path: &Path, recorded: &Identity) -> Result<Module, String> {
    const CHANGED: &str = "it has changed since the recording";
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "it has gone".into(),
        _ => format!("it cannot be read: {error}"),
    };
    if let (true, Identity::BuildId(id)) = (path == Kernel::PATH, recorded) {
        return Kernel::module_as_it_was(id).ok_or_else(|| "another kernel is running, or hides its addresses".into());
    }
    // Merely opening a pipe or a device may block or act.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(CHANGED.into());
    }
    let module = Module::open(&File::open(path).map_err(unreadable)?, path).ok();
    module.filter(|module| identity(module) == *recorded).ok_or_else(|| CHANGED.into())
}

/// A module with that path and nothing in it.
fn stand_in(path: &Path) -> Result<Module, symbols::ModuleError> {
    // The ELF header of a shared object for x86-64, with no segments and no sections.
    let mut header = [0; 64];
    header[..24].copy_from_slice(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01\0\0\0");
    let mut file = tempfile::tempfile()?;
    file.write_all(&header)?;
    Module::open(&file, path)
}
