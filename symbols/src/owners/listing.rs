//! Lists the locks that a module has, whether or not anything takes them.

use super::members::Field;
use super::words::is_lock;
use crate::entries::{DEEPEST, Entry};
use crate::index::Index;
use crate::names::without_suffix;
use crate::types::is_record;
use crate::{Symbolizer, path_of};

impl Symbolizer {
    /// The names of its globals that may be locks, and of the fields that are, in no order.
    pub fn lock_names(&mut self, reads_types: bool) -> Vec<String> {
        self.budget.renew();
        self.answer(|this| this.find_lock_names(reads_types))
    }

    fn find_lock_names(&mut self, reads_types: bool) -> Vec<String> {
        let has_types = reads_types && self.index().is_some();
        let index = self.index.as_ref().filter(|_| has_types);
        let mut names = Vec::new();
        for variable in self.module.variables() {
            let name = path_of(without_suffix(variable.name)).replace("(anonymous namespace)::", "");
            let Some(ty) = index.and_then(|index| index.variable(variable.address)?.declared_type()) else {
                names.push(name);
                continue;
            };
            let Some(shape) = ty.as_shape() else { continue };
            let name = name + &"[]".repeat(shape.lengths.len());
            match is_or_points_at_lock(&ty) {
                true => names.push(name),
                false => names.extend(lock_fields(&shape.element).into_iter().map(|field| format!("{name}.{field}"))),
            }
        }
        index.into_iter().for_each(|index| index.add_lock_fields(&mut names));
        names
    }
}

impl Index {
    fn add_lock_fields(&self, names: &mut Vec<String>) {
        let mut seen = foldhash::HashSet::default();
        for unit in self.entries.units.iter().filter_map(|unit| self.entries.unit(unit)) {
            unit.walk(None, |entry| {
                let is_defined = is_record(entry.abbreviation.tag())
                    && entry.abbreviation.has_children()
                    && entry.depth < DEEPEST as isize;
                let record = is_defined.then(|| unit.entry(entry.offset)).flatten();
                // Each unit repeats the types of its headers.
                let outline = |it: &Entry<'_>| (it.name(), it.size(), it.number(gimli::DW_AT_decl_line));
                for owner in record.filter(|record| seen.insert(outline(record))).iter() {
                    let owners =
                        lock_fields(owner).into_iter().map(|name| Field { owner: owner.clone(), name }.to_owner());
                    names.extend(owners.flatten().flat_map(|owner| [vec![owner.name], owner.aliases].concat()));
                }
                Some(())
            });
        }
    }
}

fn lock_fields(record: &Entry<'_>) -> Vec<String> {
    let members = if record.has_members() { record.children() } else { Vec::new() };
    let is_it =
        |member: &Entry<'_>| member.is_stored() && member.declared_type().is_some_and(|ty| is_or_points_at_lock(&ty));
    members.into_iter().filter(is_it).filter_map(|member| member.name()).collect()
}

fn is_or_points_at_lock(ty: &Entry<'_>) -> bool {
    let target = ty.bare().and_then(|pointer| pointer.declared_type());
    [Some(ty), target.as_ref()].into_iter().flatten().any(|ty| ty.names().iter().any(|name| is_lock(name)))
}
