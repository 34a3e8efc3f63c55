//! Looks at the scenes of `subject.c`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use symbols::Module;

use super::*;
use crate::procfs::Maps;
use crate::{Layout, LoadedModule};

const GLIBC: &[&str] = &["cc", "-O2"];

struct Subject {
    child: Child,
    process: Process,
    locks: Vec<u64>,
}

/// Runs each scene until all of its threads are asleep.
fn each_scene(compiler: &[&str], scenes: &[&str], check: impl Fn(&str, &Subject)) {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (concat!(env!("CARGO_MANIFEST_DIR"), "/src/hang/subject.c"), folder.path().join("a"));
    let build = Command::new(compiler[0]).args(&compiler[1..]).args(["-pthread", source, "-o"]).arg(&program).status();
    assert!(build.unwrap().success());
    for scene in scenes {
        let mut child = Command::new(&program).arg(scene).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (pid, locks) = (Pid(child.id() as i32), line.split(' ').map(|word| word.parse().unwrap()).collect());
        let switches = || procfs::tasks(pid).map(procfs::switches_if_asleep).collect::<Option<Vec<_>>>();
        while switches().is_none_or(|before| switches() != Some(before)) {
            assert_eq!(child.try_wait().unwrap(), None, "{scene}");
            std::thread::sleep(Duration::from_millis(2));
        }
        let process = Process {
            pid,
            program: program.clone(),
            invocation: Default::default(),
            layout: Arc::new(layout(pid)),
            was_running: true,
        };
        let mut subject = Subject { child, process, locks };
        check(scene, &subject);
        subject.child.wait().unwrap();
    }
}

fn layout(pid: Pid) -> Layout {
    let maps = Maps::read(pid.leader()).unwrap();
    let loaded = maps.iter().filter(|mapping| mapping.offset == 0 && mapping.inode != 0).map(|first| {
        let module = Module::open(&File::open(first.path).unwrap(), first.path).unwrap();
        let end = maps.iter().filter(|mapping| mapping.path == first.path).last().unwrap().range.end;
        let bias = first.range.start - module.segments()[0].address.0;
        LoadedModule { module: Arc::new(module), bias, range: first.range.start..end }
    });
    Layout { modules: loaded.collect() }
}

impl Subject {
    fn lookout(&self) -> Lookout {
        let detector = DeadlockDetector::new([], Duration::from_secs(3600));
        Lookout::new(&Arc::new(detector), self.process.pid, Instant::now())
    }

    fn lock(&self, index: usize, kind: &str, shared: bool) -> Awaited {
        Awaited::Lock { address: self.locks[index], kind: kind.into(), shared }
    }

    fn mutex(&self, index: usize) -> Awaited {
        self.lock(index, "mutex", false)
    }

    fn deadlocks(&self) -> Vec<Vec<Waiter>> {
        self.lookout().last_look(&self.process).unwrap().deadlocks.into_iter().map(|it| it.waiters).collect()
    }

    /// What each thread of its one deadlock waits for, oldest first.
    fn awaited(&self, scene: &str) -> Vec<Awaited> {
        let Ok([mut waiters]) = <[_; 1]>::try_from(self.deadlocks()) else { panic!("{scene} has not one deadlock") };
        waiters.sort_by_key(|waiter| waiter.rank);
        for waiter in &waiters {
            let names = waiter.stack.iter().filter_map(|&pc| self.function_at(pc));
            assert_eq!(
                Vec::from_iter(names.filter(|name| ["want", "work"].contains(&&**name))),
                ["want", "work"],
                "{scene}"
            );
        }
        waiters.into_iter().map(|waiter| waiter.awaits).collect()
    }

    fn function_at(&self, pc: u64) -> Option<String> {
        let (loaded, address) = self.process.layout.locate(pc)?;
        let start = loaded.module.code_region(address)?.start;
        let function = loaded.module.functions().find(|function| function.address == start)?;
        Some(String::from_utf8_lossy(function.name).into())
    }
}

fn has_crossed_mutexes(scene: &str, subject: &Subject) {
    assert_eq!(subject.awaited(scene), [1, 0].map(|lock| subject.mutex(lock)), "{scene}");
}

#[test]
fn every_kind_of_glibc_mutex_is_followed() {
    each_scene(GLIBC, &["plain", "recursive", "checking", "robust"], has_crossed_mutexes);
}

#[test]
fn the_musl_mutexes_that_have_an_owner_are_followed() {
    each_scene(&["musl-gcc", "-O2"], &["recursive", "checking", "robust"], has_crossed_mutexes);
}

#[test]
fn a_stack_goes_on_through_frame_pointers() {
    each_scene(&["cc", "-O0", "-static"], &["plain"], has_crossed_mutexes);
    each_scene(&["cc", "-O2", "-fno-omit-frame-pointer"], &["plain"], has_crossed_mutexes);
}

#[test]
fn a_circle_may_have_joins_and_rwlocks_or_just_one_thread() {
    let check = |scene: &str, subject: &Subject| {
        let rwlock = |lock: usize, shared| subject.lock(lock, "rwlock", shared);
        let expected = match scene {
            "rwlock" => vec![rwlock(1, false), rwlock(0, true)],
            "relock" => vec![subject.mutex(0)],
            _ => vec![subject.mutex(1), Awaited::End],
        };
        assert_eq!(subject.awaited(scene), expected, "{scene}");
    };
    each_scene(GLIBC, &["rwlock", "relock", "join"], check);
    each_scene(&["musl-gcc", "-O2"], &["join checking"], check);
}

#[test]
fn the_waits_of_other_versions_of_the_libraries_are_followed() {
    each_scene(GLIBC, &["join state", "join canary", "stream"], |scene, subject| {
        assert_eq!(subject.awaited(scene).len(), 2, "{scene}");
    });
}

#[test]
fn the_thread_that_the_kernel_has_refused_a_mutex_closes_its_circle() {
    let check = |scene: &str, subject: &Subject| {
        let [first, second] = [0, 1].map(|lock| subject.mutex(lock));
        let awaited = subject.awaited(scene);
        assert!(awaited == [second, Awaited::Refused] || awaited == [Awaited::Refused, first], "{scene}: {awaited:?}");
    };
    each_scene(GLIBC, &["inherit", "robust inherit"], check);
    each_scene(&["musl-gcc", "-O2"], &["inherit"], check);
}

#[test]
fn a_wait_that_may_end_is_no_deadlock() {
    let scenes = ["timed", "timed inherit", "semaphore", "semaphore inherit"];
    each_scene(GLIBC, &scenes, |scene, subject| assert!(subject.deadlocks().is_empty(), "{scene}"));
}

#[test]
fn a_crowd_is_asked_in_parts_and_its_deadlock_is_told_once() {
    each_scene(GLIBC, &["crowd"], |_, subject| {
        let (mut lookout, process) = (subject.lookout(), &subject.process);
        assert_eq!([(); 4].map(|()| lookout.glance(process).unwrap().deadlocks.len()), [0, 0, 1, 0]);
        assert!(lookout.last_look(process).unwrap().deadlocks.is_empty());
    });
}
