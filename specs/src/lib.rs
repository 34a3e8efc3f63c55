//! The specs that ship inside rvtrace.

/// The name, without `.rv`, and the text of each bundled spec.
pub const BUNDLED: &[(&str, &str)] = &[("locks", include_str!("../locks.rv"))];

#[cfg(test)]
mod tests {
    use super::BUNDLED;

    #[test]
    fn every_bundled_spec_loads() {
        for (name, _) in BUNDLED {
            language::load(&[name], BUNDLED).unwrap_or_else(|error| panic!("{error}"));
        }
    }
}
