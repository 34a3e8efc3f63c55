//! Turns mangled C++ and Rust names into what a programmer wrote.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

use crate::cpp_names::demangled as cpp;
use crate::rust_names::demangled as rust;

/// A C++ name with its parameters, a Rust name without its hash, and any other name as it is.
pub fn demangle(name: &[u8]) -> Cow<'_, str> {
    let demangled = rust(name).or_else(|| cpp(name, DemangleOptions::new()));
    demangled.map_or_else(|| String::from_utf8_lossy(name), Cow::Owned)
}

/// A name without parameters, template arguments, return type or hash, such as `store::Queue::push`.
///
/// A part that the compiler split off keeps its suffix, such as ` [clone .cold]`: entering it is no call.
pub fn path_of(name: &[u8]) -> Cow<'_, str> {
    if let Some(text) = rust(name) {
        return without_self_brackets(without_arguments(&text)).into();
    }
    let (function, suffix) = name.split_at(memchr::memchr(b'.', name).unwrap_or(name.len()));
    match cpp(function, DemangleOptions::new().no_params().no_return_type()) {
        Some(text) if suffix.is_empty() => without_arguments(&text).into(),
        Some(text) => format!("{} [clone {}]", without_arguments(&text), String::from_utf8_lossy(suffix)).into(),
        None => String::from_utf8_lossy(name),
    }
}

/// Whether [`path_of`] might give a path that contains this run of identifier characters. It demangles nothing.
pub fn may_have_path(symbol: &[u8], fragment: &str) -> bool {
    // The words that a demangler may write where a symbol has only a code, without their digits.
    const CPP_WORDS: &str = "operator new delete co_await std allocator basic_string basic_istream basic_ostream \
        basic_iostream char_traits anonymous namespace lambda unnamed type clone const volatile restrict unsigned void \
        wchar_t bool short long __int float __float double decimal half char8_t char16_t char32_t auto decltype \
        nullptr_t _Float _BitInt _Accum _Fract _Sat bfloat16_t complex imaginary __vector ellipsis noexcept throw \
        construction vtable VTT typeinfo name for non-virtual covariant return thunk to offset guard variable \
        reference temporary TLS initialization wrapper function transaction java resource literal default arg parm \
        this sizeof alignof typeid true false static_cast dynamic_cast const_cast reinterpret_cast extern \
        class union friend global constructors destructors keyed";
    const RUST_WORDS: &str = "closure shim impl as dyn for fn mut const unsafe extern bool char str usize isize true \
        false invalid syntax recursion size limit reached";
    let Ok(symbol) = str::from_utf8(symbol) else { return true };
    let words = match symbol.as_bytes() {
        _ if symbol.contains(fragment) => return true,
        // Rust's older mangling spells everything out.
        [b'_', b'Z', b'N', b'0'..=b'9', ..] if ends_in_rust_hash(symbol) => "",
        [b'_', b'Z', ..] => CPP_WORDS,
        [b'_', b'R', ..] => RUST_WORDS,
        _ => return false,
    };
    let word = fragment.trim_matches(|it: char| it.is_ascii_digit());
    word.len() <= 1 || !word.is_ascii() || words.contains(word)
}

fn ends_in_rust_hash(symbol: &str) -> bool {
    let Some([b'1', b'7', b'h', hash @ .., b'E']) = symbol.as_bytes().last_chunk::<20>() else { return false };
    hash.iter().all(u8::is_ascii_hexdigit)
}

/// Drops what compilers add to clones and local statics: `.cold`, `.constprop.0`, `.1`.
pub(crate) fn without_suffix(name: &[u8]) -> &[u8] {
    // Rust's older mangling has `..` within names, and Go has a dot after each package.
    const SUFFIXES: [&[u8]; 6] = [b"cold", b"constprop", b"isra", b"part", b"lto_priv", b"llvm"];
    let is_suffix = |word: &[u8]| SUFFIXES.contains(&word) || !word.is_empty() && word.iter().all(u8::is_ascii_digit);
    let mut name = name;
    while let Some(dot) = memchr::memrchr(b'.', name).filter(|&dot| dot > 0 && is_suffix(&name[dot + 1..])) {
        name = &name[..dot];
    }
    name
}

/// How a symbol's code relates to the function in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// It is the function, perhaps renamed to be unique.
    Whole,
    /// A rare path of the function. Entering it is no call.
    Cold,
    /// Some callers call it in the function's place, with arguments that may have moved or gone.
    Clone,
}

impl Variant {
    /// What a symbol is, and the symbol of its function.
    pub fn of(name: &[u8]) -> (Self, &[u8]) {
        let function = without_suffix(name);
        let has =
            |words: &[&[u8]]| name[function.len()..].split(|&byte| byte == b'.').any(|word| words.contains(&word));
        let variant = if has(&[b"cold"]) {
            Self::Cold
        } else if has(&[b"constprop", b"isra", b"part"]) {
            Self::Clone
        } else {
            Self::Whole
        };
        (variant, function)
    }
}

/// Whether a symbol is a clone of all of a function. A `.part` is only entered once a call is under way.
pub(crate) fn is_whole_clone(name: &[u8]) -> bool {
    let (variant, function) = Variant::of(name);
    variant == Variant::Clone && !name[function.len()..].split(|&byte| byte == b'.').any(|word| word == b"part")
}

/// Drops the `<…>`, `(…)` and `[abi:…]` that follow names.
pub fn without_arguments(mut rest: &str) -> String {
    const OPERATORS: [&str; 8] = ["()", "[]", "<=>", "<<=", "<<", "<=", "<", ""];
    let mut path = String::with_capacity(rest.len());
    let mut after_operator = false;
    while let Some(next) = rest.chars().next() {
        let in_name = path.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        if !in_name && let Some(sign) = rest.strip_prefix("operator") {
            let length =
                "operator".len() + OPERATORS.iter().find(|known| sign.starts_with(**known)).map_or(0, |s| s.len());
            path.push_str(&rest[..length]);
            rest = &rest[length..];
            after_operator = true;
        } else if rest.starts_with("::<") && !rest.starts_with("::<impl ") {
            rest = after_group(&rest[2..]);
        } else if after_operator && rest.starts_with(" <") {
            rest = after_group(&rest[1..]);
        } else if rest.starts_with("[abi:") || (in_name || after_operator) && matches!(next, '<' | '(') {
            rest = after_group(rest);
        } else {
            after_operator &= next != ':';
            path.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    // The qualifiers of a method belong to its parameters, but the demangler leaves those of a lambda.
    path.truncate(path.strip_suffix(" const").map_or(path.len(), str::len));
    path
}

/// What follows the bracketed group that `text` starts with.
fn after_group(text: &str) -> &str {
    // Inside round brackets, `<` and `>` may be operators.
    let (mut round, mut angle) = (0, 0);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' => round += 1,
            b')' | b']' => round -= 1,
            b'<' if round == 0 => angle += 1,
            b'>' if round == 0 && !text[..index].ends_with('-') => angle -= 1,
            _ => continue,
        }
        if (round, angle) == (0, 0) {
            return &text[index + 1..];
        }
    }
    ""
}

/// Rust's newer mangling writes an inherent method as `<Type>::method`.
fn without_self_brackets(path: String) -> String {
    match path.strip_prefix('<').and_then(|rest| rest.split_once(">::")) {
        Some((owner, method)) if !owner.contains([' ', '<']) => format!("{owner}::{method}"),
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demangles_and_finds_paths() {
        for (mangled, demangled, path) in [
            ("i", "i", "i"),
            ("deposit.cold", "deposit.cold", "deposit.cold"),
            ("_Zbroken", "_Zbroken", "_Zbroken"),
            ("_ZN5store5QueueIiE4pushERKi", "store::Queue<int>::push(int const&)", "store::Queue::push"),
            ("_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max"),
            ("_Z4nameB5cxx11v", "name[abi:cxx11]()", "name"),
            ("_Z1fi.cold", "f(int) [clone .cold]", "f [clone .cold]"),
            ("_ZNK1AclEi", "A::operator()(int) const", "A::operator()"),
            ("_ZN1AltIiEEbT_", "bool A::operator< <int>(int)", "A::operator<"),
            ("_ZN1AgtEi", "A::operator>(int)", "A::operator>"),
            ("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f()", "(anonymous namespace)::f"),
            ("_ZZ3getiE4lock", "get(int)::lock", "get::lock"),
            ("_ZN3app14Queue$LT$T$GT$4push17h0123456789abcdefE", "app::Queue<T>::push", "app::Queue::push"),
            ("_RNvMCs1_3appINtB2_5QueuemE4push", "<app::Queue<u32>>::push", "app::Queue::push"),
            ("_RINvCs1_3app3maxmE", "app::max::<u32>", "app::max"),
        ] {
            assert_eq!(demangle(mangled.as_bytes()), demangled);
            assert_eq!(path_of(mangled.as_bytes()), path);
        }
    }

    #[test]
    fn a_name_that_expands_exponentially_stays_mangled() {
        let pairs: String = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|n| format!("S_IS{n}_S{n}_E")).collect();
        let name = format!("_Z1f1AIiE{pairs}");
        assert_eq!(demangle(name.as_bytes()), name);
    }
}
