"""Feeds `rvtrace check` slowly on a pseudo-terminal: progress must show, make way for reports and leave no mark."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time

CLEAN = b"open,a,1\nclose,1\n"


def screen(output: bytes) -> list[str]:
    """The lines that a terminal is left with, for output that rewrites only its last line."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", output.decode())
    lines = [line.rpartition("\r\x1b[2K")[2] for line in text.split("\r\n")]
    assert not any("\x1b" in line or "\r" in line for line in lines), lines
    return lines


def run(is_piped: bool) -> tuple[bytes, bytes]:
    """Returns what the terminal and the pipe got."""
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 100))
    command = ["rvtrace", "check", "--spec", sys.argv[1], "-"]
    check = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE if is_piped else device,
                             stderr=device, bufsize=0, env=os.environ | {"TERM": "xterm"})
    os.close(device)
    assert check.stdin
    shown, deadline = b"", time.monotonic() + (1 if is_piped else 20)
    while b" events" not in shown and time.monotonic() < deadline:
        check.stdin.write(CLEAN)
        shown += os.read(terminal, 4096) if select.select([terminal], [], [], 0.02)[0] else b""
    piped, _ = check.communicate(b"read,2\n")
    assert check.returncode == 66
    try:
        while more := os.read(terminal, 4096):
            shown += more
    except OSError:  # The other end has closed.
        pass
    return shown, piped


shown, _ = run(is_piped=False)
assert re.search(rb"\d events", shown.partition(b"error")[0]), shown
unshown, report = run(is_piped=True)
assert unshown == b"", unshown
on_screen, in_pipe = (re.sub(r"\d+", "N", text) for text in ("\n".join(screen(shown)), report.decode()))
assert on_screen.split() == in_pipe.split(), (on_screen, in_pipe)
