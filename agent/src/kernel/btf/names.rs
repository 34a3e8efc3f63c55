//! Writes types much as C does.

use super::{Btf, DEEPEST, Kind};

impl Btf {
    pub(in crate::kernel) fn type_name(&self, id: u32) -> String {
        self.nested_name(id, DEEPEST)
    }

    /// Such as `(struct file *file, size_t count) -> ssize_t`.
    pub(in crate::kernel) fn prototype(&self, id: u32) -> String {
        match self.item(id).inner() {
            0 => self.parameter_list(id, 0),
            result => format!("{} -> {}", self.parameter_list(id, 0), self.type_name(result)),
        }
    }

    pub(in crate::kernel) fn parameter_list(&self, prototype: u32, skipped: usize) -> String {
        let parameter =
            |[name, ty]: [u32; 2]| if ty == 0 { "...".into() } else { joined(self.type_name(ty), &self.text(name)) };
        format!("({})", Vec::from_iter(self.item(prototype).parameters().skip(skipped).map(parameter)).join(", "))
    }

    pub(in crate::kernel) fn text(&self, offset: u32) -> String {
        String::from_utf8_lossy(self.string(offset)).into()
    }

    fn nested_name(&self, id: u32, depth: usize) -> String {
        let item = if depth == 0 { return "…".into() } else { self.item(id) };
        let (name, inner) = (self.text(item.name), || self.nested_name(item.inner(), depth - 1));
        match item.kind {
            Kind::Void => "void".into(),
            Kind::Integer | Kind::Float | Kind::Typedef | Kind::Function => name,
            Kind::Enumeration => joined("enum".into(), &name),
            Kind::Declared if item.is_of_union() => joined("union".into(), &name),
            Kind::Structure | Kind::Declared => joined("struct".into(), &name),
            Kind::Union => joined("union".into(), &name),
            Kind::Pointer => joined(inner(), "*"),
            Kind::Array => inner() + "[]",
            Kind::Const if self.item(item.inner()).kind != Kind::Pointer => format!("const {}", inner()),
            Kind::Const | Kind::Qualifier => inner(),
            Kind::Prototype => "function".into(),
        }
    }
}

fn joined(ty: String, rest: &str) -> String {
    if ty.ends_with('*') || rest.is_empty() { ty + rest } else { format!("{ty} {rest}") }
}
