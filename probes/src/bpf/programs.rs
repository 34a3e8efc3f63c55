//! Puts sites together into programs.

use std::collections::BTreeMap;

use super::code::{Code, Helper, Label, Operand, Place, Value, values};
use super::layout::{ARMED, IS_PASSED_OVER, LAYOUT, LOADER, ORIGIN, RULES_LAYOUT, TIE, WRITTEN};
use super::registers::{self, CONTEXT};
use super::routines::{lifecycle, thread};
use super::steps::Steps;
use super::terms::Site;
use super::{Action, Continuation, Environment, GenerateError, Hook, Map, Probes, Variable, View, Work, gates, guard};
use crate::sites::steps::Step;
use crate::{Gate, Integer, Subject, Term, cost, system_calls};

/// How many sites a program has at first. It is halved until its jumps reach.
const MOST_SITES: usize = 256;

/// An ELF file with one program.
pub struct Program {
    /// Its type.
    pub hook: Hook,
    /// Where it goes.
    pub anchor: Anchor,
    /// The file.
    pub elf: Vec<u8>,
    /// That of each place in the anchor, which may be detached once it is closed. Only uprobes have different ones.
    pub gates: Vec<Option<&'static Gate>>,
}

/// Where a program goes. Addresses are as the module's file has them.
#[derive(Clone, Debug)]
pub enum Anchor {
    /// Instructions, or the kernel's functions or tracepoints. The cookie of a uprobe is the thread that it is tied
    /// to, or 0, [`indexed`](super::indexed) by its place here.
    Addresses(Vec<u64>),
    /// A tracepoint.
    Named(&'static str),
    /// A variable of this many bytes, and whether reads trap too. For one instruction, programs must run in their order.
    Variable(u64, u8, bool),
}

type Generated = Result<Vec<Program>, GenerateError>;
type Point<'a> = (u64, &'a [Action]);

/// The programs of one module.
struct Generator<'a> {
    probes: &'a Probes,
    environment: &'a Environment<'a>,
    number: u64,
    /// That of the kernel, or of the module with the watchpoints.
    bias: u64,
    programs: Vec<Program>,
}

impl Probes {
    /// All but the watchpoints. `number` is the module's in the run, from 1, and `bias` matters only for the kernel.
    pub fn programs(&self, environment: &Environment, number: u64, bias: u64) -> Generated {
        let mut generator = Generator { probes: self, environment, number, bias, programs: Vec::new() };
        let mut groups = BTreeMap::<_, Vec<Point>>::new();
        for (&(hook, address, is_return), actions) in &self.points {
            let is_shared = matches!(hook, Hook::Uprobe | Hook::Kprobe);
            // The kprobes of one program are detached together.
            let gate = (hook == Hook::Kprobe).then(|| self.gate(environment.plan, hook, (address, actions))).flatten();
            let apart = if is_shared { gate.map_or(0, |gate| gate.number as u64 + 1) } else { address };
            groups.entry((hook, is_return, apart)).or_default().push((address, actions));
        }
        for ((hook, is_return, _), points) in groups {
            points.chunks(MOST_SITES).try_for_each(|points| generator.add(hook, is_return, points))?;
        }
        Ok(generator.programs)
    }

    /// Those for one program that has the module at `bias`, and for its forks, which have this `origin`.
    pub fn watchpoints(&self, environment: &Environment, number: u64, bias: u64, origin: u64) -> Generated {
        let generator = Generator { probes: self, environment, number, bias, programs: Vec::new() };
        let halves = self.variables.iter().flat_map(|it| [(it, false), (it, true)]);
        // One that traps both is enough if they have the same steps.
        let needed =
            halves.filter(|&(it, is_read)| if is_read { !it.on_read.is_empty() } else { it.on_read != it.on_write });
        needed.map(|(variable, is_read)| generator.watchpoint(variable, is_read, origin)).collect()
    }
}

impl Generator<'_> {
    fn add(&mut self, hook: Hook, is_return: bool, points: &[Point]) -> Result<(), GenerateError> {
        let anchor = match hook {
            Hook::SystemCall => Anchor::Named(if is_return { "sys_exit" } else { "sys_enter" }),
            _ => Anchor::Addresses(points.iter().map(|&(address, _)| address).collect()),
        };
        let gates: Vec<_> = points.iter().map(|&point| self.probes.gate(self.environment.plan, hook, point)).collect();
        match self.write(hook, points, &gates) {
            Err(GenerateError::TooLong) if points.len() > 1 => {
                points.chunks(points.len().div_ceil(2)).try_for_each(|half| self.add(hook, is_return, half))
            }
            elf => elf.map(|elf| self.programs.push(Program { hook, anchor, elf, gates })),
        }
    }

    fn write(&self, hook: Hook, points: &[Point], gates: &[Option<&Gate>]) -> Result<Vec<u8>, GenerateError> {
        let mut code = begin(self.environment, hook, self.number);
        let registers = if hook == Hook::SystemCall { self.require_system_call(&mut code) } else { CONTEXT };
        let (ip, steps) = (registers::instruction_pointer(registers), self.steps(points));
        let cookie = (hook == Hook::Uprobe).then(|| code.helper(Helper::Cookie, values![CONTEXT.address()]));
        let (key, bounds): (Value, Vec<_>) = match cookie {
            Some(cookie) => {
                (cookie.narrow(32, false), (0..(points.len() + steps.continuations.len()) as u64).collect())
            }
            // A kprobe's `ip` is a few bytes into its function.
            None => (ip - self.bias, points.iter().map(|&(address, _)| address).collect()),
        };
        let guards: Vec<_> = points.iter().map(|&(_, actions)| guard::of(actions)).collect();
        let (plan, has_guards) = (self.environment.plan, guards.iter().any(Option::is_some));
        let gate = |index: usize| gates.get(index).copied().unwrap_or_else(|| plan.gate_of_late_uprobe());
        // A probe in the kernel runs for every task, so it is counted only once that is known to be watched.
        let is_limited = plan.budget().is_some();
        if hook == Hook::Uprobe && (has_guards || is_limited) || hook == Hook::Kprobe && has_guards && !is_limited {
            code.block(|code, may_pass| {
                dispatch(code, &key, &bounds, 0, may_pass, &|code, index| {
                    gates::count(code, gate(index));
                    guards.get(index).into_iter().flatten().for_each(|guard| code.give_if(guard.clone().is(0), 0));
                });
            });
        }
        let ids = thread::running(&mut code);
        // A child of `vfork` has its parent's uprobes as well as its own.
        let process = cookie.filter(|_| code.has_cookie_of_process()).map(|cookie| {
            let process = code.look_up(Map::Processes, &[ids >> 32]);
            code.give_if(process.is(0).or(process.field(TIE).differs_from(cookie >> 32)), 0);
            process
        });
        thread::require_watched(&mut code, ids);
        if self.environment.is_selective && process.is_none() {
            let process = code.look_up(Map::Processes, &[ids >> 32]);
            code.give_if(process.differs_from(0).and(process.field(IS_PASSED_OVER)), 0);
        }
        thread::with_block(&mut code, ids, |code| {
            process.inspect(|process| code.set(RULES_LAYOUT, process.field(LAYOUT)));
            code.block(|code, done| {
                dispatch(code, &key, &bounds, 0, done, &|code, index| {
                    gates::count(code, gate(index).filter(|_| hook != Hook::Uprobe));
                    let site = |bias| self.site(registers, bias);
                    let Some(&(address, actions)) = points.get(index) else {
                        return steps.arrive_back(code, &site(0.into()), &steps.continuations[index - points.len()]);
                    };
                    let site = site(match hook {
                        Hook::Uprobe => ip - address,
                        Hook::SystemCall => ip - (address + 2),
                        _ => self.bias.into(),
                    });
                    actions.iter().for_each(|action| steps.action(code, &site, action));
                });
            });
        });
        code.finish()
    }

    fn site(&self, registers: Place, bias: Value) -> Site<'static> {
        static PLAIN: View = View { registers: Vec::new(), condition: None };
        Site { registers, view: &PLAIN, bias, module: self.number, kept: &[], variable: None }
    }

    fn steps(&self, points: &[Point]) -> Steps<'_> {
        let mut continuations = BTreeMap::new();
        for action in points.iter().flat_map(|&(_, actions)| actions) {
            let (Work::Steps(steps) | Work::UnlessLooping(steps)) = &action.work else { continue };
            for step in steps {
                continuations.extend(if let Step::Depart(it) = step { Some((it.key, it.clone())) } else { None });
            }
        }
        let first_continuation =
            Continuation { module: self.number as u32, program: self.programs.len() as u16, site: points.len() as u32 };
        Steps { bodies: &self.probes.bodies, continuations: continuations.into_values().collect(), first_continuation }
    }

    /// Ends the program unless some pointcut is about this system call, and gives the thread's registers.
    fn require_system_call(&self, code: &mut Code) -> Place {
        let task = code.helper(Helper::TypedTask, []);
        let registers = code.helper(Helper::UserRegisters, values![task]).field(0);
        let targets = self.environment.plan.targets().iter().filter(|target| target.subject == Subject::SystemCall);
        let mut wanted = BTreeMap::<u64, u64>::new();
        for (_, number) in system_calls::all().filter(|(name, _)| targets.clone().any(|target| target.matches(name))) {
            *wanted.entry(u64::from(number / 64)).or_default() |= 1 << (number % 64);
        }
        let number = registers::system_call_number(registers);
        code.give_if(registers::are_of_program(registers).is(0), 0);
        code.block(|code, is_wanted| {
            for (word, bits) in wanted {
                code.jump_if((number >> 6).is(word).and(Value::from(bits) >> (number & 63) & 1), is_wanted);
            }
            code.give(0);
        });
        registers
    }

    /// The processor cannot trap reads alone, so a read is an access that is no write.
    fn watchpoint(&self, variable: &Variable, is_read: bool, origin: u64) -> Result<Program, GenerateError> {
        let mut code = begin(self.environment, Hook::Watchpoint, self.number);
        code.give_if(registers::are_of_program(CONTEXT).is(0), 0);
        let gate =
            self.environment.plan.gate(variable.on_read.iter().chain(&variable.on_write), cost::KERNEL_WATCHPOINT);
        gates::count(&mut code, gate);
        let ids = thread::running(&mut code);
        thread::with_block(&mut code, ids, |code| {
            let process = thread::process(code);
            code.give_if(process.is(0).or(process.field(ORIGIN).differs_from(origin)), 0);
            let (ip, loader) = (registers::instruction_pointer(CONTEXT), process.field(LOADER));
            code.give_if((ip - loader).below(loader.word(1) - loader), 0);
            let is_written = code.keep(WRITTEN.is(variable.address));
            code.set(WRITTEN, if is_read || variable.on_read.is_empty() { 0 } else { variable.address });
            code.give_if(Value::from(u64::from(is_read)).and(is_written), 0);
            let ty = Integer { bytes: variable.bytes, signed: false };
            let value = Some(Term::Load(Box::new(Term::Address(variable.address)), ty));
            let site = Site { variable: value, ..self.site(CONTEXT, self.bias.into()) };
            self.steps(&[]).add(code, &site, if is_read { &variable.on_read } else { &variable.on_write });
        });
        let anchor = Anchor::Variable(variable.address, variable.bytes, is_read);
        Ok(Program { hook: Hook::Watchpoint, anchor, elf: code.finish()?, gates: vec![gate] })
    }
}

fn begin<'a>(environment: &'a Environment, hook: Hook, number: u64) -> Code<'a> {
    let mut code = Code::new(environment, hook);
    code.give_if(ARMED.below(number), 0);
    code
}

/// Writes `case` for each of `bounds`, by its index from `first`, to run for the last that the key is not below.
fn dispatch(code: &mut Code, key: &Value, bounds: &[u64], first: usize, done: Label, case: &dyn Fn(&mut Code, usize)) {
    let (lower, upper) = bounds.split_at(bounds.len() / 2);
    if lower.is_empty() {
        return code.shared(done, |code| case(code, first));
    }
    code.when(key.clone().below(upper[0]), |code| dispatch(code, key, lower, first, done, case));
    dispatch(code, key, upper, first + lower.len(), done, case);
}

/// The programs that see tasks end and begin other programs, for a run that has probes in the kernel.
pub fn housekeeping(environment: &Environment) -> Generated {
    let program = |name, write: fn(&mut Code)| {
        let mut code = begin(environment, Hook::Tracepoint, 1);
        write(&mut code);
        Ok(Program { hook: Hook::Tracepoint, anchor: Anchor::Named(name), elf: code.finish()?, gates: vec![None] })
    };
    // A task that is freed has no id left but that of the first namespace.
    let freed = environment
        .pid_namespace
        .is_none()
        .then(|| program("sched_process_free", |code| lifecycle::task_freed(code, CONTEXT)));
    let replaced = (!environment.follows || environment.has_cgroup).then(|| {
        program("sched_process_exec", |code| {
            let ids = thread::running(code);
            thread::require_watched(code, ids);
            lifecycle::program_replaced(code, ids);
        })
    });
    freed.into_iter().chain(replaced).collect()
}
