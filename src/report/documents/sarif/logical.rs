//! Functions as logical locations: each is named by its last component, and refers to the scope around it (section 3.33).

use indexmap::IndexMap;
use serde_json::{Value, json};
use symbols::FunctionName;

/// A saved report may hold any name, and each scope repeats those around it.
const MOST_SCOPES: usize = 32;

/// The namespaces, types and functions that hold functions, by their paths.
#[derive(Default)]
pub struct Scopes(IndexMap<String, Value, foldhash::fast::RandomState>);

impl Scopes {
    pub fn function(&mut self, FunctionName { full, path }: &FunctionName) -> Value {
        let (mut parent, mut start) = (None, 0);
        for end in separators(path).into_iter().take(MOST_SCOPES) {
            let scope = self.0.entry(path[..end].into());
            let index = scope.index();
            scope.or_insert_with(|| logical(&path[start..end], &path[..end], parent));
            (parent, start) = (Some(index), end + 2);
        }
        // Only the path tells whether there is a scope, since a full name may start with the type of its result.
        let start = parent.and_then(|_| separators(full).pop()).map_or(0, |end| end + 2);
        let mut function = logical(&full[start..], full, parent);
        function["kind"] = "function".into();
        function
    }

    pub fn add_to(self, run: &mut Value) {
        if !self.0.is_empty() {
            run["logicalLocations"] = self.0.into_values().collect();
        }
    }
}

fn logical(name: &str, qualified: &str, parent: Option<usize>) -> Value {
    let mut logical = json!({ "name": name, "fullyQualifiedName": qualified });
    parent.into_iter().for_each(|parent| logical["parentIndex"] = parent.into());
    logical
}

/// Where each `::` between two components is.
fn separators(name: &str) -> Vec<usize> {
    let (mut found, mut depth) = (Vec::new(), 0_usize);
    for (at, character) in name.char_indices() {
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if name[..at].ends_with('-') => {}
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ':' if depth == 0
                && found.last().is_none_or(|last| last + 2 <= at)
                && let Some(rest) = name[at..].strip_prefix("::") =>
            {
                // Rust writes `::` before type arguments too.
                found.extend((!rest.starts_with('<') || rest.starts_with("<impl ")).then_some(at));
                // The type that an operator converts to is a part of its name.
                if rest.starts_with("operator ") {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(scopes: &mut Scopes, full: &str, path: &str) -> Value {
        scopes.function(&FunctionName { full: full.into(), path: path.into() })
    }

    #[test]
    fn a_name_is_the_last_component() {
        for (full, path, name) in [
            ("main", "main", "main"),
            ("f(std::byte)", "f", "f(std::byte)"),
            ("std::byte max<int>(int)", "max", "std::byte max<int>(int)"),
            ("store::Queue<a::b>::push(a::b const&)", "store::Queue::push", "push(a::b const&)"),
            ("A::operator<(a::b)", "A::operator<", "operator<(a::b)"),
            ("A::operator a::b() const", "A::operator a::b", "operator a::b() const"),
            ("f()::{lambda(a::b)#1}::operator()() const", "f::{lambda#1}::operator()", "operator()() const"),
            ("app::max::<fn() -> a::B>", "app::max", "max::<fn() -> a::B>"),
            ("<a::B as c::D>::run", "<a::B as c::D>::run", "run"),
            ("é:::::", "é:::::", ":"),
        ] {
            assert_eq!(function(&mut Scopes::default(), full, path)["name"], name);
        }
    }

    #[test]
    fn a_nested_function_refers_to_its_scopes() {
        let (mut scopes, mut run) = (Scopes::default(), json!({}));
        let parents = ["a::B::f", "a::g", "h"].map(|path| function(&mut scopes, path, path)["parentIndex"].as_u64());
        assert_eq!(parents, [Some(1), Some(0), None]);
        scopes.add_to(&mut run);
        let inner = json!({ "name": "B", "fullyQualifiedName": "a::B", "parentIndex": 0 });
        assert_eq!(run["logicalLocations"], json!([{ "name": "a", "fullyQualifiedName": "a" }, inner]));
    }
}
