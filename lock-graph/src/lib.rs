//! Finds the cycles among lock dependencies.
