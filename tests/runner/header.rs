//! The `// key: value` lines of a case, and how they say to build it. `cargo xtask compare` reads cases with this too.

use std::path::Path;
use std::{fs, io};

pub struct Case<'a> {
    pub path: &'a str,
    pub header: Vec<(&'a str, &'a str)>,
}

impl<'a> Case<'a> {
    pub fn new(path: &'a str, source: &'a str) -> Self {
        let comments = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
        let is_key = |key: &str| key.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        Self { path, header: comments.filter(|(key, _)| is_key(key)).collect() }
    }

    pub fn lines(&self, key: &str) -> Vec<&'a str> {
        self.header.iter().filter(|(own, _)| *own == key).map(|&(_, value)| value).collect()
    }

    pub fn words(&self, key: &str) -> Vec<&'a str> {
        self.lines(key).into_iter().flat_map(str::split_whitespace).collect()
    }

    /// They make `app` in the folder that they run in. `include` is the flag that finds `case.h`.
    pub fn build_commands(&self, include: &'a str, flags: &[&'a str]) -> Vec<Vec<&'a str>> {
        let mut compile: Vec<_> = self.lines("build").pop().unwrap_or("cc -O2 -g").split_whitespace().collect();
        compile.extend(flags);
        compile.extend(if self.path.ends_with(".rs") {
            vec![self.path]
        } else {
            vec!["-w", "-pthread", include, self.path]
        });
        let mut commands = vec![[&compile[..], &["-o", "app"], &self.words("link")].concat()];
        for plugin in self.words("plugin") {
            commands.push([&compile[..], &["-DPLUGIN", "-shared", "-fPIC", "-o", plugin]].concat());
        }
        commands.extend(self.lines("then").into_iter().map(|command| vec!["sh", "-c", command]));
        commands
    }

    /// What to pass to `--spec` in a folder, to which the case's own spec is written.
    pub fn spec(&self, folder: &Path) -> io::Result<&'a str> {
        if self.lines("rv").is_empty() {
            return Ok(self.words("spec").pop().unwrap_or("locks.rv"));
        }
        fs::write(folder.join("case.rv"), self.lines("rv").join("\n"))?;
        Ok("case.rv")
    }
}
