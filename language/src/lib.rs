//! Turns the text of an rvtrace spec into a checked spec.
//!
//! `imports` reads each file, which `lex` and `parse` turn into a `syntax` tree. `resolve` finds what the
//! files declare and can see, and `lower` checks the trees and produces the [`spec::Spec`].

pub mod aggregate;
pub mod derivation;
mod diagnostic;
pub mod doubt;
pub mod editing;
pub mod expression;
pub mod formula;
mod glob;
pub mod grammar;
pub mod guarding;
mod habits;
pub mod hierarchy;
mod imports;
pub mod interval;
mod lex;
pub mod limits;
mod lower;
mod parse;
pub mod pointcut;
pub mod property;
mod qtl;
pub mod reaction;
mod resolve;
pub mod rules;
mod source;
pub mod spec;
mod supersede;
mod syntax;
pub mod system_calls;
pub mod value;
pub mod variables;

use std::path::Path;

use diagnostic::Diagnostics;
pub use diagnostic::{LoadError, nearest, typos};
use imports::{Shelf, Unit};
pub use parse::number::duration;
pub use source::{Sources, Span};

/// Loads the specs of one run, each a path or a name in `bundled`, which pairs names with texts.
///
/// `locks` always means the bundled spec of that name. `locks.rv` means it unless there is such a file.
pub fn load(roots: &[impl AsRef<Path>], bundled: &[(&str, &str)]) -> Result<spec::Spec, LoadError> {
    load_from(roots, Shelf { bundled, buffers: None })
}

fn load_from(roots: &[impl AsRef<Path>], shelf: Shelf<'_>) -> Result<spec::Spec, LoadError> {
    let mut sources = Sources::default();
    let mut diagnostics = Diagnostics::default();
    let mut units = imports::gather(roots, shelf, &mut sources, &mut diagnostics);
    supersede::bundled_blocks(&mut units, &sources);
    qtl::share_events(&mut units);
    check(&units, &[], sources, diagnostics)
}

/// Loads a spec that imports nothing, and that diagnostics call `name`. It is DejaVu's if that ends in `.qtl`.
///
/// Its properties may call `functions`, each a name and a number of arguments.
pub fn load_text(name: &str, text: &str, functions: &[(&str, usize)]) -> Result<spec::Spec, LoadError> {
    let mut sources = Sources::default();
    let mut diagnostics = Diagnostics::default();
    let units = imports::alone(name, text, &mut sources, &mut diagnostics);
    check(&units, functions, sources, diagnostics)
}

fn check(
    units: &[Unit],
    functions: &[(&str, usize)],
    sources: Sources,
    mut diagnostics: Diagnostics,
) -> Result<spec::Spec, LoadError> {
    // Checking a tree with holes in it would only add errors that are not real.
    if diagnostics.is_empty() {
        let declarations = resolve::declarations(units, &sources, functions, &mut diagnostics);
        let spec = lower::spec(units, &declarations, &sources, &mut diagnostics);
        if diagnostics.is_empty() {
            return Ok(spec);
        }
    }
    Err(LoadError::new(sources, diagnostics))
}
