//! Writes types and prototypes as their language does.

use crate::entries::Entry;
use crate::types::is_pointer;

/// Damaged types may contain themselves, so one declaration names at most this many.
const MOST_TYPES: usize = 256;

/// Writes C and C++ declarations.
struct Writer {
    types_left: usize,
}

impl Entry<'_> {
    pub fn type_name(&self) -> String {
        // rustc names every type that people write.
        let named = self.unit.is_rust().then(|| self.name()).flatten();
        named.unwrap_or_else(|| Writer { types_left: MOST_TYPES }.declare(Some(self.clone()), String::new()))
    }

    pub fn prototype(&self) -> Option<String> {
        let (path, result) = (self.path()?, self.declared_type());
        if !self.unit.is_rust() {
            let mut writer = Writer { types_left: MOST_TYPES };
            let call = format!("{path}({})", writer.parameters(self));
            let is_special = matches!(path.rsplit("::").collect::<Vec<_>>()[..], [name, owner, ..] if name.trim_start_matches('~') == owner);
            return Some(if is_special && result.is_none() { call } else { writer.declare(result, call) });
        }
        let parameter = |it: &Self| {
            let ty = it.declared_type().map_or_else(|| "_".into(), |ty| ty.type_name());
            format!("{}: {ty}", it.name().as_deref().unwrap_or("_"))
        };
        let parameters: Vec<_> = self.parameters().iter().map(parameter).collect();
        let result = result.map(|ty| format!(" -> {}", ty.type_name())).unwrap_or_default();
        Some(format!("fn {path}({}){result}", parameters.join(", ")))
    }
}

impl Writer {
    /// C wraps a type around the name that it declares: `int (*name)[3]`.
    fn declare(&mut self, ty: Option<Entry<'_>>, inner: String) -> String {
        let join = |left: &str, right: &str| {
            let is_tight = right.is_empty() || right.starts_with('[');
            format!("{left}{}{right}", if is_tight { "" } else { " " })
        };
        let Some(ty) = ty else { return join("void", &inner) };
        let Some(types_left) = self.types_left.checked_sub(1) else { return join("…", &inner) };
        self.types_left = types_left;
        let target = || ty.follow(gimli::DW_AT_type);
        let grouped = || if inner.starts_with(['*', '&']) { format!("({inner})") } else { inner.clone() };
        let mut qualified = |word: &str| match target() {
            Some(pointer) if is_pointer(pointer.tag()) => self.declare(Some(pointer), join(word, &inner)),
            // gcc qualifies both an array and its elements.
            other => match self.declare(other, inner.clone()) {
                text if text.split(' ').next() == Some(word) => text,
                text => join(word, &text),
            },
        };
        let tagged = |keyword: &str| join(&ty.name().unwrap_or_else(|| format!("{keyword} {{…}}")), &inner);
        match ty.tag() {
            gimli::DW_TAG_const_type => qualified("const"),
            gimli::DW_TAG_volatile_type => qualified("volatile"),
            gimli::DW_TAG_atomic_type => qualified("_Atomic"),
            gimli::DW_TAG_restrict_type => self.declare(target(), inner),
            gimli::DW_TAG_pointer_type => self.declare(target(), format!("*{inner}")),
            gimli::DW_TAG_reference_type => self.declare(target(), format!("&{inner}")),
            gimli::DW_TAG_rvalue_reference_type => self.declare(target(), format!("&&{inner}")),
            gimli::DW_TAG_array_type => {
                let bracketed =
                    |length: Option<u64>| length.map_or_else(|| "[]".into(), |length| format!("[{length}]"));
                self.declare(target(), grouped() + &ty.lengths().into_iter().map(bracketed).collect::<String>())
            }
            gimli::DW_TAG_subroutine_type => {
                let call = format!("{}({})", grouped(), self.parameters(&ty));
                self.declare(target(), call)
            }
            tag => {
                let keyword = match tag {
                    gimli::DW_TAG_structure_type => "struct",
                    gimli::DW_TAG_class_type => "class",
                    gimli::DW_TAG_union_type => "union",
                    gimli::DW_TAG_enumeration_type => "enum",
                    _ => return join(ty.name().as_deref().unwrap_or("…"), &inner),
                };
                if ty.unit.is_c() && ty.has(gimli::DW_AT_name) {
                    join(keyword, &tagged(keyword))
                } else {
                    tagged(keyword)
                }
            }
        }
    }

    fn parameters(&mut self, function: &Entry<'_>) -> String {
        let written = function.parameters().into_iter().filter(|it| !it.inherits(gimli::DW_AT_artificial));
        let declare = |it: Entry<'_>| match it.tag() {
            gimli::DW_TAG_unspecified_parameters => "...".into(),
            _ => self.declare(it.declared_type(), it.name().unwrap_or_default()),
        };
        let list = written.map(declare).collect::<Vec<_>>().join(", ");
        if list.is_empty() && function.inherits(gimli::DW_AT_prototyped) { "void".into() } else { list }
    }
}
