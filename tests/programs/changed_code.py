"""Prints each file whose code in a process differs from its own."""

import sys
from pathlib import Path

folder = Path("/proc", sys.argv[1])
with (folder / "mem").open("rb", buffering=0) as memory:
    for line in (folder / "maps").read_text().splitlines():
        addresses, access, offset, _, inode, *path = line.split(maxsplit=5)
        if "x" in access and inode != "0":
            start, end = (int(address, 16) for address in addresses.split("-"))
            original = Path(path[0]).read_bytes()[int(offset, 16):][:end - start]
            memory.seek(start)
            if memory.read(len(original)) != original:
                print(path[0])
