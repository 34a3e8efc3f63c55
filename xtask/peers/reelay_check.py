"""Checks a CSV trace with Reelay, and prints as JSON how long that took and at which events the formula turned false.

Only Reelay's own work is timed: the trace is in memory, in the form that Reelay takes, before the clock starts.
Each event is one step of discrete time, and Reelay answers only when its verdict changes, which is its fastest mode.
"""

import csv
import gc
import importlib
import json
import sys
import time
from collections.abc import Callable

Event = dict[str, str]


def main(formula: str, trace: str) -> None:
    with open(trace, newline="", encoding="utf-8") as rows:
        events: list[Event] = list(csv.DictReader(rows))
    for event in events:
        event.pop("time", None)
    gc.disable()
    # By name, since the package has no type information.
    reelay = importlib.import_module("reelay")

    start = time.perf_counter()
    update: Callable[[Event], dict[str, int]] = reelay.discrete_timed_monitor(pattern=formula).update
    changes = list(filter(None, map(update, events)))
    seconds = time.perf_counter() - start
    violations = [change["time"] + 1 for change in changes if not change["value"]]
    print(json.dumps({"seconds": seconds, "violations": violations}))


if __name__ == "__main__":
    main(*sys.argv[1:])
