# For scripts that run the programs of tests/programs/suite.

# build_suite FLAG...: builds `first` and `second`.
build_suite() {
    cc -w -c "$@" "$TESTS/programs/suite/bank.c"
    for program in first second; do cc -w -pthread "$@" "$TESTS/programs/suite/$program.c" bank.o -o $program; done
}

cat >bank.rv <<'SPEC'
import locks
event audit() = call audit()
event overdraw() = call overdraw()
property alone { never concurrent(audit(), audit()) }
property solvent { never overdraw() }
SPEC

# found LINE...: the JSON report `err` has just these findings, each as `PROPERTY: COMMAND; COMMAND` in any order.
found() {
    diff <(printf '%s\n' "$@" | sort) <(/usr/bin/python3 -I -S -c '
import json
records = [json.loads(line) for line in open("err") if line.startswith("{")]
findings = [it for it in records if it["type"] == "violation"]
lists = {it["finding"]: it["commands"] for it in records if it["type"] == "shown_by"}
for number, finding in enumerate(findings, 1):
    commands = lists.get(number, [finding["command"]])
    assert commands[0] == finding["command"]
    print(finding["property"] + ":", "; ".join(sorted(commands)))' | sort) >&2
}
