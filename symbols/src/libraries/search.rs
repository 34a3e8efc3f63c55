//! The places in which a loader looks for a library, in its order.

use std::path::{Path, PathBuf};
use std::{env, fs};

use object::elf;

use super::cache;
use crate::{CLibrary, Module};

const GLIBC_LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
const MUSL_LOADER: &str = "/lib/ld-musl-x86_64.so.1";
const GLIBC_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];
const MUSL_FOLDERS: &str = "/lib:/usr/local/lib:/usr/lib";
/// musl's loader is all of these libraries.
const PARTS_OF_MUSL: [&str; 7] = ["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

/// A module, and the folder that `$ORIGIN` means in it.
pub type Asker<'a> = (&'a Module, &'a Path);

pub struct Search {
    pub loader: PathBuf,
    /// glibc's; `None` if the loader is musl's.
    cache: Option<Vec<u8>>,
    system_folders: Vec<PathBuf>,
    /// What `$LIB` means.
    lib: String,
}

impl Search {
    /// That of the loader which a program names, or else of the usual one for a C library.
    pub fn new(loader: Option<PathBuf>, c_library: Option<CLibrary>) -> Self {
        let usual = if c_library == Some(CLibrary::Musl) { MUSL_LOADER } else { GLIBC_LOADER };
        let loader = loader.unwrap_or_else(|| usual.into());
        if loader.file_name() == Path::new(MUSL_LOADER).file_name() {
            let list = loader.ancestors().nth(2).unwrap_or(Path::new("/")).join("etc/ld-musl-x86_64.path");
            let list = list.is_file().then(|| fs::read_to_string(list).ok()).flatten();
            let folders = list.as_deref().unwrap_or(MUSL_FOLDERS).split([':', '\n']).filter(|it| !it.is_empty());
            return Self {
                loader,
                cache: None,
                system_folders: folders.map(PathBuf::from).collect(),
                lib: "lib".into(),
            };
        }
        // glibc is built to look in the folder that it is installed in.
        let own = loader.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
        let lib = own.to_string_lossy().trim_start_matches("/usr").trim_start_matches('/').into();
        let system_folders = own.is_absolute().then_some(own).into_iter().chain(GLIBC_FOLDERS.map(PathBuf::from));
        let cache = Some(fs::read("/etc/ld.so.cache").unwrap_or_default());
        Self { loader, cache, system_folders: system_folders.collect(), lib }
    }

    /// The names of the libraries that come before those which the program asks for.
    pub fn preloaded(&self) -> Vec<String> {
        let for_all = self.cache.as_ref().and_then(|_| fs::read_to_string("/etc/ld.so.preload").ok());
        let names = format!("{} {}", env::var("LD_PRELOAD").unwrap_or_default(), for_all.unwrap_or_default());
        names.split([':', ' ', '\t', '\n']).filter(|name| !name.is_empty()).map(String::from).collect()
    }

    /// `askers` are the module that needs the library, the one that needed that, and so on up to the program.
    pub fn candidates(&self, name: &str, askers: &[Asker]) -> Vec<PathBuf> {
        let origin = |asker: Option<&Asker>| asker.map_or_else(PathBuf::new, |&(_, origin)| origin.into());
        if name.contains('/') {
            return vec![self.expand(name, &origin(askers.first()))];
        }
        let listed = |&(module, origin): &Asker, tag| {
            let list = module.dynamic_names(tag).next()?;
            Some(Vec::from_iter(list.split(':').map(|folder| self.expand(folder, origin))))
        };
        let list = env::var("LD_LIBRARY_PATH").unwrap_or_default();
        let of_user = list.split([':', ';']).filter(|_| !list.is_empty());
        let of_user = of_user.map(|folder| self.expand(folder, &origin(askers.last())));
        let folders: Vec<_> = if self.cache.is_none() {
            if PARTS_OF_MUSL.iter().any(|part| name.starts_with(part)) {
                return vec![self.loader.clone()];
            }
            let either = |asker| listed(asker, elf::DT_RUNPATH).or_else(|| listed(asker, elf::DT_RPATH));
            of_user.chain(askers.iter().filter_map(either).flatten()).collect()
        } else if let Some(own) = askers.first().and_then(|asker| listed(asker, elf::DT_RUNPATH)) {
            of_user.chain(own).collect()
        } else {
            let older = askers.iter().filter(|asker| listed(asker, elf::DT_RUNPATH).is_none());
            older.filter_map(|asker| listed(asker, elf::DT_RPATH)).flatten().chain(of_user).collect()
        };
        let cached = self.cache.as_ref().and_then(|cache| cache::look_up(cache, name));
        let within = |folder: &PathBuf| folder.join(name);
        folders.iter().map(within).chain(cached).chain(self.system_folders.iter().map(within)).collect()
    }

    fn expand(&self, text: &str, origin: &Path) -> PathBuf {
        let meanings = [("PLATFORM", "x86_64"), ("LIB", &self.lib), ("ORIGIN", &origin.to_string_lossy())];
        let replace = |text: String, (word, meaning): (&str, &str)| {
            text.replace(&format!("${{{word}}}"), meaning).replace(&format!("${word}"), meaning)
        };
        meanings.into_iter().fold(text.into(), replace).into()
    }
}
