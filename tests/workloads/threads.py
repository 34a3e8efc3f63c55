"""Hashes the given number of jobs on a pool of threads."""

import hashlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

total = 0
total_lock = threading.Lock()


def work(job: int) -> None:
    global total
    # Hashing this much gives up the interpreter's lock.
    digest = hashlib.sha256(",".join(str(job + n) for n in range(700)).encode()).digest()
    with total_lock:
        total += digest[0]


with ThreadPoolExecutor(4) as pool:
    list(pool.map(work, range(int(sys.argv[1]))))
print(total)
