//! What a shell's user has beside `--help`: completions and a manual page. Both are made from the command line's definition.

mod completions;
mod manual;

pub use completions::Completions;
pub use manual::manual;
