//! Runs the C++ demangler within bounds, since a name may come from a damaged file.

use std::{fmt, thread};

use cpp_demangle::{DemangleOptions, DemangleWrite};

/// A name stays mangled if it is longer, before or after. Back references let a short one expand exponentially.
const LONGEST: usize = 1 << 16;
/// The demangler limits its depth, except down a chain of prefixes, which takes a few frames for every two bytes.
const STACK_PER_BYTE: usize = 512;
/// A longer name gets a stack of its own.
const LONGEST_ON_ANY_STACK: usize = 1 << 10;

struct Bounded(String);

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

pub(crate) fn demangled(name: &[u8], options: DemangleOptions) -> Option<String> {
    let run = || {
        let mut text = Bounded(String::new());
        cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
        Some(text.0)
    };
    match name.starts_with(b"_Z").then_some(name.len())? {
        ..=LONGEST_ON_ANY_STACK => run(),
        length @ ..=LONGEST => {
            let builder = thread::Builder::new().stack_size((2 << 20) + length * STACK_PER_BYTE);
            thread::scope(|scope| builder.spawn_scoped(scope, run).ok()?.join().ok()?)
        }
        _ => None,
    }
}
