//! Reads glibc's `ld.so.cache`, in which `ldconfig` notes where each library is.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::elf::split_string;

/// Before glibc 2.32, a table in an older format came first.
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
/// Flags, the offsets of a name and a path, an unused word, and what the processor must be able to do.
const ENTRY_BYTES: usize = 24;
/// The flags of a library for glibc on x86-64.
const NATIVE: usize = 0x303;

/// The path of the build of a library that runs on every processor.
pub fn look_up(cache: &[u8], name: &str) -> Option<PathBuf> {
    let cache = &cache[memchr::memmem::find(cache, MAGIC)?..];
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let string = |entry, at| Some(split_string(cache.get(word(entry, at)?..)?)?.0);
    let mut entries = cache.get(HEADER_BYTES..)?.chunks_exact(ENTRY_BYTES).take(word(cache, MAGIC.len())?);
    let entry = entries.find(|entry| {
        word(entry, 0) == Some(NATIVE) && entry[16..] == [0; 8] && string(entry, 4) == Some(name.as_bytes())
    })?;
    Some(OsStr::from_bytes(string(entry, 8)?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_c_library_and_survives_a_cut() {
        let cache = std::fs::read("/etc/ld.so.cache").unwrap();
        let path = look_up(&cache, "libc.so.6").unwrap();
        assert!(path.ends_with("libc.so.6") && path.is_file());
        assert_eq!(look_up(&cache, "libc.so"), None);
        assert!((0..100).all(|length| look_up(&cache[..length], "libc.so.6").is_none()));
    }
}
