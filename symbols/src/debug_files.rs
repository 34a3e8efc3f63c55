//! Finds the files of a build by its id alone, among those that a user names and those that are installed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::elf::Elf;
use crate::{Module, ModuleError, debug_file};

/// Debug files, unstripped binaries, and folders of them.
#[derive(Default)]
pub struct DebugFiles {
    named: Vec<Candidate>,
    folders: Vec<PathBuf>,
    /// All that the folders have, at any depth.
    listed: OnceLock<Vec<Candidate>>,
}

/// An ELF file.
pub struct Candidate {
    /// Where it is.
    pub path: PathBuf,
    /// `None` if it was linked without one.
    pub build_id: Option<Vec<u8>>,
}

impl DebugFiles {
    /// Adds a file or a folder.
    pub fn add(&mut self, path: &Path) -> Result<(), ModuleError> {
        let kind = path.metadata()?;
        if kind.is_dir() {
            path.read_dir()?;
            self.folders.push(path.into());
        } else if kind.is_file() {
            self.named.push(Candidate::of(&Elf::map(&File::open(path)?, path)?));
        } else {
            return Err(ModuleError::NotElf);
        }
        Ok(())
    }

    /// Whether none was added.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.folders.is_empty()
    }

    /// The module that ran at `path`, if some file of its build has symbols. It has code only if one of them does.
    pub fn module(&self, path: &Path, id: &[u8]) -> Option<Module> {
        let files = self.files(id, Some(path));
        let having = |section| files.iter().find(|file| file.has_debug_section(section));
        let linked = || debug_file::of_module(having(".text")?);
        let debug = having(".debug_info").cloned().or_else(linked).or_else(|| having(".symtab").cloned())?;
        let shared = debug_file::supplement_id(&debug).and_then(|id| self.files(id, None).into_iter().next());
        Module::assembled(path, having(".text").cloned(), debug, shared).ok()
    }

    /// The files that a user may have taken for those of a module, but that are of another build.
    pub fn mismatches<'a>(&'a self, name: &'a str, id: &'a [u8]) -> impl Iterator<Item = &'a Candidate> {
        let namesakes = self.named.iter().chain(self.listed()).filter(move |file| file.is_called(name));
        namesakes.chain(&self.named).filter(move |file| file.build_id.as_deref() != Some(id))
    }

    /// Whether one of those is called after the module.
    pub fn has_namesake(&self, name: &str, id: &[u8]) -> bool {
        self.mismatches(name, id).next().is_some_and(|file| file.is_called(name))
    }

    /// A large folder is listed only if no quicker way gives DWARF.
    fn files(&self, id: &[u8], original: Option<&Path>) -> Vec<Elf> {
        let among = |files: &[Candidate]| {
            let own = files.iter().filter(|file| file.build_id.as_deref() == Some(id));
            Vec::from_iter(own.filter_map(|file| debug_file::open_with_id(&file.path, id)))
        };
        let mut files = among(&self.named);
        files.extend(original.and_then(|path| debug_file::open_with_id(path, id)));
        files.extend(self.folders.iter().filter_map(|folder| debug_file::in_folder(folder, id)));
        files.extend(debug_file::by_build_id(id));
        if !files.iter().any(|file| file.has_debug_section(".debug_info")) {
            files.extend(among(self.listed()));
        }
        files
    }

    fn listed(&self) -> &[Candidate] {
        self.listed.get_or_init(|| {
            let (mut folders, mut files) = (self.folders.clone(), Vec::new());
            while let Some(folder) = folders.pop() {
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    // A link to a folder is not followed, since it may lead in a circle.
                    match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        true => folders.push(entry.path()),
                        false => files.extend(Elf::open_named(&entry.path()).as_ref().map(Candidate::of)),
                    }
                }
            }
            files.sort_by(|first, second| first.path.cmp(&second.path));
            files
        })
    }
}

impl Candidate {
    /// As `app` and `app.debug` are `app`.
    fn is_called(&self, name: &str) -> bool {
        [self.path.file_name(), self.path.file_stem()].into_iter().flatten().any(|its| its == name)
    }

    fn of(file: &Elf) -> Self {
        Self { path: file.path.clone(), build_id: file.build_id().map(Vec::from) }
    }
}
