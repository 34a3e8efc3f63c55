//! Development tasks of rvtrace.
fn main() {}
