//! What a pattern matches in one module, found by preparing the module as a run would.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use agent::Prepared;
use foldhash::{HashMap, HashSet};
use probes::{Form, FunctionPattern, Obstacle, Subject, Target};
use symbols::{Address, Declarations, Module, Variant};

use super::pattern;

/// The functions of one name and signature, or the variables of one name and type.
#[derive(Default)]
pub struct Match {
    /// Those of the variables, or of the functions and clones that are called.
    pub addresses: BTreeSet<u64>,
    pub is_ifunc: bool,
    /// Whether a hidden first argument says where the result goes.
    pub has_result_address: bool,
    /// How many inlined copies there are, in all overloads.
    pub inlined: usize,
    /// What keeps a probe from some or all of it.
    pub obstacles: Vec<Obstacle>,
}

/// Whether it is a variable, its name, and its signature or type.
pub type Key = (bool, String, Option<String>);

pub fn find(functions: &Target, module: &Arc<Module>) -> BTreeMap<Key, Match> {
    let variables = Target { subject: Subject::Variable, ..functions.clone() };
    let aliases = [
        aliases(functions, module.functions().map(|it| (it.address, it.name))),
        aliases(&variables, module.variables().map(|it| (it.address, it.name))),
    ];
    let (_, plan) = pattern::plan([functions.clone(), variables].into_iter().chain(aliases.into_iter().flatten()));
    let (probes, declarations) = (Prepared::new(&plan, module.clone()).probes, Declarations::new(module.clone()));

    let ifuncs: HashSet<_> = module.functions().filter(|it| it.indirect).map(|it| symbols::path_of(it.name)).collect();
    let (mut all, mut inlined) = (BTreeMap::<Key, Match>::new(), HashMap::<_, HashSet<_>>::default());
    for found in &probes.found {
        let (address, is_variable) = (Address(found.address), matches!(found.form, Form::Variable(_)));
        let is_ifunc = !is_variable && ifuncs.contains(found.name.as_str());
        let declared = match found.form {
            Form::Inlined(..) => {
                inlined.entry(found.name.as_str()).or_default().insert(found.address);
                continue;
            }
            Form::Variable(_) => declarations.type_of_variable(address).map(|ty| declarations.type_name(ty)),
            // The code of an IFUNC is that of other functions, with their own signatures.
            _ if is_ifunc => None,
            _ => declarations.prototype(address),
        };
        let entry = all.entry((is_variable, found.name.clone(), declared)).or_default();
        entry.addresses.insert(found.address);
        entry.is_ifunc = is_ifunc;
        entry.has_result_address |=
            !is_variable && !is_ifunc && declarations.signature(address).is_some_and(|it| it.has_result_address);
    }
    let called: HashSet<_> = all.keys().filter(|key| !key.0).map(|key| key.1.as_str()).collect();
    let only_inlined: Vec<_> = inlined.keys().filter(|name| !called.contains(*name)).collect();
    all.extend(only_inlined.into_iter().map(|&name| ((false, name.into(), None), Match::default())));

    let mut obstacles = HashMap::<_, Vec<_>>::default();
    for refusal in &probes.refusals {
        let is_variable = refusal.obstacle == Obstacle::Unwatchable;
        obstacles.entry((is_variable, refusal.name.as_str())).or_default().push(refusal.obstacle.clone());
    }
    for ((is_variable, name, _), entry) in &mut all {
        entry.inlined = inlined.get(name.as_str()).filter(|_| !is_variable).map_or(0, HashSet::len);
        entry.obstacles = obstacles.get(&(*is_variable, name.as_str())).cloned().unwrap_or_default();
    }
    all
}

/// A glob finds a function under just one of its names. These targets ask for the others.
fn aliases<'a>(target: &Target, symbols: impl Iterator<Item = (Address, &'a [u8])>) -> Vec<Target> {
    let mut symbols: Vec<_> = symbols.collect();
    symbols.sort_unstable();
    symbols.dedup();
    let mut names = BTreeSet::new();
    for shared in symbols.chunk_by(|left, right| left.0 == right.0).filter(|shared| shared.len() > 1) {
        let paths = shared.iter().map(|(_, symbol)| symbols::path_of(Variant::of(symbol).1));
        let paths: BTreeSet<_> = paths.filter(|path| target.matches(path)).collect();
        if paths.len() > 1 {
            names.extend(paths);
        }
    }
    names.into_iter().map(|name| Target { function: FunctionPattern::Name(name.into()), ..target.clone() }).collect()
}

/// The name and number of each system call that matches, and the modules whose code can make it.
pub fn system_calls<'a>(target: &Target, modules: &'a [Arc<Module>]) -> Vec<(&'static str, u32, Vec<&'a Module>)> {
    let (_, plan) = pattern::plan([target.clone()]);
    let numbers = |module: &Arc<Module>| -> HashSet<_> {
        let found = Prepared::new(&plan, module.clone()).probes.found;
        found.iter().filter_map(|found| if let Form::SystemCall(number) = found.form { number } else { None }).collect()
    };
    let made: Vec<_> = modules.iter().map(|module| (&**module, numbers(module))).collect();
    let makers = |number| made.iter().filter(|(_, made)| made.contains(&number)).map(|&(module, _)| module).collect();
    let matching: BTreeMap<_, _> = probes::system_calls::all().filter(|(name, _)| target.matches(name)).collect();
    matching.into_iter().map(|(name, number)| (name, number, makers(number))).collect()
}
