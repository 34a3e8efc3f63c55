//! Runs the C++ demangler within bounds, since a name may come from a damaged file.

use std::fmt;

use cpp_demangle::{DemangleOptions, DemangleWrite};

use crate::cpp_grammar;

/// A name stays mangled if it is longer, before or after. Back references let a short one expand exponentially. This
/// bounds the time to print it too, since each part with several others in it writes something between them.
const LONGEST: usize = 1 << 16;

struct Bounded(String);

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

pub(crate) fn demangled(name: &[u8], options: DemangleOptions) -> Option<String> {
    name.strip_prefix(b"_Z").filter(|encoding| name.len() <= LONGEST && cpp_grammar::accepts(encoding))?;
    let mut text = Bounded(String::with_capacity(2 * name.len()));
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}
