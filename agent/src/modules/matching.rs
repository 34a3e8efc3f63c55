//! Finds a plan's functions in a module, and has their probes compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use probes::inline::{self, Compiled, Obstacle, Request, Text};
use probes::{FunctionPattern, Plan, Target, TargetId};
use symbols::{Address, CLibrary, Function, Module, Symbolizer, Variant};

use crate::Notice;

/// Loaders call this for a debugger's sake.
const LOADER_HOOK: &[u8] = b"_dl_debug_state";
const ANY_SYSTEM_CALL: &[u8] = b"syscall";

/// A module with its probes.
pub struct Prepared {
    pub module: Arc<Module>,
    pub probes: Compiled,
    /// Each is the name of a function, and why it has no probe.
    unprobed: Vec<(String, Obstacle)>,
    matched: BTreeSet<TargetId>,
    announced: AtomicBool,
}

impl Prepared {
    pub fn new(plan: &Plan, module: Module) -> Self {
        let (module, mut names) = (Arc::new(module), BTreeMap::new());
        let request = request(plan, &module, &mut names);
        let probes = inline::compile(plan, &Code(&module), &request);
        let name = |address| names.get(&address).cloned().unwrap_or_else(|| format!("the system call at {address:#x}"));
        let unprobed = probes.refusals.iter().map(|refusal| (name(refusal.address), refusal.obstacle)).collect();
        let matched = request.functions.iter().map(|&(target, _)| target).collect();
        Self { module, probes, matched, unprobed, announced: AtomicBool::new(false) }
    }

    /// What to say once its probes are in a process. There is something to say the first time only.
    pub fn notices(&self) -> Vec<Notice> {
        if self.announced.swap(true, Relaxed) {
            return Vec::new();
        }
        let mut functions: BTreeMap<_, _> = self.matched.iter().map(|&target| (target, 0)).collect();
        self.probes.probed.iter().for_each(|&(target, _)| *functions.entry(target).or_insert(0) += 1);
        let unprobed = self.unprobed.iter().cloned();
        let unprobed = unprobed.map(|(function, reason)| Notice::Unprobed {
            module: self.module.path().into(),
            function,
            reason,
            events: Vec::new(),
        });
        unprobed
            .chain([Notice::Probed {
                module: self.module.clone(),
                functions: functions.into_iter().collect(),
                events: Vec::new(),
            }])
            .collect()
    }

    /// What cannot be seen of a process that runs this module as its program, and the cure.
    pub fn blind_spot(&self) -> Option<(&'static str, &'static str)> {
        let module = &self.module;
        if is_go(module) {
            Some(("Go's own locks and the programs that it starts cannot be seen", "use Go's race detector for those"))
        } else if is_static(module) && module.c_library().is_none() && !module.has_symbols() {
            Some((
                "it is static and stripped, so no function of it can be found",
                "keep its symbols, or install its debug file",
            ))
        } else {
            None
        }
    }
}

/// What to probe in a module. Each function's name goes to `names`.
fn request(plan: &Plan, module: &Arc<Module>, names: &mut BTreeMap<u64, String>) -> Request {
    let wanted = Wanted::new(plan, module);
    let (may_be_loader, is_self_contained) =
        (!module.needs_libraries(), module.c_library().is_some() || is_static(module));
    let mut request = Request {
        c_library: module.c_library_used().map(|library| match library {
            CLibrary::Glibc => inline::CLibrary::Glibc,
            CLibrary::Musl => inline::CLibrary::Musl,
        }),
        follows_system_calls: is_self_contained && !is_go(module),
        expected: wanted.outside_c_library.clone(),
        ..Request::default()
    };
    if !may_be_loader && !is_self_contained && wanted.is_empty() {
        return request;
    }
    for function in wanted.candidates(module) {
        let entry = function.address.0;
        match function.name {
            LOADER_HOOK if may_be_loader && !is_go(module) => request.loader_hook = Some(entry),
            ANY_SYSTEM_CALL => request.any_system_call = Some(entry),
            _ => {}
        }
        let (variant, symbol) = Variant::of(function.name);
        let name = symbols::path_of(symbol);
        // The C library is compiled apart from its users, who always enter by the front door.
        let counts = |target: &TargetId| {
            variant == Variant::Whole || variant == Variant::Clone && request.expected.contains(target)
        };
        for target in wanted.matching(&name).filter(counts) {
            let obstacle = if function.indirect {
                Some(Obstacle::Indirect)
            } else {
                (variant == Variant::Clone).then_some(Obstacle::Cloned)
            };
            request.bypassed.extend(obstacle.map(|obstacle| (entry, obstacle)));
            request.functions.insert((target, entry));
            names.insert(entry, name.to_string());
        }
    }
    let symbolizer = Symbolizer::new(module.clone());
    for &(_, entry) in request.functions.iter().filter(|(target, _)| request.expected.contains(target)) {
        // A copy inside another probed function is a part of that one.
        if symbolizer.inlined_into(Address(entry)).iter().any(|host| !names.contains_key(&host.0)) {
            request.bypassed.entry(entry).or_insert(Obstacle::Inlined);
        }
    }
    names.extend(request.loader_hook.map(|hook| (hook, "the loader's notice of new libraries".into())));
    request
}

fn is_static(module: &Module) -> bool {
    !module.needs_libraries() && module.soname().is_none()
}

/// Go makes its own system calls, on stacks too small for a probe.
fn is_go(module: &Module) -> bool {
    module.has_section(".go.buildinfo")
}

/// The targets whose prefix picks a module.
struct Wanted<'a> {
    by_name: HashMap<&'a str, Vec<(TargetId, &'a Target)>>,
    globs: Vec<(TargetId, &'a Target)>,
    outside_c_library: BTreeSet<TargetId>,
}

impl<'a> Wanted<'a> {
    fn new(plan: &'a Plan, module: &Module) -> Self {
        let mut wanted = Self { by_name: HashMap::default(), globs: Vec::new(), outside_c_library: BTreeSet::new() };
        for (id, target) in (0..).map(TargetId).zip(plan.targets()) {
            match &target.module {
                _ if target.is_in_c_library() && module.c_library().is_some() => {}
                Some(prefix) if target.is_in_c_library() || !module.name().starts_with(prefix) => continue,
                _ => _ = wanted.outside_c_library.insert(id),
            }
            match &target.function {
                FunctionPattern::Name(name) => wanted.by_name.entry(name).or_default().push((id, target)),
                FunctionPattern::Glob(_) => wanted.globs.push((id, target)),
            }
        }
        wanted
    }

    fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.globs.is_empty()
    }

    /// A shared C library is known by what it exports, whether or not its debug file is installed.
    fn candidates<'m>(&self, module: &'m Module) -> Box<dyn Iterator<Item = Function<'m>> + 'm> {
        if self.outside_c_library.is_empty() && module.soname().is_some() {
            Box::new(module.exported_functions())
        } else {
            Box::new(module.functions())
        }
    }

    fn matching(&self, name: &str) -> impl Iterator<Item = TargetId> {
        let candidates = self.by_name.get(name).into_iter().flatten().chain(&self.globs);
        candidates.filter(move |(_, target)| target.matches(name)).map(|&(id, _)| id)
    }
}

struct Code<'a>(&'a Module);

impl Text for Code<'_> {
    fn bytes_from(&self, address: u64) -> &[u8] {
        self.0.bytes_from(Address(address))
    }

    fn segments(&self) -> Vec<Range<u64>> {
        let executable = self.0.segments().iter().filter(|segment| segment.executable);
        executable.map(|segment| segment.address.0..segment.address.0 + segment.file_size).collect()
    }

    fn region(&self, address: u64) -> Option<Range<u64>> {
        self.0.code_region(Address(address)).map(|region| region.start.0..region.end.0)
    }

    fn landing_pads(&self, address: u64) -> Vec<u64> {
        self.0.landing_pads(Address(address)).into_iter().map(|pad| pad.0).collect()
    }
}
