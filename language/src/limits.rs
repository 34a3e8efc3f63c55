//! Limits on a spec, set far above real use, so that a runaway one is refused quickly.

/// Bytes in one file.
pub const FILE_BYTES: usize = 1 << 20;
/// Files in one run, with imports.
pub const FILES: usize = 256;
/// Levels of parentheses and operators in an expression.
pub const NESTING: usize = 200;
/// Arguments that a pointcut lists.
pub const ARGUMENTS: usize = 32;
/// Terms in one expression, once each `let` name is replaced by its value.
pub const EXPRESSION_TERMS: usize = 1000;
/// Terms that replacing names adds to all expressions together.
pub const EXPANDED_TERMS: usize = 1_000_000;
/// Errors after which checking stops.
pub const DIAGNOSTICS: usize = 20;
