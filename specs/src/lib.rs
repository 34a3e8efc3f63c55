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
    ("scopes", include_str!("../scopes.rv")),
];

/// Those that `--spec auto` leaves out, since they take privileges and slow the whole machine.
pub const OF_KERNEL: &[&str] = &["kernel_locks"];
/// Those that it leaves out since they do nothing until another spec says what to watch.
pub const FOR_IMPORT: &[&str] = &["races", "scopes"];

#[cfg(test)]
mod tests {
    use super::BUNDLED;

    #[test]
    fn every_bundled_spec_loads() {
        for (name, _) in BUNDLED {
            language::load(&[name], BUNDLED).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    /// A name or load without a type has every run read the debug information of the C library.
    #[test]
    fn the_default_spec_gives_every_value_a_type() {
        use language::expression::Expression::{Argument, Field, Load, Result};

        let spec = language::load(&["locks"], BUNDLED).unwrap();
        let of_locks = spec.locks.iter().flat_map(|lock| &lock.operations).map(|operation| &operation.pointcut);
        let pointcuts = of_locks.chain(spec.orderings.iter().map(|operation| &operation.pointcut));
        for alternative in pointcuts.flat_map(|pointcut| &pointcut.alternatives) {
            for expression in alternative.expressions() {
                expression.walk(&mut |part| {
                    let is_open = matches!(part, Argument(_, None) | Result(None) | Load(_, None) | Field(..));
                    assert!(!is_open, "{} leaves a type open", alternative.origin);
                });
            }
        }
    }

    #[test]
    fn they_load_together() {
        let names: Vec<_> = BUNDLED.iter().map(|(name, _)| name).collect();
        language::load(&names, BUNDLED).unwrap_or_else(|error| panic!("{error}"));
    }
}
