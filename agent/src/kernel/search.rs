//! Finds a plan's kernel functions and tracepoints among the kernel's symbols.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use probes::{Form, Found, FunctionPattern, Obstacle, Plan, Subject, TargetId};

use super::kallsyms::{Symbol, Symbols};
use super::kprobes::Kprobes;
use super::types::{Asked, KernelTypes};
use super::{Btf, Kernel};
use crate::modules::Wanted;

/// Each tracepoint has a function of this prefix, which runs its probes and stands for it here.
pub const TRACEPOINT: &str = "__traceiter_";

struct Search<'a> {
    plan: &'a Plan,
    found: BTreeMap<(TargetId, u64), Found>,
    extents: Vec<(TargetId, Range<u64>)>,
    /// By the loadable module.
    asked: HashMap<Option<&'a str>, Vec<Asked<'a>>>,
}

pub fn search(plan: &Plan, btf: &Btf, symbols: &Symbols, traceable: Option<&str>) -> io::Result<Kernel> {
    let module = symbols.loaded()?;
    let wanted = |subject| Wanted::new(plan, subject, &module.module);
    let mut search = Search { plan, found: BTreeMap::new(), extents: Vec::new(), asked: HashMap::default() };
    search.functions(&wanted(Subject::KernelFunction), symbols, traceable);
    search.tracepoints(&wanted(Subject::Tracepoint), symbols);
    if symbols.bias.is_some() {
        search.variables(&wanted(Subject::Variable).only(|id, _| plan.needs(id).extents), symbols);
    } else if !search.extents.is_empty() {
        let message = "`caller` cannot be compared, as the kernel hides its addresses from this user";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    let mut types = KernelTypes::default();
    for (owner, asked) in &search.asked {
        match owner.map_or_else(|| Ok(btf.clone()), |owner| btf.with_module(owner)) {
            Ok(btf) => types.add(btf, asked),
            // It was built without BTF, so its arguments are machine words.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    let is_real = |found: &Found| !matches!(found.form, Form::Tracepoint) || types.knows(found.address);
    let found = search.found.into_values().filter(is_real).collect();
    search.extents.sort_by_key(|(target, extent)| (*target, extent.start));
    search.extents.dedup();
    Ok(Kernel { module, found, extents: search.extents, types })
}

impl<'a> Search<'a> {
    fn functions(&mut self, wanted: &Wanted, symbols: &'a Symbols, traceable: Option<&str>) {
        if wanted.all.is_empty() {
            return;
        }
        let code = symbols.all.iter().filter(|it| it.is_code && !it.name.starts_with(TRACEPOINT));
        let matches = code.flat_map(|symbol| wanted.matching(source_name(symbol)).map(move |target| (target, symbol)));
        let matches: Vec<_> = matches.collect();
        let ambiguous = ambiguous(matches.iter().map(|(_, symbol)| symbol.name), symbols);
        let kprobes = Kprobes::new(symbols, traceable);
        for (target, symbol) in matches {
            if self.plan.needs(target).extents {
                self.extents.push((target, symbol.extent.clone()));
            }
            let is_glob = matches!(self.plan.targets()[target.0].function, FunctionPattern::Glob(_));
            let form = match &symbol.name[source_name(symbol).len()..] {
                _ if !self.plan.needs(target).probes => continue,
                suffix if suffix.split('.').any(|word| word == "cold") => continue,
                // A glob is for the functions that can be probed, or the least of them would leave nothing judged.
                _ if !kprobes.allow(symbol) && is_glob => continue,
                _ if !kprobes.allow(symbol) => Form::Hidden(Obstacle::NoKprobe),
                "" if ambiguous.contains(symbol.name) => Form::Hidden(Obstacle::Ambiguous),
                "" => Form::Function,
                _ => Form::Hidden(Obstacle::ClonedInKernel),
            };
            self.add(target, source_name(symbol), symbol, form);
        }
    }

    fn tracepoints(&mut self, wanted: &Wanted, symbols: &'a Symbols) {
        for symbol in symbols.all.iter().filter(|symbol| symbol.is_code && !wanted.all.is_empty()) {
            let Some(name) = symbol.name.strip_prefix(TRACEPOINT) else { continue };
            wanted.matching(name).for_each(|target| self.add(target, name, symbol, Form::Tracepoint));
        }
    }

    /// Those that `holding` names.
    fn variables(&mut self, wanted: &Wanted, symbols: &Symbols) {
        for symbol in symbols.all.iter().filter(|symbol| !symbol.is_code && !wanted.all.is_empty()) {
            self.extents.extend(wanted.matching(source_name(symbol)).map(|target| (target, symbol.extent.clone())));
        }
    }

    /// Of several aliases the first is kept, though BTF may know another.
    fn add(&mut self, target: TargetId, name: &'a str, symbol: &'a Symbol, form: Form) {
        let (address, is_tracepoint) = (symbol.extent.start, matches!(form, Form::Tracepoint));
        if !matches!(form, Form::Hidden(_)) {
            self.asked.entry(symbol.owner).or_default().push(Asked { name, address, is_tracepoint });
        }
        self.found.entry((target, address)).or_insert_with(|| Found { target, address, name: name.into(), form });
    }
}

/// Without a suffix such as `.isra.0`.
fn source_name<'a>(symbol: &Symbol<'a>) -> &'a str {
    symbol.name.split_once('.').map_or(symbol.name, |(name, _)| name)
}

/// Those of the names that several symbols have.
fn ambiguous<'a>(names: impl Iterator<Item = &'a str>, symbols: &Symbols) -> HashSet<&'a str> {
    let mut counts: HashMap<_, _> = names.map(|name| (name, 0)).collect();
    for symbol in &symbols.all {
        counts.get_mut(symbol.name).into_iter().for_each(|count| *count += 1);
    }
    counts.into_iter().filter(|&(_, count)| count > 1).map(|(name, _)| name).collect()
}
