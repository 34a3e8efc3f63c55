//! The code that runs inside a traced program.
