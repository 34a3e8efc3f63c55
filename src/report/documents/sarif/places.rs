//! Locations: in source files below the working folder or elsewhere, and in modules that have no source.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use symbols::Location;

use super::logical::Scopes;
use crate::report::finding::{Frame, ModuleAddress};
use crate::report::source::Columns;

/// What stands for the working folder.
const ROOT: &str = "%SRCROOT%";
/// GitHub refuses a whole log for one result that names no file, so this stands in: `<no-file>`.
const NO_FILE: &str = "%3Cno-file%3E";
/// All but what RFC 3986 calls unreserved, and the slash.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

pub struct Places {
    root: PathBuf,
    artifacts: HashMap<PathBuf, Value>,
    columns: Columns,
    scopes: Scopes,
    /// The names and build ids of the modules that addresses are in.
    modules: IndexSet<(String, Option<String>), foldhash::fast::RandomState>,
}

impl Places {
    pub fn new() -> Self {
        let (artifacts, columns, scopes, modules) = Default::default();
        Self { root: std::env::current_dir().unwrap_or_else(|_| "/".into()), artifacts, columns, scopes, modules }
    }

    pub fn frame(&mut self, frame: &Frame) -> Value {
        let mut location = match &frame.location {
            Ok(location) => self.source(location),
            Err(_) => self.address(&frame.address),
        };
        if let Some(function) = &frame.function {
            location["logicalLocations"] = json!([self.scopes.function(function)]);
        }
        location
    }

    /// A line of a file, or with `None` all of it.
    pub fn line(&mut self, file: &Path, line: Option<u64>) -> Value {
        let mut physical = json!({ "artifactLocation": self.artifact(file) });
        line.into_iter().filter(|&line| line > 0).for_each(|line| physical["region"] = json!({ "startLine": line }));
        json!({ "physicalLocation": physical })
    }

    pub fn nowhere() -> Value {
        json!({ "physicalLocation": { "artifactLocation": { "uri": NO_FILE } } })
    }

    /// Whether a frame's source is below the working folder, where code scanning can show it.
    pub fn is_in_project(&mut self, frame: &Frame) -> bool {
        frame.location.as_ref().is_ok_and(|location| self.artifact(&location.file).get("uriBaseId").is_some())
    }

    /// Adds to a run what its locations refer to.
    pub fn add_to(self, run: &mut Value) {
        run["originalUriBaseIds"] = json!({ ROOT: { "uri": format!("file://{}", encoded(&self.root.join(""))) } });
        let module =
            |(name, id): &(String, _)| json!({ "name": name, "kind": "module", "properties": { "buildId": id } });
        if !self.modules.is_empty() {
            run["addresses"] = self.modules.iter().map(module).collect();
        }
        self.scopes.add_to(run);
    }

    fn source(&mut self, source: &Location) -> Value {
        let mut location = self.line(&source.file, Some(source.line.into()));
        if let Some(call) = self.columns.of_call(source) {
            let region = &mut location["physicalLocation"]["region"];
            (region["startColumn"], region["endColumn"]) = (call.start.into(), call.end.into());
        }
        location
    }

    fn address(&mut self, address: &ModuleAddress) -> Value {
        let mut fields = json!({ "kind": "instruction", "fullyQualifiedName": address.to_string() });
        let Some((module, name)) = address.module.as_ref().zip(address.module_name()) else {
            fields["absoluteAddress"] = address.offset.into();
            return json!({ "physicalLocation": { "artifactLocation": { "uri": NO_FILE }, "address": fields } });
        };
        let parent = self.modules.insert_full((name.into(), address.build_id.clone())).0;
        (fields["parentIndex"], fields["offsetFromParent"]) = (parent.into(), address.offset.into());
        json!({ "physicalLocation": { "artifactLocation": self.artifact(module), "address": fields } })
    }

    /// GitHub wants links resolved, unless that leads out of the project.
    fn artifact(&mut self, file: &Path) -> Value {
        let root = &self.root;
        let artifact = self.artifacts.entry(file.into()).or_insert_with(|| {
            let written = tidied(&root.join(file));
            let real = root.join(file).canonicalize().unwrap_or_else(|_| written.clone());
            match [&real, &written].into_iter().find_map(|path| path.strip_prefix(root).ok()) {
                Some(relative) => json!({ "uri": encoded(relative), "uriBaseId": ROOT }),
                None => json!({ "uri": format!("file://{}", encoded(&real)) }),
            }
        });
        artifact.clone()
    }
}

/// Without `..`, which a URI of SARIF may not have. After a link, it leads to the folder of the link's target.
fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir {
            tidy.push(part);
            continue;
        }
        if tidy.is_symlink() {
            tidy = tidy.canonicalize().unwrap_or(tidy);
        }
        tidy.pop();
    }
    tidy
}

fn encoded(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_leaves_by_a_link_is_not_in_the_project() {
        let folder = tempfile::tempdir().unwrap();
        let [root, outside] = ["project", "outside"].map(|name| folder.path().canonicalize().unwrap().join(name));
        [root.join("src"), outside.join("build")].iter().for_each(|path| std::fs::create_dir_all(path).unwrap());
        std::os::unix::fs::symlink(outside.join("build"), root.join("build")).unwrap();
        std::fs::write(outside.join("a.c"), "").unwrap();

        let mut places = Places { root, ..Places::new() };
        let mut uri = |path: &str| places.artifact(Path::new(path))["uri"].clone();
        assert_eq!(uri("build/../a.c"), format!("file://{}/a.c", encoded(&outside)));
        assert_eq!([uri("src/../a.c"), uri("build/b.c")], ["a.c", "build/b.c"]);
    }
}
