"""Usage: memcached_rounds.py BACKEND ROUNDS, with rvtrace on the path.

Attaches to a loaded memcached and leaves it, again and again. It must answer each request rightly, and must not grow.
About half of the rounds end in SIGKILL, unless the back end is ptrace, whose breakpoints cannot outlive their tracer.
With eBPF, none of the programs, maps and links that rvtrace is seen to have may outlive it.
"""

import contextlib
import ctypes
import errno
import getpass
import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BACKEND, ROUNDS = sys.argv[1], int(sys.argv[2])
SPECS = ["locks", "heap", "files"]
CLIENTS = 2
# In kB. Which pages of its own a process has touched varies a little.
SLACK = 512
is_over = threading.Event()
# The command of bpf(2) that opens each kind of object by its id.
OPENERS = {"prog": 13, "map": 14, "link": 30}
SYS_BPF = 321
bpf_objects: set[tuple[str, str]] = set()


def client(path: Path, number: int) -> int:
    """Returns how many requests were answered."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(30)
        connection.connect(str(path))
        replies, count = connection.makefile("rb"), 0
        while not is_over.is_set():
            items = [(b"%d:%d" % (number, key), b"%012d" % (count + key)) for key in range(50)]
            connection.sendall(b"".join(b"set %s 0 0 12\r\n%s\r\nget %s\r\n" % (key, it, key) for key, it in items))
            expected = b"".join(b"STORED\r\nVALUE %s 0 12\r\n%s\r\nEND\r\n" % item for item in items)
            assert replies.read(len(expected)) == expected, "a request failed"
            count += 2 * len(items)
        return count


def status(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))


def start(pid: int, spec: str, duration: str) -> subprocess.Popen[bytes]:
    options = ["--backend", BACKEND, "--spec", spec, "--format", "json", "--pid", str(pid), "--duration", duration]
    return subprocess.Popen(["rvtrace", *options], stderr=subprocess.PIPE)


def note_bpf_objects(watcher: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{watcher.pid}/fdinfo").iterdir() if BACKEND == "ebpf" else []:
            bpf_objects.update(re.findall(r"^(prog|map|link)_id:\s*(\d+)", descriptor.read_text(), re.MULTILINE))


def exists(kind: str, number: str) -> bool:
    attributes, libc = (ctypes.c_uint32 * 3)(int(number)), ctypes.CDLL(None, use_errno=True)
    descriptor = libc.syscall(SYS_BPF, OPENERS[kind], attributes, ctypes.sizeof(attributes))
    if descriptor < 0:
        assert ctypes.get_errno() == errno.ENOENT, os.strerror(ctypes.get_errno())
        return False
    os.close(descriptor)
    return True


def await_bpf_objects() -> str:
    """The kernel frees them a moment after their last descriptor is closed."""
    assert bpf_objects, "rvtrace was never seen to have a BPF object"
    deadline = time.monotonic() + 20
    while left := [it for it in bpf_objects if exists(*it)]:
        assert time.monotonic() < deadline, f"these BPF objects were left behind: {left}"
        time.sleep(0.2)
    return f"; none of {len(bpf_objects)} BPF objects is left"


def attach_and_leave(pid: int, spec: str) -> float:
    """Returns how long it took."""
    began, watcher = time.monotonic(), start(pid, spec, "100ms")
    while BACKEND == "ebpf" and watcher.poll() is None and time.monotonic() < began + 5:
        note_bpf_objects(watcher)
        time.sleep(0.03)
    report = watcher.communicate()[1].decode()
    assert watcher.returncode == 0, report
    summary = json.loads(report.splitlines()[-1])
    assert summary["watched"] and (spec != "locks" or summary["events"] > 0), report
    return time.monotonic() - began


def attach_and_kill(pid: int, spec: str, usual_time: float) -> bool:
    """Says whether the kill came in time. Half of them are aimed at the few milliseconds in which ptrace is used."""
    watcher = start(pid, spec, "100ms")
    if BACKEND == "ebpf" or random.random() < 0.5:
        time.sleep(random.uniform(0, usual_time))
    else:
        for is_traced in random.choice([[True], [True, False, True]]):
            while watcher.poll() is None and (status(pid, "TracerPid") != 0) != is_traced:
                pass
        time.sleep(random.uniform(0, 0.004))
    note_bpf_objects(watcher)
    watcher.kill()
    report = watcher.communicate()[1].decode()
    assert watcher.returncode in (0, -signal.SIGKILL), report
    return watcher.returncode != 0


def size(pid: int) -> list[int]:
    """Just after the same kind of attachment each time: kB mapped, kB in use, and descriptors."""
    attach_and_leave(pid, "locks")
    in_use = status(pid, "RssAnon") + status(pid, "RssShmem")
    return [status(pid, "VmSize"), in_use, len(list(Path(f"/proc/{pid}/fd").iterdir()))]


def exercise(server: subprocess.Popen[bytes]) -> str:
    usual_times = {spec: attach_and_leave(server.pid, spec) for spec in SPECS}
    before, kills = size(server.pid), 0
    for _ in range(ROUNDS):
        spec = random.choice(SPECS)
        if BACKEND != "ptrace" and random.random() < 0.5:
            kills += attach_and_kill(server.pid, spec, usual_times[spec])
        else:
            attach_and_leave(server.pid, spec)
        assert server.poll() is None, f"memcached ended with {server.returncode}"
    after = size(server.pid)
    outcome = f"{ROUNDS} rounds, {kills} killed; kB mapped, kB in use and descriptors went from {before} to {after}"
    assert after[0] <= before[0] + SLACK and after[1] <= before[1] + SLACK and after[2] == before[2], outcome
    return outcome + (await_bpf_objects() if BACKEND == "ebpf" else "")


with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CLIENTS) as pool:
    path = Path(folder, "socket")
    server = subprocess.Popen(["memcached", f"--unix-socket={path}", "--threads=4", f"--user={getpass.getuser()}"])
    try:
        while not path.exists() and server.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        clients = [pool.submit(client, path, number) for number in range(CLIENTS)]
        outcome = exercise(server)
        is_over.set()
        print(f"{BACKEND}: {outcome}; {sum(it.result() for it in clients)} requests, none failed")
    finally:
        is_over.set()
        server.kill()
        server.wait()
