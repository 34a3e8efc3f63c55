//! Finds separate debug files where gdb looks for them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::elf::{Elf, split_string};

const DEBUG_ROOT: &str = "/usr/lib/debug";

/// The file that holds what was stripped from a module.
pub(crate) fn of_module(module: &Elf) -> Option<Elf> {
    module.build_id().and_then(by_build_id).or_else(|| by_debug_link(module))
}

/// The file into which `dwz` moved what several debug files share.
pub(crate) fn supplement_of(file: &Elf) -> Option<Elf> {
    let beside = |name: &[u8]| Some(folder_of(file)?.join(OsStr::from_bytes(name)));
    if let Some(link) = file.section_bytes(".gnu_debugaltlink") {
        let (name, id) = split_string(link)?;
        return open_with_id(&beside(name)?, id).or_else(|| by_build_id(id));
    }
    let (name, checksum) = standard_link(file)?;
    Elf::open_named(&beside(name)?).filter(|found| standard_link(found).is_some_and(|(_, its)| its == checksum))
}

/// The file name and checksum of DWARF 5's `.debug_sup`, which follow a version and a flag.
fn standard_link(file: &Elf) -> Option<(&[u8], &[u8])> {
    split_string(file.section_bytes(".debug_sup")?.get(3..)?)
}

/// The build id of that file.
pub(crate) fn supplement_id(file: &Elf) -> Option<&[u8]> {
    Some(split_string(file.section_bytes(".gnu_debugaltlink")?)?.1)
}

pub(crate) fn by_build_id(id: &[u8]) -> Option<Elf> {
    in_folder(Path::new(DEBUG_ROOT), id)
}

pub(crate) fn in_folder(folder: &Path, id: &[u8]) -> Option<Elf> {
    let (first, rest) = id.split_first().map(|(first, rest)| (first, hex(rest)))?;
    open_with_id(&folder.join(format!(".build-id/{first:02x}/{rest}.debug")), id)
}

/// A build id as `readelf` and `file` show it.
pub fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn open_with_id(path: &Path, id: &[u8]) -> Option<Elf> {
    Elf::open_named(path).filter(|file| file.build_id() == Some(id))
}

fn by_debug_link(module: &Elf) -> Option<Elf> {
    let (name, rest) = split_string(module.section_bytes(".gnu_debuglink")?)?;
    let checksum = u32::from_le_bytes(*rest.last_chunk()?);
    let belongs = |file: &Elf| match (module.build_id(), file.build_id()) {
        // The link may bear the module's own name, and so find the module itself.
        (Some(ours), Some(theirs)) => ours == theirs && file.bytes() != module.bytes(),
        _ => crc32fast::hash(file.bytes()) == checksum,
    };
    let folder = folder_of(module)?;
    let mirrored = Path::new(DEBUG_ROOT).join(folder.strip_prefix("/").ok()?);
    let folders = [folder.clone(), folder.join(".debug"), mirrored];
    folders.iter().filter_map(|folder| Elf::open_named(&folder.join(OsStr::from_bytes(name)))).find(belongs)
}

fn folder_of(file: &Elf) -> Option<PathBuf> {
    let path = file.path.canonicalize().or_else(|_| std::path::absolute(&file.path)).ok()?;
    path.parent().map(Path::to_owned)
}
