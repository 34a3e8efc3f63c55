//! Finds a plan's functions in a module, and has their probes compiled.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use probes::inline::{self, Compiled, Request, Text};
use probes::{FunctionPattern, Plan, Target, TargetId};
use symbols::{Address, CLibrary, Function, Module};

use crate::Notice;

/// The prefix that picks the C library, wherever it is.
const C_LIBRARY: &str = "libc";
/// Loaders call this for a debugger's sake.
const LOADER_HOOK: &[u8] = b"_dl_debug_state";
const ANY_SYSTEM_CALL: &[u8] = b"syscall";

/// A module with its probes.
pub struct Prepared {
    pub module: Arc<Module>,
    pub probes: Compiled,
    /// Each is the name of a function, and why it has no probe.
    unprobed: Vec<(String, String)>,
    announced: AtomicBool,
}

impl Prepared {
    pub fn new(plan: &Plan, module: Module) -> Self {
        let (may_be_loader, is_self_contained) =
            (!module.needs_libraries(), module.c_library().is_some() || is_static(&module));
        let mut request = Request {
            c_library: module.c_library().map(|library| match library {
                CLibrary::Glibc => inline::CLibrary::Glibc,
                CLibrary::Musl => inline::CLibrary::Musl,
            }),
            follows_system_calls: is_self_contained && !is_go(&module),
            ..Request::default()
        };
        let (wanted, mut unprobed, mut names) = (Wanted::new(plan, &module), Vec::new(), BTreeMap::new());
        if may_be_loader || is_self_contained || !wanted.is_empty() {
            for function in wanted.candidates(&module) {
                let entry = function.address.0;
                match function.name {
                    LOADER_HOOK if may_be_loader && !is_go(&module) => request.loader_hook = Some(entry),
                    ANY_SYSTEM_CALL => request.any_system_call = Some(entry),
                    _ => {}
                }
                let name = symbols::path_of(function.name);
                for target in wanted.matching(&name) {
                    if function.indirect {
                        unprobed.push((name.to_string(), "the loader picks one of several versions of it".into()));
                    } else {
                        request.functions.insert((target, entry));
                        names.insert(entry, name.to_string());
                    }
                }
            }
        }
        names.extend(request.loader_hook.map(|hook| (hook, "the loader's notice of new libraries".into())));
        let probes = inline::compile(plan, &Code(&module), &request);
        for refusal in &probes.refusals {
            let name = names.get(&refusal.address).cloned();
            let name = name.unwrap_or_else(|| format!("the system call at {:#x}", refusal.address));
            unprobed.push((name, refusal.obstacle.to_string()));
        }
        Self { module: Arc::new(module), probes, unprobed, announced: AtomicBool::new(false) }
    }

    /// What to say once its probes are in a process. There is something to say the first time only.
    pub fn notices(&self) -> Vec<Notice> {
        if self.announced.swap(true, Relaxed) {
            return Vec::new();
        }
        let mut functions = BTreeMap::new();
        self.probes.probed.iter().for_each(|&(target, _)| *functions.entry(target).or_insert(0) += 1);
        let unprobed = self.unprobed.iter().cloned();
        let unprobed =
            unprobed.map(|(function, reason)| Notice::Unprobed { module: self.module.path().into(), function, reason });
        unprobed
            .chain([Notice::Probed { module: self.module.clone(), functions: functions.into_iter().collect() }])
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
    only_c_library: bool,
}

impl<'a> Wanted<'a> {
    fn new(plan: &'a Plan, module: &Module) -> Self {
        let mut wanted = Self { by_name: HashMap::default(), globs: Vec::new(), only_c_library: true };
        for (id, target) in (0..).map(TargetId).zip(plan.targets()) {
            match target.module.as_deref() {
                Some(C_LIBRARY) if module.c_library().is_some() => {}
                Some(prefix) if prefix == C_LIBRARY || !module.name().starts_with(prefix) => continue,
                _ => wanted.only_c_library = false,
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
        if self.only_c_library && module.soname().is_some() {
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
