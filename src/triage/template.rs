//! The patterns of suppressions, which are ThreadSanitizer's.

/// It is found anywhere in a text, unless `^` or `$` ties it to an end. `*` stands for any characters.
pub struct Template {
    /// What lies between the asterisks. An end that is free has an empty one.
    parts: Vec<String>,
}

impl Template {
    pub fn new(pattern: &str) -> Self {
        let pattern = pattern.strip_prefix('^').map_or_else(|| format!("*{pattern}"), String::from);
        // ThreadSanitizer reads no further than the first `$`.
        Self::whole(&pattern.split_once('$').map_or_else(|| format!("{pattern}*"), |(tied, _)| tied.into()))
    }

    /// One that is tied to both ends.
    pub fn whole(pattern: &str) -> Self {
        Self { parts: pattern.split('*').map(String::from).collect() }
    }

    pub fn matches(&self, text: &str) -> bool {
        match &self.parts[..] {
            [first, between @ .., last] => {
                // Some processors take a hundred times as long to compare with an empty string's dangling pointer.
                let rest = if first.is_empty() { Some(text) } else { text.strip_prefix(first) };
                let inner = rest.and_then(|rest| if last.is_empty() { Some(rest) } else { rest.strip_suffix(last) });
                inner.is_some_and(|inner| {
                    between.iter().try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)).is_some()
                })
            }
            only => only == [text],
        }
    }

    pub fn matches_all(&self) -> bool {
        self.parts.len() > 1 && self.parts.iter().all(String::is_empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn asterisks_and_ties() {
        for (pattern, matched, unmatched) in [
            ("post", "deposit_posted", "deposit"),
            ("^de", "deposit", "made"),
            ("sit$", "deposit", "sits"),
            ("^audit$", "audit", "auditaudit"),
            ("a*b*c", "xaybzcw", "cba"),
            ("^a*a$", "aa", "a"),
            ("^*it", "audit", "aud"),
            ("au*$", "xaudit", "ua"),
            ("it$rest", "audit", "it$rest"),
            ("[a].?", "x[a].?", "a.b"),
        ] {
            let template = Template::new(pattern);
            assert!(template.matches(matched) && !template.matches(unmatched) && !template.matches_all(), "{pattern}");
        }
        assert!(["", "*", "^*$"].map(Template::new).iter().all(Template::matches_all));
        assert!(!Template::new("^$").matches_all());
    }
}
