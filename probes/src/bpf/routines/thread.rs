//! Which thread runs, whether it is watched, and its block.

use super::memory::{follow, of_task, read_member};
use super::ring;
use crate::bpf::code::{Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{ACQUISITIONS, CGROUP, IDS, IS_BUSY, IS_CROWDED, NAME, NOTE, OWN_IDS, Realm, SEGMENT};
use crate::bpf::{Ask, Map, Said};

/// Above every real tid.
const IDLE_TASKS: u64 = 1 << 30;
/// Far below this, the paths of cgroups get too long to use.
const DEEPEST_CGROUP: u64 = 24;

pub fn pid() -> Value {
    IDS.bytes(4, 4).into()
}

pub fn tid() -> Value {
    IDS.bytes(0, 4).into()
}

/// As [`crate::bpf::waiter`].
pub fn waiter(realm: Realm) -> Value {
    tid() << 32 | realm as u64
}

/// A pointer to what the agent has told of the process, or 0.
pub fn process(code: &mut Code) -> Place {
    code.look_up(Map::Processes, &[pid()])
}

/// The pid above the tid. The program ends here for a task that is outside rvtrace's pid namespace.
pub fn running(code: &mut Code) -> Place {
    let Some([device, inode]) = code.environment.pid_namespace else {
        let ids = code.helper(Helper::Ids, []);
        code.when(ids.is(0), |code| {
            let processor = code.helper(Helper::Processor, []);
            code.set(ids, processor.narrow(32, false) | IDLE_TASKS);
        });
        return ids;
    };
    let ids = code.keep(0);
    code.run(Helper::IdsInNamespace, values![device, inode, ids.address(), 8]);
    code.give_if(ids.is(0), 0);
    ids
}

/// Ends the program unless the run is about this thread.
pub fn require_watched(code: &mut Code, ids: Place) {
    let environment = code.environment;
    code.give_if((ids >> 32).is(u64::from(environment.own_pid)), 0);
    code.block(|code, is_watched| match environment.has_cgroup {
        // Its cookie says so.
        _ if code.has_cookie_of_process() => {}
        false if environment.follows => {
            let process = code.look_up(Map::Processes, &[ids >> 32]);
            code.give_if(process.is(0), 0);
        }
        true => {
            for level in 0..DEEPEST_CGROUP {
                code.block(|code, _| {
                    let ancestor = code.helper(Helper::AncestorCgroup, values![level]);
                    code.give_if(ancestor.is(0), 0);
                    code.jump_if(ancestor.is(CGROUP), is_watched);
                });
            }
            code.give(0);
        }
        false => {}
    });
}

/// Runs `work` with the thread's block.
pub fn with_block(code: &mut Code, ids: Place, work: impl FnOnce(&mut Code)) {
    let give_up_if = |code: &mut Code, condition: Value| {
        code.when(condition, |code| {
            ring::count_loss(code);
            code.give(0);
        });
    };
    code.block(|code, _| {
        let block = code.entry(Map::Threads, &values![ids]);
        give_up_if(code, block.is(0));
        code.enter_thread(block);
    });
    // An interrupt may reach one of the kernel's probes while another runs.
    let may_nest = code.realm() == Realm::Kernel;
    if may_nest {
        give_up_if(code, IS_BUSY.into());
        code.set(IS_BUSY, 1);
    }
    code.when(IDS.differs_from(ids), |code| code.perform(identify, values![ids]));
    work(code);
    if code.environment.may_slow {
        code.when(IS_CROWDED, |code| {
            code.set(IS_CROWDED, 0);
            code.perform(ring::ask, values![Ask::Room as u64, 0, 0, 0]);
        });
    }
    if may_nest {
        code.set(IS_BUSY, 0);
    }
}

fn identify(code: &mut Code, [ids]: [Place; 1]) {
    let now = code.helper(Helper::Clock, []);
    code.set(IDS, ids);
    code.set(SEGMENT, now.mix(ids));
    code.set(ACQUISITIONS, 0);
    code.set_all(NAME, values![0, 0]);
    let task = code.helper(Helper::Task, []);
    code.block(|code, _| innermost_id(code, task, OWN_IDS.bytes(0, 4)));
    let leader = follow(code, task, &["task_struct.group_leader"], 8);
    innermost_id(code, leader, OWN_IDS.bytes(4, 4));
}

/// A task has an id in its own pid namespace, and one in each around that.
fn innermost_id(code: &mut Code, task: Place, into: Place) {
    let ids = follow(code, task, &["task_struct.thread_pid"], 8);
    let level = follow(code, ids, &["pid.level"], 4);
    // The namespace's pointer is the last member of a `upid`.
    let (first, size) = (code.member("pid.numbers"), code.member("upid.ns") + 8);
    read_member(code, level, ids + level * size + first, "upid.nr", 4);
    code.set(into, level);
}

pub fn thread_pointer(code: &mut Code) -> Place {
    of_task(code, &["task_struct.thread.fsbase"], 8)
}

/// Not 0 if the thread will run no more of its program.
pub fn is_killed(code: &mut Code) -> Value {
    const SIGKILL: u64 = 9;
    of_task(code, &["task_struct.pending.signal"], 8) & 1 << (SIGKILL - 1)
}

pub fn name(code: &mut Code) -> [Place; 2] {
    let (task, offset) = (code.helper(Helper::TypedTask, []), code.member("task_struct.comm") as i32);
    [0, 8].map(|half| task.field(0).bytes(offset + half, 8))
}

/// Tells the agent of the thread, if it or its name is news.
pub fn announce(code: &mut Code) {
    code.block(|code, _| {
        let name = name(code);
        code.when(((name[0] ^ NAME) | (name[1] ^ NAME.word(1))).or(NAME.is(0)), |code| {
            code.perform(send_name, name.map(Value::from))
        });
    });
}

fn send_name(code: &mut Code, [first, second]: [Place; 2]) {
    let pointer = thread_pointer(code);
    code.set_all(NOTE.word(2), values![pointer, first, second]);
    let failure = code.call(ring::send_note, values![Said::Thread as u64, 3]);
    code.when(failure.is(0), |code| code.set_all(NAME, values![first, second]));
}

/// The order between threads changes here, so what was sent before says nothing about what follows.
pub fn begin_segment(code: &mut Code) {
    code.set(SEGMENT, SEGMENT + abi::GOLDEN_RATIO);
}
