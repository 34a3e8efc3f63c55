//! Names a lock that lies in a global or static variable.

use std::path::Path;

use object::elf;

use super::Owner;
use crate::names::without_suffix;
use crate::{Address, DataName, Selector, Symbolizer};

/// A lock in a variable.
#[derive(Clone, Debug)]
pub struct GlobalLock {
    /// It is the same for all elements of an array.
    pub owner: Owner,
    /// The largest array that it is in.
    pub elements: Option<Elements>,
}

/// An array.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    /// Where it starts.
    pub start: Address,
    /// Its size in bytes.
    pub size: u64,
    /// That of an element, which is not 0.
    pub stride: u64,
}

impl Symbolizer {
    /// For the lock at an address that has the name `data`.
    pub fn global_lock(&self, address: Address, data: &DataName, reads_types: bool) -> GlobalLock {
        self.budget.answer(|| self.find_global_lock(address, data, reads_types))
    }

    fn find_global_lock(&self, address: Address, data: &DataName, reads_types: bool) -> GlobalLock {
        let index = self.loaded_index().filter(|_| reads_types);
        let variable = index.and_then(|index| index.variable(data.start));
        let part = || index?.part(&variable.as_ref()?.declared_type()?, address.0 - data.start.0);
        let part = part().unwrap_or_default();

        let mut name = data.variable.clone();
        name.extend(data.selectors.iter().map(|selector| match selector {
            Selector::Field(field) => format!(".{field}"),
            Selector::Index(_) => "[]".into(),
            Selector::Bytes(offset) => format!("+{offset:#x}"),
        }));
        let member = part.field.and_then(|field| field.to_owner());
        let mut aliases = member.map(|member| [vec![member.name], member.aliases].concat()).unwrap_or_default();
        if let Some(home) = self.home(data.start, reads_types) {
            aliases.push(name.clone());
            name = format!("{name}@{home}");
        }
        let placed = |elements: Elements| Elements { start: Address(data.start.0 + elements.start.0), ..elements };
        GlobalLock { owner: Owner { name, aliases }, elements: part.elements.map(placed) }
    }

    /// What tells a variable from others of its name, if there may be any.
    fn home(&self, start: Address, reads_types: bool) -> Option<String> {
        let module = &self.module;
        let name = without_suffix(module.symbol_around(start, elf::STT_OBJECT)?.name);
        let library = module.name().split_once(".so").map(|(stem, _)| stem);
        let is_namesake = |other: crate::Variable<'_>| {
            other.address != start && other.name.starts_with(name) && without_suffix(other.name) == name
        };
        if !module.variables().any(is_namesake) {
            let is_exported = || module.exported_variables().any(|other| other.address == start);
            return library.filter(|_| !is_exported()).map(String::from);
        }
        let declared = || {
            let variable = self.loaded_index().filter(|_| reads_types)?.variable(start)?.origin();
            let file = variable.unit.parsed.name.as_ref().map(|name| String::from_utf8_lossy(name))?;
            let file = Path::new(&*file).file_name()?.to_string_lossy();
            let scope = if variable.unit.is_c() { variable.qualified_name() } else { Default::default() };
            Some(scope.rsplit_once("::").map_or_else(|| file.to_string(), |(function, _)| format!("{file}:{function}")))
        };
        declared().or_else(|| Some(module.place(start)))
    }
}

impl crate::Module {
    /// Names an address that has no other name. Another build has other addresses, so its id is a part of it.
    pub fn place(&self, address: Address) -> String {
        let build: String = self.build_id().unwrap_or_default().iter().take(4).map(|it| format!("{it:02x}")).collect();
        format!("{}+{:#x}{}{build}", self.name(), address.0, if build.is_empty() { "" } else { "@" })
    }
}
