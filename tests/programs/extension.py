"""Calls extension.c from two threads. `PyDLL` keeps the GIL during a call, and `CDLL` gives it up."""

import ctypes
import sys
import threading

loader = {"keeps": ctypes.PyDLL, "yields": ctypes.CDLL}[sys.argv[1]]
has_looked_up = threading.Event()


def notify() -> None:
    has_looked_up.wait()
    ctypes.CDLL("./extension").notify()


thread = threading.Thread(target=notify)
thread.start()
loader("./extension").look_up()
has_looked_up.set()
thread.join()
