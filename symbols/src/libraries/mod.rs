//! Finds the libraries that a program starts with, as its loader would in this environment. Nothing is run.

mod cache;
mod search;

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, elf};

use crate::{Module, ModuleError};
use search::Search;

/// A program or library, and all that it needs.
pub struct Libraries {
    /// Itself, its libraries in the order of loading, and its loader. Each has the path that a process would show.
    pub modules: Vec<Arc<Module>>,
    /// The name of each library that was not found, and the first module that needs it.
    pub missing: Vec<(String, Arc<Module>)>,
}

struct Loaded {
    module: Arc<Module>,
    /// The folder in which it was found, which for a link is not the one that it is in.
    origin: PathBuf,
    /// The index of the first module that needed it.
    asker: Option<usize>,
}

impl Libraries {
    /// Those of the program or library at a path.
    pub fn of(path: &Path) -> Result<Self, ModuleError> {
        let first = open(path)?;
        let search = Search::new(loader_of(&first), first.c_library_used());
        let is_dynamic = first.needs_libraries() || loader_of(&first).is_some();
        let loader = is_dynamic.then(|| open(&search.loader).ok()).flatten();
        let mut known: HashSet<_> =
            [&first].into_iter().chain(&loader).filter_map(|it| it.soname().map(String::from)).collect();
        let mut missing = Vec::new();
        if is_dynamic && loader.is_none() {
            missing.push((search.loader.to_string_lossy().into(), first.clone()));
        }
        let mut loaded = vec![Loaded { origin: folder(first.path()), module: first, asker: None }];
        let mut next = 0;
        while let Some(module) = loaded.get(next).map(|it| it.module.clone()) {
            let preloaded = if next == 0 && is_dynamic { search.preloaded() } else { Vec::new() };
            for name in preloaded.iter().map(String::as_str).chain(module.dynamic_names(elf::DT_NEEDED)) {
                if !known.insert(name.into()) {
                    continue;
                }
                let askers = std::iter::successors(Some(&loaded[next]), |it| Some(&loaded[it.asker?]));
                let askers: Vec<_> = askers.map(|it| (&*it.module, &*it.origin)).collect();
                match first_of(search.candidates(name, &askers)) {
                    None => missing.push((name.into(), module.clone())),
                    Some((_, found))
                        if loaded.iter().map(|it| &it.module).chain(&loader).any(|it| it.path() == found.path()) => {}
                    Some((path, found)) => {
                        known.extend(found.soname().map(String::from));
                        loaded.push(Loaded { module: found, origin: folder(&path), asker: Some(next) });
                    }
                }
            }
            next += 1;
        }
        let loader = loader.filter(|loader| loader.path() != loaded[0].module.path());
        Ok(Self { modules: loaded.into_iter().map(|it| it.module).chain(loader).collect(), missing })
    }

    /// Where glibc's loader finds a library of this name, such as `libz.so.1`.
    pub fn find(name: &str) -> Option<PathBuf> {
        Some(first_of(Search::new(None, None).candidates(name, &[]))?.0)
    }
}

/// A loader passes over files for other processors.
fn first_of(candidates: Vec<PathBuf>) -> Option<(PathBuf, Arc<Module>)> {
    candidates.into_iter().find_map(|path| open(&path).ok().map(|module| (path, module)))
}

fn open(path: &Path) -> Result<Arc<Module>, ModuleError> {
    let path = path.canonicalize()?;
    // Opening a pipe or a device may block.
    if !path.is_file() {
        return Err(ModuleError::NotElf);
    }
    Module::open(&File::open(&path)?, &path).map(Arc::new)
}

fn loader_of(program: &Module) -> Option<PathBuf> {
    let path = program.program_header(elf::PT_INTERP)?.interpreter(LE, program.elf.bytes()).ok()??;
    Some(OsStr::from_bytes(path).into())
}

fn folder(path: &Path) -> PathBuf {
    std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.into())).unwrap_or_default()
}
