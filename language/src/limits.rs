//! Limits on a spec, set far above real use, so that a runaway one is refused quickly.

/// Bytes in one file.
pub const FILE_BYTES: usize = 1 << 20;
/// Files in one run, with imports.
pub const FILES: usize = 256;
/// Levels of parentheses and operators in an expression, also once each `def` is replaced by its body.
pub const NESTING: usize = 200;
/// Arguments that a pointcut lists.
pub const ARGUMENTS: usize = 32;
/// Those of them that are floating-point, which is as many as registers pass.
pub const FLOAT_ARGUMENTS: usize = 8;
/// Parameters of an event or a `def`.
pub const PARAMETERS: usize = 32;
/// Variables after `for` in one property.
pub const QUANTIFIED_VARIABLES: usize = 8;
/// Variables that the operands of one past operator share with the rest of the property.
pub const PAST_VARIABLES: usize = 8;
/// Variables of every role in one property.
pub const VARIABLES: usize = 64;
/// Different event patterns in one property.
pub const PATTERNS: usize = 1024;
/// Different lists of arguments that one property gives a recursive `def` in a pattern.
pub const USES_OF_A_RULE: usize = 64;
/// Terms in one property, once each `def` is replaced by its body.
pub const PROPERTY_TERMS: usize = 100_000;
/// Terms in one expression of a pointcut, once each `let` name is replaced by its value.
pub const EXPRESSION_TERMS: usize = 1000;
/// Terms in all properties, with those that replacing names adds to pointcuts.
pub const EXPANDED_TERMS: usize = 1_000_000;
/// Events that one record causes by way of a cycle of `emit`s.
pub const CYCLIC_EVENTS: usize = 100_000;
/// Errors after which checking stops.
pub const DIAGNOSTICS: usize = 20;
