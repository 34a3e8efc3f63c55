//! Turns the text of an rvtrace spec into a checked spec.

mod glob;
pub mod pointcut;
pub mod spec;

/// Why the specs were refused. It displays every diagnostic, each starting with `error: `, with no final line break.
#[derive(Debug)]
pub struct LoadError {}

impl LoadError {
    /// As it is displayed, but with ANSI colours.
    pub fn styled(&self) -> String {
        todo!()
    }
}

impl std::fmt::Display for LoadError {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}

impl std::error::Error for LoadError {}

/// Loads the specs of one run, each a path or a name in `bundled` (pass `specs::BUNDLED`).
pub fn load(roots: &[impl AsRef<std::path::Path>], bundled: &[(&str, &str)]) -> Result<spec::Spec, LoadError> {
    let _ = (roots, bundled);
    todo!()
}
