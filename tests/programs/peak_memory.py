"""Runs a command, and writes the peak of its private resident memory to a file, in KiB.

The kernel keeps a high-water mark only of all resident memory. The pages of files and of shared memory only grow, so
that mark less the most of those shows a spike that falls between two samples.
"""

import subprocess
import sys
import time
from pathlib import Path


def sample(pid: int) -> dict[str, int]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {line.split(":")[0]: int(line.split()[1]) for line in lines if line.startswith(("Rss", "VmHWM"))}


def main() -> int:
    process = subprocess.Popen(sys.argv[2:])
    private = shared = mark = 0
    while process.poll() is None:
        if sizes := sample(process.pid):
            private, mark = max(private, sizes["RssAnon"]), max(mark, sizes["VmHWM"])
            shared = max(shared, sizes["RssFile"] + sizes["RssShmem"])
        time.sleep(0.002)
    Path(sys.argv[1]).write_text(f"{max(private, mark - shared)}\n")
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
