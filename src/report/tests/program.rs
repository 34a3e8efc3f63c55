//! Builds and runs a program that prints where it would take locks.

use std::fs::{self, File};
use std::process::Command;
use std::sync::Arc;

use agent::{Layout, LoadedModule, Pid, Tid};
use symbols::Module;
use tempfile::TempDir;

use crate::report::*;

/// Stands in for the C library's function. The programs take no other lock.
const RECORDER: &str = r#"
#include <execinfo.h>
#include <stdio.h>
int pthread_mutex_lock(void *lock) {
    void *stack[32];
    int depth = backtrace(stack, 32);
    printf("%lx", (long)lock);
    for (int i = 1; i < depth; i++) printf(" %lx", (long)stack[i] - 1);
    return puts("") < 0;
}
int pthread_mutex_unlock(void *lock) { return 0; }
"#;

pub const BANK: &str = "\
#include <pthread.h>
pthread_mutex_t accounts, ledger;
void deposit(void) {
    pthread_mutex_lock(&accounts);
    pthread_mutex_lock(&ledger);
}
void audit(void) { pthread_mutex_lock(&ledger); pthread_mutex_lock(&accounts); }
int main(void) {
    deposit();
    audit();
}
";

pub struct Program {
    pub folder: TempDir,
    module: Arc<Module>,
    /// The lock and the stack of each call.
    calls: Vec<(u64, Vec<u64>)>,
    bias: u64,
}

impl Program {
    /// `name` is the source's file name, which gives its language.
    pub fn run(name: &str, source: &str, flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), source).unwrap();
        fs::write(folder.path().join("recorder.c"), RECORDER).unwrap();
        let script = format!("cc -w -no-pie -fno-optimize-sibling-calls {name} recorder.c -o app {flags} && ./app");
        let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let path = folder.path().join("app");
        let module = Arc::new(Module::open(&File::open(&path).unwrap(), &path).unwrap());
        let call = |line: &str| {
            let mut numbers = line.split(' ').map(|number| u64::from_str_radix(number, 16).unwrap());
            (numbers.next().unwrap(), numbers.take_while(|&code| code < end_of(&module)).collect())
        };
        let calls = str::from_utf8(&output.stdout).unwrap().lines().map(call).collect();
        Self { folder, module, calls, bias: 0 }
    }

    /// As if another process had loaded it elsewhere.
    pub fn moved(self, bias: u64) -> Self {
        Self { bias, ..self }
    }

    pub fn stack(&self, call: usize) -> Vec<u64> {
        self.calls[call].1.iter().map(|code| code + self.bias).collect()
    }

    pub fn taken(&self, call: usize) -> Taken {
        let lock = LockRef {
            address: self.calls[call].0 + self.bias,
            kind: "mutex".into(),
            created_at: None,
            whereabouts: None,
        };
        Taken { lock, shared: false, site: self.stack(call)[0] }
    }

    /// Each edge is the call at one of `starts` and the call after it.
    pub fn edges(&self, starts: &[usize]) -> Vec<CycleEdge> {
        let edge = |(&call, number)| CycleEdge {
            process: None,
            thread: thread(number),
            held: self.taken(call),
            wanted: self.taken(call + 1),
            stack: self.stack(call + 1),
        };
        starts.iter().zip(2..).map(edge).collect()
    }

    pub fn cycle(&self, starts: &[usize], latent: Option<Latency>) -> LockFinding {
        self.finding(LockProblem::Cycle { edges: self.edges(starts), latent })
    }

    pub fn finding(&self, problem: LockProblem) -> LockFinding {
        let range = self.module.segments()[0].address.0 + self.bias..end_of(&self.module) + self.bias;
        let modules = vec![LoadedModule { module: Arc::clone(&self.module), bias: self.bias, range }];
        LockFinding {
            pid: Pid(40),
            invocations: Vec::new(),
            layout: Arc::new(Layout { modules }),
            event_index: Some(4),
            problem,
        }
    }

    /// A report without what depends on the folder, the compiler and the allocator.
    pub fn report(&self, format: Format, findings: impl IntoIterator<Item = LockFinding>) -> String {
        let folder = format!("{}/", self.folder.path().canonicalize().unwrap().display());
        let report = super::reported(format, findings).0.replace(&folder, "");
        let report = self.module.build_id().map_or(report.clone(), |id| report.replace(&symbols::hex(id), "…"));
        let parts = report.split("0x").enumerate();
        let parts = parts.map(|(index, part)| part.trim_start_matches(|c: char| index > 0 && c.is_ascii_hexdigit()));
        parts.collect::<Vec<_>>().join("0x…")
    }
}

pub fn thread(number: u32) -> ThreadRef {
    ThreadRef { number, tid: Some(Tid(39 + number as i32)), name: (number == 2).then(|| "teller".into()) }
}

fn end_of(module: &Module) -> u64 {
    module.segments().iter().map(|segment| segment.address.0 + segment.memory_size).max().unwrap()
}
