//! Walks every way back from a call, and takes the field that they agree on.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashSet;
use iced_x86::{Mnemonic, OpKind, Register};
use object::elf;

use super::body::{Body, Callee};
use super::members::{Field, Tie};
use super::path::{Path, Root};
use super::words::{is_lock, may_concern_locks, mentions_lock};
use super::{Owner, Readings, Traced, Trail, variables};
use crate::entries::Entry;
use crate::index::Index;
use crate::locations::LocationLists;
use crate::names::without_suffix;
use crate::{Address, Module, SlotTarget, TypeKind, path_of};

const MOST_STEPS: usize = 4000;
const MOST_BODIES: usize = 256;
/// How many tail calls and accessors may lie within each other.
const DEEPEST_CALL: usize = 4;
/// A function with more instructions is no accessor.
const LONGEST_ACCESSOR: usize = 40;
const ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9];

pub struct Tracer<'a> {
    pub module: &'a Module,
    index: Option<&'a Index>,
    readings: &'a mut Readings,
    fields: Vec<(Tie, Field<'a>)>,
    /// The global pointers that lead to the lock.
    globals: Vec<&'a [u8]>,
    is_whole: bool,
    steps: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(module: &'a Module, index: Option<&'a Index>, readings: &'a mut Readings) -> Self {
        Self { module, index, readings, fields: Vec::new(), globals: Vec::new(), is_whole: false, steps: 0 }
    }

    pub fn trace(&mut self, site: Address, trail: Option<&Trail>) -> Option<Traced> {
        let (body, at) = self.locate(site)?;
        let instruction = &body.code[at];
        let paths = if body.is_call(at) {
            self.before_call(&body, at, trail, 0)
        } else if trail.is_none() && instruction.op_kinds().any(|kind| kind == OpKind::Memory) {
            // An inlined lock function works on the lock's word itself.
            Path::of_operand(instruction).into_iter().map(|path| body.framed(self.module, at, path)).collect()
        } else {
            return None;
        };
        let given = self.walk(&body, at, paths, 0);
        let is_whole = self.is_whole || given.iter().any(|path| path.offsets == [0]);

        let tie = self.fields.iter().map(|(tie, _)| *tie).max();
        let mut closest = self.fields.iter().filter(|(own, _)| Some(*own) == tie).map(|(_, field)| field);
        // The compiler may have merged the calls for two locks.
        let field = closest.next().filter(|first| closest.all(|other| first.is_same(other))).and_then(Field::to_owner);
        let global = self.globals.first().filter(|&first| self.globals.iter().all(|other| other == first));
        let global = global.map(|name| Owner { name: path_of(name).into_owned(), aliases: Vec::new() });
        let (member, pointer) = if tie > Some(Tie::Pointer) { (field, None) } else { (None, field.or(global)) };
        let path = given.first().filter(|&first| given.iter().all(|other| other == first));
        Some(Traced {
            member,
            pointer,
            trail: path.map(|path| Trail { function: body.start, path: path.clone() }),
            is_whole,
        })
    }

    pub fn locate(&mut self, address: Address) -> Option<(Rc<Body>, usize)> {
        let (region, bodies) = (self.module.code_region(address)?, &mut self.readings.bodies);
        if !bodies.contains_key(&region.start) {
            if bodies.len() == MOST_BODIES {
                bodies.clear();
            }
            bodies.insert(region.start, Rc::new(Body::read(self.module, region.clone())?));
        }
        let body = &bodies[&region.start];
        Some((Rc::clone(body), body.position(address)?))
    }

    /// It is empty for a function of the module's that has nothing to do with locks.
    pub fn symbol_of(&mut self, callee: Callee<'_>) -> Box<[u8]> {
        let symbols = self.readings.symbols.get_or_insert_with(|| {
            let functions = self.module.functions().filter(|function| may_concern_locks(function.name));
            functions.map(|function| (function.address, without_suffix(function.name).into())).collect()
        });
        match callee {
            Callee::Own(entry) => symbols.get(&entry).cloned().unwrap_or_default(),
            Callee::Imported(name) => name.into(),
            Callee::Unknown => Box::default(),
        }
    }

    pub fn is_given_lock(&self, entry: Address) -> bool {
        self.index.and_then(|index| lock_position(&index.function(entry)?)).is_some()
    }

    /// Where the lock is as a call is made. A function that the callee has jumped to has no frame of its own.
    fn before_call(&mut self, body: &Body, at: usize, trail: Option<&Trail>, depth: usize) -> Vec<Path> {
        let callee = body.callee(self.module, at);
        let name = path_of(&self.symbol_of(callee)).into_owned();
        let usual = trail.map_or_else(|| usual_argument(&name), |trail| trail.path.clone());
        let is_standard = ["pthread_", "mtx_", "cnd_"].iter().any(|it| name.trim_start_matches('_').starts_with(it));
        let entry = match callee {
            Callee::Own(entry) if trail.is_some_and(|trail| trail.function == entry) => return vec![usual],
            Callee::Own(entry) if !is_standard => entry,
            _ if depth > 0 && (name.contains("unlock") || !mentions_lock(&name) && !name.contains("wait")) => {
                return Vec::new();
            }
            _ => return vec![usual],
        };
        let (mut paths, known) = (Vec::new(), self.fields.len());
        if let Some((inner, _)) = self.locate(entry).filter(|_| depth < DEEPEST_CALL && self.steps < MOST_STEPS) {
            for &exit in &inner.exits {
                self.steps += 1;
                let passed = self.before_call(&inner, exit, trail, depth + 1);
                paths.extend(self.walk(&inner, exit, passed, depth + 1));
            }
        }
        if paths.is_empty() && self.fields.len() == known && trail.is_none() {
            match self.index.and_then(|index| index.function(entry)) {
                Some(function) => paths.extend(lock_parameter(&function).map(Path::register)),
                None => paths.extend((depth == 0).then_some(usual)),
            }
        }
        paths
    }

    /// Notes the fields that some paths before an instruction lead to. Returns those that go back to arguments.
    fn walk(&mut self, body: &Body, at: usize, paths: Vec<Path>, depth: usize) -> Vec<Path> {
        let (mut pending, mut given) = (VecDeque::from_iter(paths.into_iter().map(|path| (at, path))), Vec::new());
        // Offsets are left out, since a loop over an array changes them for ever.
        let mut seen = HashSet::default();
        while let Some((at, path)) = pending.pop_front().filter(|_| self.steps < MOST_STEPS) {
            self.steps += 1;
            if !seen.insert((at, path.root, path.loads())) || self.is_explained(body, at, &path) {
                continue;
            }
            if at == 0 && ARGUMENTS.iter().any(|&register| path.root == Root::Register(register)) {
                given.push(path.clone());
            }
            for previous in body.predecessors(at) {
                let earlier = match body.is_call(previous) && path.root == Root::Register(Register::RAX) {
                    true => self.through_result(body, previous, &path, depth),
                    false => body.step_back(self.module, previous, &path),
                };
                pending.extend(earlier.into_iter().map(|path| (previous, path)));
            }
        }
        given
    }

    /// Whether there is no more to learn on this way.
    fn is_explained(&mut self, body: &Body, at: usize, path: &Path) -> bool {
        let Some(index) = self.index else { return path.root == Root::Module };
        if path.root == Root::Module {
            self.explain_global(index, path);
            return true;
        }
        let variables = body.variables.get_or_init(|| {
            let lists =
                self.readings.lists.get_or_insert_with(|| LocationLists::load(self.module, &index.entries.budget));
            index.function(body.start).map(|function| variables::of(&function, lists)).unwrap_or_default()
        });
        // An inlined method of a base class or a member sees less of the object, so one answer is enough.
        variables.iter().filter(|variable| variable.code.contains(&body.code[at].ip())).any(|variable| {
            let start = body.framed(self.module, at, variable.path.clone());
            let Some(mut offsets) = body.beyond(self.module, at, path, start) else { return false };
            offsets.splice(..0, (!variable.is_in_memory).then_some(0));
            index.entries.get(variable.ty).is_some_and(|ty| self.note(index.follow(ty, &offsets)))
        })
    }

    fn explain_global(&mut self, index: &'a Index, path: &Path) -> Option<()> {
        let address = Address(path.offsets[0] as u64);
        let Some(symbol) = self.module.symbol_around(address, elf::STT_OBJECT) else {
            let SlotTarget::Own(variable) = self.module.slot_target(address).filter(|_| path.loads() > 0)? else {
                return None;
            };
            return self.explain_global(index, &path.rebased(1, Path::new(Root::Module, variable.0 as i64)));
        };
        let ty = index.variable(Address(symbol.start))?.declared_type()?;
        match index.follow(ty, &path.beyond(&Path::new(Root::Module, symbol.start as i64))?)? {
            (_, None) if path.loads() > 0 => self.globals.push(without_suffix(symbol.name)),
            found => _ = self.note(Some(found)),
        }
        Some(())
    }

    /// Takes a path from the result of a call back to its arguments, unless the result's type explains it.
    fn through_result(&mut self, body: &Body, at: usize, path: &Path, depth: usize) -> Vec<Path> {
        self.is_whole |= path.offsets == [0];
        let Callee::Own(entry) = body.callee(self.module, at) else { return Vec::new() };
        let offsets = [&[0], &path.offsets[..]].concat();
        if self.note(self.index.and_then(|index| index.follow(index.function(entry)?.declared_type()?, &offsets))) {
            return Vec::new();
        }
        let accessor = self.locate(entry).filter(|(inner, _)| inner.code.len() <= LONGEST_ACCESSOR);
        let Some((inner, _)) = accessor.filter(|_| depth < DEEPEST_CALL) else { return Vec::new() };
        let returns = (0..inner.code.len()).filter(|&at| inner.code[at].mnemonic() == Mnemonic::Ret);
        returns.flat_map(|at| self.walk(&inner, at, vec![path.clone()], depth + 1)).collect()
    }

    /// Says whether it settles the matter.
    fn note(&mut self, found: Option<(Tie, Option<Field<'a>>)>) -> bool {
        let Some((tie, Some(field))) = found else { return false };
        self.fields.push((tie, field));
        tie == Tie::Member
    }
}

/// A condition wait has the condition first. C++'s takes a `unique_lock`, which starts with a pointer to the mutex.
fn usual_argument(function: &str) -> Path {
    match function {
        _ if function.starts_with("std::condition_variable::") => Path::register(Register::RSI).loaded(),
        _ if function.contains("cond_") || function.contains("cnd_") => Path::register(Register::RSI),
        _ => Path::register(Register::RDI),
    }
}

/// The register of the first parameter that points at a lock, or else of the first of all.
fn lock_parameter(function: &Entry<'_>) -> Option<Register> {
    let result = function.declared_type().and_then(|ty| ty.bare()?.size());
    let hidden = usize::from(result.is_some_and(|bytes| bytes > 16));
    ARGUMENTS.get(hidden + lock_position(function).unwrap_or(0)).copied()
}

/// It passes over `this`, which in a guard is named like a lock.
fn lock_position(function: &Entry<'_>) -> Option<usize> {
    let is_it = |parameter: &Entry<'_>| {
        let pointer = parameter.declared_type()?.bare().filter(|ty| matches!(ty.kind(), TypeKind::Pointer(_)))?;
        Some(pointer.declared_type()?.names().iter().any(|name| is_lock(name)))
    };
    let parameters = function.parameters();
    parameters.iter().position(|it| !it.inherits(gimli::DW_AT_artificial) && is_it(it) == Some(true))
}
