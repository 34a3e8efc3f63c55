//! Globs over function names. Only `*` and `?` are special, since C++ names hold brackets and braces.

/// Whether all of `name` matches.
pub fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.chars(), name.chars());
    // Only the latest `*` ever needs to take more.
    let mut last_star = None;
    loop {
        match pattern.next() {
            Some('*') => last_star = Some((pattern.clone(), name.clone())),
            wanted => match (wanted, name.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
                _ => {
                    let Some((after_star, untaken)) = &mut last_star else { return false };
                    if untaken.next().is_none() {
                        return false;
                    }
                    (pattern, name) = (after_star.clone(), untaken.clone());
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn wildcards_match() {
        for (pattern, name) in [("", ""), ("*", ""), ("a*", "a"), ("*_lock", "a_lock_lock"), ("?*c*", "écc")] {
            assert!(matches(pattern, name), "{pattern} on {name}");
        }
        for (pattern, name) in [("", "a"), ("?", ""), ("a*b", "abc"), ("*lock", "locks"), ("[ab]", "a")] {
            assert!(!matches(pattern, name), "{pattern} on {name}");
        }
    }

    #[test]
    fn many_stars_do_not_take_exponential_time() {
        assert!(!matches(&format!("{}b", "*a".repeat(100)), &"a".repeat(1000)));
    }
}
