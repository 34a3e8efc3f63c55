# shellcheck shell=bash
# A property whose automaton would explode is refused by name, before the trace is read.
cat >large.rv <<'SPEC'
event a()
event b()
property far_back { never a(); any{40}; b() }
SPEC
exits 125 rvtrace check --spec large.rv /dev/null
says '.far_back. cannot be checked' 'large\.rv:3' 'help: split it'
