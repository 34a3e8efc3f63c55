//! The specs that ship inside rvtrace.

/// The name, without `.rv`, and the text of each bundled spec.
pub const BUNDLED: &[(&str, &str)] = &[("locks", include_str!("../locks.rv"))];
