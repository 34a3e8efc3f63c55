//! Takes from names what a compiler, a build or a run has put there.

use symbols::without_arguments;

use crate::report::{Frame, is_lambda};

/// It stands for a lock or variable with no lasting name.
pub const UNNAMED: &str = "?";
const LAMBDA: &str = "{lambda}";
/// What is left of a lambda's operator, as the last part of a name and around another lambda.
const CALLS: [&str; 4] = ["operator()", "operator() const", "operator()()", "operator()() const"];

/// Its function, or in a stripped module all there is: the offset.
pub fn code(frame: &Frame) -> String {
    match (frame.name(), frame.address.module_name()) {
        (Some(function), _) => path(function),
        (None, Some(name)) => format!("{}+{:#x}", module(&name), frame.address.offset),
        (None, None) => "generated code".into(),
    }
}

/// The name of a lock's class, or of a variable.
pub fn data(name: &str) -> String {
    // What follows `@` comes and goes with namesakes, and an offset is an index or a part of a stripped module.
    let bare = name.split_once('@').map_or(name, |(bare, _)| bare);
    let is_place = bare.rsplit_once(':').is_some_and(|(_, column)| column.parse::<u32>().is_ok());
    match bare.split_once("+0x") {
        _ if is_place || bare.starts_with("0x") => UNNAMED.into(),
        Some(_) if is_of_build(name) => UNNAMED.into(),
        Some((variable, _)) => path(variable),
        None => without_indices(&path(bare)),
    }
}

/// Whether it is like `app+0x4060@7725f1e3`.
fn is_of_build(name: &str) -> bool {
    name.rsplit_once('@').is_some_and(|(_, build)| build.len() == 8 && is_hexadecimal(build))
}

fn without_indices(name: &str) -> String {
    let mut parts = name.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |name, part| name + "[" + part.trim_start_matches(|it: char| it.is_ascii_digit()))
}

fn path(name: &str) -> String {
    let (name, mut parts) = (without_arguments(name), Vec::new());
    for part in name.split("::") {
        match part {
            "(anonymous namespace)" => {}
            _ if parts.last() == Some(&LAMBDA) && CALLS.contains(&part) => {}
            _ if is_lambda(part) => parts.push(LAMBDA),
            _ => parts.push(part),
        }
    }
    parts.join("::")
}

/// Without a library's version, and the hash that Cargo gives a test.
fn module(name: &str) -> &str {
    let name = name.split_once(".so").map_or(name, |(stem, _)| stem);
    name.rsplit_once('-').filter(|(_, hash)| hash.len() == 16 && is_hexadecimal(hash)).map_or(name, |(stem, _)| stem)
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_agree_on_functions() {
        for (written, lasting) in [
            ("main::{lambda#2}::operator()", "main::{lambda}"),
            ("main::$_7::operator()", "main::{lambda}"),
            ("main::{unnamed}::operator()", "main::{lambda}"),
            ("main::$_1::operator() const::{lambda#1}::operator()", "main::{lambda}::{lambda}"),
            ("app::main::{{closure}}", "app::main::{lambda}"),
            ("app::main::{closure#3}", "app::main::{lambda}"),
            ("bank::(anonymous namespace)::Teller::operator()", "bank::Teller::operator()"),
            ("<app::Job as core::ops::Drop>::drop", "<app::Job as core::ops::Drop>::drop"),
            ("run<long int>", "run"),
        ] {
            assert_eq!(path(written), lasting);
        }
    }

    #[test]
    fn builds_agree_on_locks_and_modules() {
        for (written, lasting) in [
            ("banks[12].tills[3].mutex", "banks[].tills[].mutex"),
            ("Queue<long int>.mutex", "Queue.mutex"),
            ("lock@cache.c:flush", "lock"),
            ("locks+0x28", "locks"),
            ("conn.c:8:5", "?"),
            ("shop+0x4060@7725f1e3", "?"),
            ("0x7f00", "?"),
            ("app::lock2", "app::lock2"),
        ] {
            assert_eq!(data(written), lasting);
        }
        assert_eq!(["libz.so.1.2", "it-0123456789abcdef", "a-b"].map(module), ["libz", "it", "a-b"]);
    }
}
