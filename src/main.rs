//! The `rvtrace` command.
fn main() {}
