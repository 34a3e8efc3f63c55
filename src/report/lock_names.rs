//! Calls the locks of libraries what their users do, where the symbol is another.

use symbols::{DataName, Selector};

/// Symbols of glibc and musl, and their names in C.
const STREAMS: [(&str, &str); 6] = [
    ("_IO_2_1_stdin_", "stdin"),
    ("_IO_2_1_stdout_", "stdout"),
    ("_IO_2_1_stderr_", "stderr"),
    ("__stdin_FILE", "stdin"),
    ("__stdout_FILE", "stdout"),
    ("__stderr_FILE", "stderr"),
];
/// How the demangler begins the name of a local static's guard.
const GUARD: &str = "guard variable for ";
/// glibc's loader has its locks in this structure, or in a static program in these variables.
const LOADER: [&str; 4] = ["_rtld_global", "_dl_load_lock", "_dl_load_write_lock", "_dl_load_tls_lock"];

/// The address in a lock's number, and the bit of the word there that its top byte may pick.
pub fn split_bit(lock: u64) -> (u64, u64) {
    if lock >> 56 < 64 { (lock & u64::MAX >> 8, lock >> 56) } else { (lock, 0) }
}

pub fn familiar(mut name: DataName, bit: u64) -> DataName {
    if let Some(&(_, stream)) = STREAMS.iter().find(|(symbol, _)| *symbol == name.variable) {
        (name.variable, name.selectors) = (stream.into(), Vec::new());
    } else if let Some(variable) = name.variable.strip_prefix(GUARD) {
        name.variable = variable.into();
    }
    name.selectors.extend((bit > 0).then(|| Selector::Field(format!("bit{bit}"))));
    name
}

/// What a sentence puts before the name of a lock that is not itself a lock in the source.
pub fn title(kind: &str, name: &DataName) -> &'static str {
    match kind {
        "static_guard" => "the guard of ",
        _ if LOADER.contains(&name.variable.as_str()) => "the loader's lock ",
        _ => "",
    }
}
