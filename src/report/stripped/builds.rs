//! The modules of saved findings, each found by its build id and given addresses of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent::{Kernel, Layout, LoadedModule};
use clap::Args;
use foldhash::HashMap;
use symbols::{DebugFiles, hex};

use crate::failure::Failure;
use crate::report::Caveat;
use crate::report::finding::ModuleAddress;

/// Above the heap of any process, and below the byte that picks a bit of a lock.
const FIRST: u64 = 1 << 48;
const SIZE: u64 = 1 << 40;
/// Each keeps a few files mapped, and the kernel limits those.
const MOST_MODULES: usize = 8192;

/// Where debug files are.
#[derive(Debug, Default, Args)]
pub struct Debugging {
    /// A debug file or an unstripped binary, or a folder of them, for the names of a stripped program; may be repeated
    #[arg(long = "debug", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

pub struct Builds {
    files: DebugFiles,
    /// By path and build id, where each starts if it was found.
    biases: HashMap<(PathBuf, Option<String>), Option<u64>>,
    pub layout: Layout,
    pub remarks: Vec<Caveat>,
}

impl Debugging {
    pub fn open(&self) -> Result<DebugFiles, Failure> {
        let mut files = DebugFiles::default();
        for path in &self.paths {
            files.add(path).map_err(|cause| Failure::Refused {
                message: format!("`{}` is of no use to --debug, since {cause}", path.display()),
                help: "name a debug file, an unstripped binary, or a folder of them".into(),
            })?;
        }
        Ok(files)
    }
}

impl Builds {
    pub fn new(files: DebugFiles) -> Self {
        Self { files, biases: HashMap::default(), layout: Layout::default(), remarks: Vec::new() }
    }

    /// Where it is in the layout. `None` if its module has no debug file.
    pub fn address(&mut self, address: &ModuleAddress) -> Option<u64> {
        // The kernel's offsets are from `_stext`, and not those of its file.
        let path = address.module.as_ref().filter(|path| *path != Path::new(Kernel::PATH))?;
        let key = (path.clone(), address.build_id.clone());
        let bias = self.biases.get(&key).copied().unwrap_or_else(|| {
            let bias = self.load(path, address.build_id.as_deref().and_then(bytes));
            *self.biases.entry(key).or_insert(bias)
        })?;
        (address.offset < SIZE).then(|| bias + address.offset)
    }

    pub fn has(&self, address: u64) -> bool {
        self.layout.locate(address).is_some()
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.layout.locate(address).is_some_and(|(loaded, at)| {
            let mut code = loaded.module.segments().iter().filter(|segment| segment.executable);
            code.any(|segment| at.0.wrapping_sub(segment.address.0) < segment.memory_size)
        })
    }

    fn load(&mut self, path: &Path, id: Option<Vec<u8>>) -> Option<u64> {
        let has_room = self.layout.modules.len() < MOST_MODULES;
        let module = id.as_ref().filter(|_| has_room).and_then(|id| self.files.module(path, id));
        if !module.as_ref().is_some_and(|module| module.has_debug_info()) {
            self.remarks.extend(mismatch(&self.files, path, id.as_deref()));
        }
        let bias = FIRST + self.layout.modules.len() as u64 * SIZE;
        self.layout.modules.push(LoadedModule { module: Arc::new(module?), bias, range: bias..bias + SIZE });
        Some(bias)
    }
}

/// Why `--debug` has given a module no lines. `None` if that option was not used.
pub fn mismatch(files: &DebugFiles, path: &Path, id: Option<&[u8]>) -> Option<Caveat> {
    let name = path.file_name().filter(|_| !files.is_empty())?.to_string_lossy();
    let Some(id) = id else {
        let message = format!("{name} has no build id, so no debug file can be known to be of its build");
        return Some(Caveat { message, help: Some("link it with -Wl,--build-id".into()) });
    };
    let mut message = format!("no file with debug information has the build id of {name}, {}", hex(id));
    if let Some(other) = files.mismatches(&name, id).next() {
        let its = other.build_id.as_deref().map_or_else(|| "none".into(), hex);
        message += &format!("; `{}` has {its}, and is not used for it", other.path.display());
    }
    Some(Caveat { message, help: Some("give --debug the debug file or unstripped binary of that very build".into()) })
}

fn bytes(hex: &str) -> Option<Vec<u8>> {
    hex.as_bytes().chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
}
