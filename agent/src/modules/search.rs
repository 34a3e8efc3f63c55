//! Finds a plan's functions, variables and markers in a module.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use probes::{Form, Found, Obstacle, Parameters, Plan, Request, Subject, Target, TargetId};
use symbols::{Address, CLibrary, Declarations, Function, Libraries, Module, Role, Variable, Variant};

use super::declared;
use super::wanted::Wanted;

/// Loaders call this for a debugger's sake.
const LOADER_HOOK: &[u8] = b"_dl_debug_state";
const ANY_SYSTEM_CALL: &[u8] = b"syscall";
const ERRNO_LOCATION: &[u8] = b"__errno_location";
/// glibc's resolvers of these choose the vDSO's.
const IN_VDSO: [&str; 3] = ["time", "gettimeofday", "__gettimeofday"];

/// What a module has of a plan.
#[derive(Default)]
pub struct Findings {
    pub request: Request,
    /// The functions and variables whose places the runtime must know.
    pub extents: Vec<(TargetId, Range<u64>)>,
    pub errno_location: Option<u64>,
    /// From the thread pointer.
    pub errno_offset: Option<i64>,
    /// Whether dormant targets matched, and were left out.
    pub has_dormant: bool,
}

struct Search<'a> {
    plan: &'a Plan,
    module: &'a Module,
    findings: Findings,
    by_symbol: BTreeMap<(TargetId, u64), Found>,
}

/// `is_awake` says whether the module is for a program that needs the [dormant](Plan::is_dormant) targets.
pub fn search(plan: &Plan, module: &Module, declarations: &Declarations, is_awake: bool) -> Findings {
    let functions = Wanted::new(plan, Subject::Function, module);
    // The C library is compiled apart from its users, who always enter by the front door.
    let own = functions.only(|_, target| !target.is_in_c_library());
    let request = Request {
        c_library: module.c_library_used().map(|library| match library {
            CLibrary::Glibc => probes::CLibrary::Glibc,
            CLibrary::Musl => probes::CLibrary::Musl,
        }),
        is_static: is_static(module),
        has_room_on_stacks: !is_go(module),
        follows_system_calls: (module.c_library().is_some() || is_static(module)) && !is_go(module),
        expected: own.all.iter().map(|&(id, _)| id).collect(),
        rust: (!plan.rust_locks().is_empty() && !is_go(module)).then(|| super::rust::names(module)).flatten(),
        barriers: (plan.has_barriers() && !is_go(module)).then(|| super::barriers::names(module)).flatten(),
        deallocators: (plan.follows_deletes() && !is_go(module)).then(|| super::deletes::names(module)).flatten(),
        ..Request::default()
    };
    let mut search =
        Search { plan, module, findings: Findings { request, ..Findings::default() }, by_symbol: BTreeMap::new() };
    if !is_go(module) {
        search.functions(&functions);
        search.variables(&Wanted::new(plan, Subject::Variable, module));
        search.adopted_variables();
        search.markers(&Wanted::new(plan, Subject::Marker, module));
        search.copies(&own.only(|id, _| plan.needs(id).copies && !is_system_library(module)), declarations);
    }
    if !is_awake && module.c_library().is_some() {
        search.drop_dormant();
    }
    search.findings.request.found.extend(search.by_symbol.into_values());
    if plan.needs_surroundings() && is_static(module) && search.findings.errno_location.is_none() {
        search.findings.errno_offset = module.thread_local_offset(b"errno");
    }
    search.findings.extents.sort_by_key(|(target, extent)| (*target, extent.start));
    search.findings.extents.dedup();
    search.findings
}

impl Search<'_> {
    fn functions(&mut self, wanted: &Wanted) {
        let (module, may_be_loader) = (self.module, !self.module.needs_libraries());
        let needs_own = may_be_loader || self.findings.request.follows_system_calls;
        if !needs_own && wanted.all.is_empty() {
            return;
        }
        let starts = wanted.starts().filter(|_| !needs_own);
        // These are known by what they export, whether or not their debug files are installed.
        let all: Box<dyn Iterator<Item = Function>> = if is_system_library(module) {
            Box::new(module.exported_functions())
        } else if let Some(starts) = &starts {
            Box::new(module.functions_starting(starts))
        } else {
            Box::new(module.functions())
        };
        for function in all {
            let (entry, request) = (function.address.0, &mut self.findings.request);
            match function.name {
                LOADER_HOOK if may_be_loader => request.loader_hook = Some(entry),
                ANY_SYSTEM_CALL => request.any_system_call = Some(entry),
                ERRNO_LOCATION if module.c_library().is_some() => self.findings.errno_location = Some(entry),
                _ => {}
            }
            let (variant, symbol) = Variant::of(function.name);
            let Some(path) = wanted.path_of(symbol) else { continue };
            for target in wanted.matching(&path) {
                let role = module.role(&function);
                let form = match variant {
                    Variant::Whole if role == Role::Forwarder => Some(Form::Forwarder),
                    _ if role != Role::Call => None,
                    Variant::Whole if !function.indirect => Some(Form::Function),
                    Variant::Whole if module.c_library().is_some() && IN_VDSO.contains(&&*path) => {
                        Some(Form::Hidden(Obstacle::InVdso))
                    }
                    Variant::Whole => Some(Form::Resolver),
                    Variant::Clone if !self.findings.request.expected.contains(&target) => None,
                    // Its callers have done the first part of the function themselves.
                    Variant::Clone if is_latter_part(function.name) => Some(Form::Hidden(Obstacle::Cloned)),
                    Variant::Clone => Some(Form::Clone(Parameters::default())),
                    Variant::Cold => None,
                };
                self.add(target, &path, entry..entry.saturating_add(function.size), form);
            }
        }
    }

    /// A static program has only those functions of its C library that it uses.
    fn drop_dormant(&mut self) {
        let (plan, count) = (self.plan, self.by_symbol.len());
        let wakers = if is_static(self.module) { plan.wakers() } else { Vec::new() };
        if !self.by_symbol.keys().any(|(target, _)| wakers.contains(&&plan.targets()[target.0])) {
            self.by_symbol.retain(|&(target, _), _| !plan.is_dormant(target));
        }
        self.findings.has_dormant = self.by_symbol.len() < count;
    }

    fn variables(&mut self, wanted: &Wanted) {
        for variable in (!wanted.all.is_empty()).then(|| self.module.variables()).into_iter().flatten() {
            self.variable(wanted, variable);
        }
    }

    /// A program may have its own place for a library's variable, which the library then uses too.
    fn adopted_variables(&mut self) {
        let has_prefix = |target: &Target| target.subject == Subject::Variable && target.module.is_some();
        if !self.plan.targets().iter().any(has_prefix) {
            return;
        }
        let mut adopted: foldhash::HashMap<_, _> = self.module.adopted_variables().collect();
        let libraries = (!adopted.is_empty()).then(|| Libraries::of(self.module.path()).ok()).flatten();
        for library in libraries.iter().flat_map(|libraries| &libraries.modules[1..]) {
            let moved = library.exported_variables().filter_map(|it| Some((it.address, adopted.remove(it.name)?)));
            let moved: foldhash::HashMap<_, _> = moved.collect();
            let wanted = Wanted::new(self.plan, Subject::Variable, library);
            for variable in library.exported_variables() {
                if let Some(&address) = moved.get(&variable.address) {
                    self.variable(&wanted, Variable { address, ..variable });
                }
            }
        }
    }

    fn variable(&mut self, wanted: &Wanted, Variable { name, address, size }: Variable) {
        let Some(path) = wanted.path_of(Variant::of(name).1) else { return };
        for target in wanted.matching(&path) {
            self.add(target, &path, address.0..address.0.saturating_add(size), Some(Form::Variable(size)));
        }
    }

    fn markers(&mut self, wanted: &Wanted) {
        for marker in (!wanted.all.is_empty()).then(|| self.module.markers()).into_iter().flatten() {
            let provider = |target: &TargetId| self.plan.targets()[target.0].provider.as_deref();
            for target in wanted.matching(marker.name).filter(|it| provider(it).is_none_or(|it| it == marker.provider))
            {
                let form = Form::Marker(declared::marker(self.module, &marker));
                self.findings.request.found.push(Found {
                    target,
                    address: marker.address.0,
                    name: marker.name.into(),
                    form,
                });
            }
        }
    }

    fn add(&mut self, target: TargetId, name: &str, extent: Range<u64>, form: Option<Form>) {
        let (needs, address) = (self.plan.needs(target), extent.start);
        if needs.extents {
            self.findings.extents.push((target, extent));
        }
        let Some(form) = form.filter(|_| needs.probes) else { return };
        // Of several aliases, the one with the fewest leading underscores is the one that people know.
        let rank = |name: &str| (name.len() - name.trim_start_matches('_').len(), name.len());
        match self.by_symbol.entry((target, address)) {
            Entry::Occupied(mut alias) if rank(name) < rank(&alias.get().name) => alias.get_mut().name = name.into(),
            Entry::Occupied(_) => {}
            Entry::Vacant(place) => _ = place.insert(Found { target, address, name: name.into(), form }),
        }
    }

    fn copies(&mut self, wanted: &Wanted, declarations: &Declarations) {
        if wanted.all.is_empty() {
            return;
        }
        for found in self.by_symbol.values_mut().filter(|found| wanted.all.iter().any(|&(id, _)| id == found.target)) {
            if let (Form::Function, Some(copy)) = (&found.form, declarations.rearranged(Address(found.address))) {
                found.form = Form::Clone(declared::parameters(&copy));
            }
        }
        let mut inlined = foldhash::HashSet::default();
        for copy in declarations.copies(wanted.last_parts().as_deref(), &|path| wanted.matching(path).next().is_some())
        {
            for target in wanted.matching(&copy.path) {
                let (address, name, parameters) = (copy.entry.0, copy.path.clone(), declared::parameters(&copy));
                if copy.is_inlined {
                    inlined.insert(name.clone());
                    let form = if copy.is_in_doubt { Form::Reentered } else { Form::Inlined }(copy.host.0, parameters);
                    self.findings.request.found.push(Found { target, address, name, form });
                } else {
                    self.by_symbol
                        .insert((target, address), Found { target, address, name, form: Form::Clone(parameters) });
                }
            }
        }
        self.by_symbol
            .retain(|_, found| !matches!(found.form, Form::Hidden(Obstacle::Cloned)) || !inlined.contains(&found.name));
    }
}

fn is_latter_part(symbol: &[u8]) -> bool {
    symbol.split(|&byte| byte == b'.').skip(1).any(|word| word == b"part")
}

/// A shared C library, or its loader.
pub fn is_system_library(module: &Module) -> bool {
    module.soname().is_some_and(|name| module.c_library().is_some() || name.starts_with("ld-linux"))
}

pub fn is_static(module: &Module) -> bool {
    !module.needs_libraries() && module.soname().is_none()
}

/// Go makes its own system calls, on stacks too small for a probe.
pub fn is_go(module: &Module) -> bool {
    module.has_section(".go.buildinfo")
}
