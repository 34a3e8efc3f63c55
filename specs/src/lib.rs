//! The specs that ship inside rvtrace.

/// The name, without `.rv`, and the text of each bundled spec. Its first line is a comment that says what it finds.
pub const BUNDLED: &[(&str, &str)] = &[
    ("locks", include_str!("../locks.rv")),
    ("races", include_str!("../races.rv")),
    ("files", include_str!("../files.rv")),
    ("heap", include_str!("../heap.rv")),
    ("signals", include_str!("../signals.rv")),
    ("fork", include_str!("../fork.rv")),
    ("durability", include_str!("../durability.rv")),
    ("sqlite", include_str!("../sqlite.rv")),
    ("openssl", include_str!("../openssl.rv")),
    ("curl", include_str!("../curl.rv")),
    ("kernel_locks", include_str!("../kernel_locks.rv")),
];

/// Those that `--spec auto` leaves out, since they take privileges and slow the whole machine.
pub const OF_KERNEL: &[&str] = &["kernel_locks"];
/// Those that it leaves out since they do nothing until another spec says what to watch.
pub const FOR_IMPORT: &[&str] = &["races"];

#[cfg(test)]
mod tests {
    use super::BUNDLED;

    #[test]
    fn every_bundled_spec_loads() {
        for (name, _) in BUNDLED {
            language::load(&[name], BUNDLED).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    #[test]
    fn they_load_together() {
        let names: Vec<_> = BUNDLED.iter().map(|(name, _)| name).collect();
        language::load(&names, BUNDLED).unwrap_or_else(|error| panic!("{error}"));
    }
}
