//! Exports the entries of a recording, which have times: its events, and its processes and threads.

use std::collections::{VecDeque, hash_map};

use agent::TimedLock;
use foldhash::HashMap;
use language::pointcut::Period;
use language::spec::Spec;
use serde_json::{Map, Value as Json, json};

use super::spans::{Role, roles};
use super::tracks::{Place, Tracks};
use crate::recording::items::{Declaration, Entry, Header, Value};
use crate::recording::{Damage, Visit};
use crate::report::{Resolver, Stack, innermost_own};

/// A thread has this many calls that wait for their returns. Some never get one.
const MOST_OPEN: usize = 1024;
const MOST_CALLERS: usize = 8;

pub struct Events {
    roles: Vec<Role>,
    processes: HashMap<u32, Process>,
    /// By the number of a stack.
    sites: HashMap<u32, Site>,
}

struct Process {
    pid: i32,
    /// By thread, oldest first.
    calls: HashMap<i32, VecDeque<Call>>,
}

struct Call {
    function: usize,
    stack: u32,
    time: u64,
    args: Map<String, Json>,
}

struct Site {
    args: Map<String, Json>,
    /// The variable of a lock that is timed there.
    lock: Option<String>,
}

impl Events {
    pub fn new(header: &Header, spec: Option<&Spec>) -> Self {
        Self { roles: roles(header, spec), processes: HashMap::default(), sites: HashMap::default() }
    }

    pub fn add(
        &mut self,
        entry: &Entry,
        visit: &Visit<'_>,
        tracks: &mut Tracks,
        resolver: &mut Resolver,
    ) -> Result<(), Damage> {
        let mut mark = |pid, title, args| tracks.mark(Place::Process(pid), visit.time, title, &args);
        match *entry {
            Entry::Event { event, process, tid, stack } | Entry::Refused { event, process, tid, stack } => {
                if let hash_map::Entry::Vacant(site) = self.sites.entry(stack) {
                    site.insert(Site::of(stack, visit, resolver)?);
                }
                let is_refused = matches!(entry, Entry::Refused { .. });
                return self.event((event as usize, is_refused), (process, tid, stack), visit, tracks);
            }
            Entry::Started { process, pid, ref program, .. } | Entry::Attached { process, pid, ref program, .. } => {
                let name = if let Entry::Started { .. } = entry { "starts" } else { "rvtrace attaches" };
                mark(pid, ("process", name), json!({ "program": program.path()?.to_string_lossy() }));
                self.processes.insert(process, Process { pid, calls: HashMap::default() });
            }
            Entry::Ended { process } => {
                self.processes.remove(&process).into_iter().for_each(|it| mark(it.pid, ("process", "ends"), json!({})));
            }
            Entry::Thread { process, tid, ref name, .. } => {
                self.processes.get(&process).into_iter().for_each(|it| tracks.name(Place::Thread(it.pid, tid), name));
            }
            Entry::ThreadEnded { process, tid } => {
                self.processes.get_mut(&process).into_iter().for_each(|it| _ = it.calls.remove(&tid));
            }
            Entry::Gap { process } | Entry::Lost { process } | Entry::Dropped { process, .. } => {
                if let Some(process) = self.processes.get_mut(&process) {
                    let events = if let Entry::Dropped { events, .. } = entry { Some(events) } else { None };
                    mark(process.pid, ("caveat", "events are missing"), json!({ "events": events }));
                    process.calls.clear();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn event(
        &mut self,
        (event, is_refused): (usize, bool),
        (process, tid, stack): (u32, i32, u32),
        &Visit { time, values, header, .. }: &Visit<'_>,
        tracks: &mut Tracks,
    ) -> Result<(), Damage> {
        let process = self.processes.get_mut(&process).ok_or("it names a process that is not running")?;
        let (declared, site, place) = (&header.events[event], &self.sites[&stack], Place::Thread(process.pid, tid));
        let own = arguments(declared, values);
        let with_site = |args: Map<_, _>| Json::Object(site.args.clone().into_iter().chain(args).collect());
        let args = with_site(own.clone());
        if is_refused {
            tracks.mark(place, time, ("refused", &format!("{} (refused)", declared.name)), &args);
            return Ok(());
        }
        tracks.mark(place, time, ("event", &declared.name), &args);
        match &self.roles[event] {
            Role::Moment => {}
            &Role::Call(function) => {
                let calls = process.calls.entry(tid).or_default();
                // A call may raise several events.
                calls.pop_back_if(|last| (last.function, last.stack) == (function, stack));
                calls.drain(..calls.len().saturating_sub(MOST_OPEN - 1));
                calls.push_back(Call { function, stack, time, args: own });
            }
            Role::Return(function, name) => {
                let calls = process.calls.entry(tid).or_default();
                let depth = calls.iter().rposition(|call| (call.function, call.stack) == (*function, stack));
                if let Some(call) = depth.and_then(|depth| calls.drain(depth..).next()) {
                    let args = with_site(call.args.into_iter().chain(own).collect());
                    tracks.span(place, (call.time, time), ("call", name), &args);
                }
            }
            &Role::Lasted(index, period) => {
                let length = match values[index] {
                    Value::Float(seconds) => (seconds * 1e9).round() as u64,
                    Value::Signed(nanoseconds) => nanoseconds.max(0) as u64,
                    Value::Unsigned(nanoseconds) => nanoseconds,
                    _ => return Ok(()),
                };
                let lock = site.lock.as_deref().unwrap_or("a lock");
                let (category, name) = match period {
                    Some(Period::Hold) => ("hold", format!("thread {tid} holds {lock}")),
                    Some(Period::Wait) => ("wait", format!("thread {tid} waits for {lock}")),
                    None => ("call", format!("thread {tid}: {}", declared.name)),
                };
                tracks.loose_span(place, (time.saturating_sub(length), time), (category, &name), &args);
            }
        }
        Ok(())
    }
}

impl Site {
    fn of(stack: u32, Visit { modules, .. }: &Visit<'_>, resolver: &mut Resolver) -> Result<Self, Damage> {
        let mut code = modules.stacks.get(modules.stack(stack)?);
        let lock = TimedLock::take(&mut code).and_then(|lock| resolver.variable(&lock.variable?));
        Ok(Self { args: whereabouts(&innermost_own(resolver.code(&code))), lock: lock.map(|name| name.to_string()) })
    }
}

/// The arguments that say where something happened. No parameter has a name with a space.
pub fn whereabouts(stack: &Stack) -> Map<String, Json> {
    let callers = Vec::from_iter(stack.callers().take(MOST_CALLERS).map(ToString::to_string));
    let callers = (!callers.is_empty()).then(|| ("called from".into(), callers.into()));
    stack.focused().map(|frame| ("call site".into(), frame.to_string().into())).into_iter().chain(callers).collect()
}

fn arguments(declared: &Declaration, values: &[Value<'_>]) -> Map<String, Json> {
    let argument = |((name, ty), &value): (&(String, Option<String>), _)| {
        let is_pointer = ty.as_deref() == Some("ptr");
        let value = match value {
            Value::Null => Json::Null,
            Value::Bool(truth) => truth.into(),
            Value::Signed(address) if is_pointer => format!("{address:#x}").into(),
            Value::Unsigned(address) if is_pointer => format!("{address:#x}").into(),
            Value::Signed(number) => number.into(),
            Value::Unsigned(number) => number.into(),
            Value::Float(number) if number.is_finite() => number.into(),
            Value::Float(number) => number.to_string().into(),
            Value::Text(text) => text.into(),
        };
        (name.clone(), value)
    };
    declared.parameters.iter().zip(values).map(argument).collect()
}
