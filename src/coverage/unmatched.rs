//! The pointcuts of a user's specs that match no code, and the functions that may have been meant.
//!
//! Bundled specs name the functions of several C libraries, so it is no news that one is missing.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent::Kernel;
use language::pointcut::Origin;
use language::spec::{EventId, Spec};
use probes::{Plan, Subject, Target, TargetId};
use symbols::Module;

use crate::report::Caveat;

/// Each module that is kept stays mapped, and a build may run thousands of programs.
const MOST_MODULES: usize = 256;
const MOST_NEAR_NAMES: usize = 3;

pub struct Unmatched {
    /// Each with the first line that has it.
    targets: BTreeMap<TargetId, (Target, Origin)>,
    /// Where near names are looked for.
    modules: Vec<Arc<Module>>,
    /// The events of each target.
    events: BTreeMap<TargetId, BTreeSet<EventId>>,
    /// The first file that was not watched, and so may have any of them.
    unwatched: Option<PathBuf>,
}

impl Unmatched {
    pub fn new(spec: &Spec, plan: &Plan) -> Self {
        let of_locks = spec.locks.iter().flat_map(|lock| &lock.operations).map(|operation| &operation.pointcut);
        let pointcuts = of_locks.chain(spec.orderings.iter().map(|operation| &operation.pointcut));
        let pointcuts = pointcuts.chain(spec.events.iter().flat_map(|event| &event.pointcut));
        let mut targets = BTreeMap::new();
        for written in pointcuts.flat_map(|pointcut| &pointcut.alternatives).filter(|it| !it.origin.bundled) {
            for target in written.targets() {
                targets.entry(plan.id_of(target)).or_insert_with(|| (target.clone(), written.origin.clone()));
            }
        }
        let events = targets.keys().map(|&target| (target, plan.events_of(target).into_iter().collect())).collect();
        Self { targets, modules: Vec::new(), events, unwatched: None }
    }

    /// These events matched code in a file whose probes could not be written.
    pub fn unwritten(&mut self, events: &[EventId]) {
        self.targets.retain(|target, _| !events.iter().any(|event| self.events[target].contains(event)));
    }

    pub fn unwatched(&mut self, file: &Path) {
        self.unwatched.get_or_insert_with(|| file.into());
    }

    pub fn searched(&mut self, module: Arc<Module>, matched: impl Iterator<Item = TargetId>) {
        matched.for_each(|target| drop(self.targets.remove(&target)));
        if !self.targets.is_empty() && self.modules.len() < MOST_MODULES {
            self.modules.push(module);
        }
    }

    pub fn caveats(&self) -> Vec<Caveat> {
        let caveat = |((target, origin), near): (&(Target, Origin), NearNames)| Caveat {
            message: format!("`{target}` at {origin} matched no {}", target.subject.noun()),
            help: self
                .thread_local(target)
                .or_else(|| self.other_provider(target))
                .or_else(|| near.suggestion())
                .or_else(|| {
                    Some(format!("it may be in `{}`, which is not watched", self.unwatched.as_ref()?.display()))
                })
                .or_else(|| Some(self.advice(target))),
        };
        self.targets.values().zip(self.near_names()).map(caveat).collect()
    }

    /// The help for the first target that has near names.
    pub fn suggestion(&self) -> Option<String> {
        let of_provider = self.targets.values().find_map(|(target, _)| self.other_provider(target));
        of_provider.or_else(|| self.near_names().iter().find_map(NearNames::suggestion))
    }

    /// One pass serves all targets, since demangling is most of the cost.
    fn near_names(&self) -> Vec<NearNames<'_>> {
        let mut all: Vec<_> = self.targets.values().map(|(target, _)| NearNames::new(target)).collect();
        let subjects: foldhash::HashSet<_> = all.iter().map(|near| near.subject).collect();
        for module in &self.modules {
            for &subject in &subjects {
                for name in names(module, subject) {
                    all.iter_mut().filter(|near| near.subject == subject).for_each(|near| near.consider(&name, module));
                }
            }
        }
        all
    }

    /// The modules that a target's prefix picks.
    fn candidates(&self, target: &Target) -> impl Iterator<Item = &Arc<Module>> {
        self.modules.iter().filter(|module| {
            let is_picked =
                |prefix: &str| module.name().starts_with(prefix) || prefix == "libc" && module.c_library().is_some();
            target.module.as_deref().is_none_or(is_picked)
        })
    }

    fn thread_local(&self, target: &Target) -> Option<String> {
        let name = target.function.text();
        let has_it = |module: &Arc<Module>| module.thread_local_offset(name.as_bytes()).is_some();
        (target.subject == Subject::Variable && self.candidates(target).any(has_it))
            .then(|| "it is thread-local, and so has no one address to watch; name the functions that use it".into())
    }

    fn other_provider(&self, target: &Target) -> Option<String> {
        target.provider.as_ref()?;
        let marker =
            self.modules.iter().flat_map(|module| module.markers()).find(|marker| target.matches(marker.name))?;
        Some(format!("did you mean `usdt:{}:{}`?", marker.provider, marker.name))
    }

    fn advice(&self, target: &Target) -> String {
        // Most libraries are stripped, so one is suspected only if the prefix names it.
        let is_suspect = |module: &&Arc<Module>| {
            module.soname().is_none() || target.module.is_some() && module.c_library().is_none()
        };
        let stripped = self.candidates(target).filter(is_suspect).find(|module| !module.has_symbols());
        match (&target.module, target.subject, stripped) {
            (Some(prefix), ..) if self.modules.len() < MOST_MODULES && self.candidates(target).next().is_none() => {
                format!("the program loaded no file whose name starts with `{prefix}`")
            }
            (_, Subject::SystemCall, _) => "no code that the program loaded can make it".into(),
            (_, Subject::KernelFunction, _) => {
                "look for it with `rvtrace list kernel:`; it may have been inlined, or be in a module that is not loaded"
                    .into()
            }
            (_, Subject::Tracepoint, _) => "look for it with `rvtrace list tracepoint:`".into(),
            (_, Subject::Marker, _) => "look for it with `rvtrace list PROGRAM usdt:`".into(),
            (.., Some(module)) => {
                format!(
                    "{} is stripped; if it is there, keep that file's symbols or install its debug file",
                    module.name()
                )
            }
            (_, Subject::Function | Subject::Lock(_), _) => "look for it with `rvtrace list`; if it was inlined, build with -g".into(),
            (_, Subject::Variable, _) => {
                "look for it with `rvtrace list`; it must be global or static, and not thread-local".into()
            }
        }
    }
}

/// Those in a module that a target of this subject could match.
fn names(module: &Module, subject: Subject) -> Box<dyn Iterator<Item = Cow<'_, str>> + '_> {
    let functions = || module.functions().map(|function| function.name);
    match subject {
        _ if subject.is_in_kernel() != (module.path() == Kernel::PATH) => Box::new(iter::empty()),
        Subject::Function | Subject::KernelFunction => Box::new(functions().map(symbols::path_of)),
        Subject::Variable => Box::new(module.variables().map(|variable| symbols::path_of(variable.name))),
        Subject::Tracepoint => Box::new(functions().filter_map(Kernel::tracepoint_of).map(String::from_utf8_lossy)),
        Subject::Marker => Box::new(module.markers().map(|marker| marker.name.into())),
        Subject::SystemCall | Subject::Lock(_) => Box::new(iter::empty()),
    }
}

fn words(path: &str) -> impl Iterator<Item = &str> {
    path.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The functions whose names are nearest to a target's.
struct NearNames<'a> {
    subject: Subject,
    wanted: String,
    /// The distance, the function and its module.
    nearest: BTreeSet<(usize, String, &'a str)>,
}

impl<'a> NearNames<'a> {
    fn new(target: &Target) -> Self {
        let text = target.function.text();
        Self { subject: target.subject, wanted: text.replace('*', "").to_lowercase(), nearest: BTreeSet::new() }
    }

    fn consider(&mut self, name: &str, module: &'a Module) {
        // The spec may have left out its namespace.
        let bare = name.rsplit_once("::").map(|(_, last)| last);
        let distances = [name].into_iter().chain(bare).filter_map(|name| language::typos(&self.wanted, name));
        if let Some(distance) = distances.chain(bare.filter(|last| self.abbreviates(name, last)).map(|_| 0)).min() {
            self.nearest.insert((distance, name.into(), module.name()));
            if self.nearest.len() > MOST_NEAR_NAMES {
                self.nearest.pop_last();
            }
        }
    }

    /// Whether the wanted path is this one with parts left out, such as an anonymous namespace or a trait.
    fn abbreviates(&self, path: &str, last: &str) -> bool {
        self.wanted.rsplit_once("::").is_some_and(|(_, wanted)| wanted.eq_ignore_ascii_case(last)) && {
            let mut rest = words(path);
            words(&self.wanted).all(|wanted| rest.any(|word| word.eq_ignore_ascii_case(wanted)))
        }
    }

    fn suggestion(&self) -> Option<String> {
        let names: Vec<_> = self.nearest.iter().map(|(_, name, module)| format!("`{name}` in {module}")).collect();
        (!names.is_empty()).then(|| format!("did you mean {}?", names.join(", or ")))
    }
}
