//! Layouts that the injected runtime and the agent share.
