"""Checks an export against the rules of the Trace Event Format, and prints a line for each event."""

import json
import sys
from typing import Any

events = json.load(open(sys.argv[1]))["traceEvents"]
threads = {it["tid"]: it["args"]["name"] for it in events if it["name"] == "thread_name"}
begun: dict[str, Any] = {}
stacks: dict[int, list[int]] = {}
for event in sorted(events, key=lambda it: (it["ts"], -it.get("dur", 0))):
    phase, start = event["ph"], round(event["ts"] * 1000)
    assert phase in "MiXbe" and start >= 0 and event["name"], event
    assert isinstance(event["pid"], int) and isinstance(event["tid"], int), event
    assert phase != "i" or event["s"] in ("t", "p", "g"), event
    length = round(event.get("dur", 0) * 1000)
    if phase == "X":
        stack = stacks[event["tid"]] = [end for end in stacks.get(event["tid"], []) if end > start]
        assert length >= 0 and all(start + length <= end for end in stack), f"not nested: {event}"
        stack.append(start + length)
    elif phase == "b":
        assert begun.setdefault(event["id2"]["local"], event) is event
        continue
    elif phase == "e":
        last, event = event, begun.pop(event["id2"]["local"])
        assert all(last[field] == event[field] for field in ("cat", "name", "pid"))
        length = start - round(event["ts"] * 1000)
    thread = threads.get(event["tid"], "?")
    print(phase, event["cat"], thread, f"{length // 1000000}ms", event["name"], json.dumps(event["args"]))
assert not begun
