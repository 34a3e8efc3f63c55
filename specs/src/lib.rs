//! The specs that ship inside rvtrace.
