"""Types at an interactive shell on a pseudo-terminal: input, Ctrl-Z, fg and Ctrl-C must reach a traced program."""

import os
import pty
import select
import sys

shell, terminal = pty.fork()
if shell == 0:
    os.environ.update(PS1="prompt> ", HISTFILE="", LC_ALL="C")
    os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])
unread = b""


def step(keys: str, *replies: str) -> None:
    global unread
    os.write(terminal, keys.encode())
    for reply in replies:
        while reply.encode() not in unread:
            if not select.select([terminal], [], [], 15)[0]:
                sys.exit(f"after {keys!r}, expected {reply!r} but saw {unread!r}")
            unread += os.read(terminal, 4096)
        unread = unread.partition(reply.encode())[2]


step("", "prompt> ")
step("rvtrace -- ./echoes\n", "on a terminal")
step("one\n", "got one")
step("\x1a", "Stopped", "prompt> ")
step("fg\n", "./echoes")
step("two\n", "got two")
step("\x03", "prompt> ")
step("echo status $?\n", "status 130", "prompt> ")

step("rvtrace -- ./echoes survive\n", "on a terminal")
step("\x03", "interrupted")
step("three\n", "got three")
step("\x04", "1 interrupts", "prompt> ")
step("echo status $?\n", "status 0", "prompt> ")

step("rvtrace -- sh -c 'kill -STOP $$; echo back $((6 * 7))'\n", "Stopped", "prompt> ")
step("fg\n", "back 42", "prompt> ")

step("PS1='inner$((1 + 1))> ' rvtrace -- bash --norc --noediting\n", "inner2> ")
step("suspend\n", "Stopped", "prompt> ")
step("fg\n", "inner2> ")
step("exit\n", "rvtrace: ", "prompt> ")

step("rvtrace -- sh -c 'echo $$ >pid; kill -STOP $$; /bin/echo woke $((6 * 7))'\n", "Stopped", "prompt> ")
step("kill -CONT $(cat pid)\n", "woke 42", "rvtrace: ")
step("wait; exit\n")
os.waitpid(shell, 0)
