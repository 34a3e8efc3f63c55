# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Debian's Python skips each of its markers until the marker's semaphore is raised.
cat >python.rv <<'END'
event imported(name: str, found: i32) = call usdt:python:import__find__load__done(name, found) if name == "pickle"
event collecting(generation: i32) = call usdt:"gc__s*"(generation) if generation == 2
property allowed { never imported(_, _) }
END
printf 'import gc, pickle\ngc.collect()\nprint("done")\n' >script.py
for backend in inline ptrace; do
    exits 66 rvtrace --backend $backend --events --spec python.rv -- /usr/bin/python3 script.py
    prints '^done$'
    says 'imported\(name = pickle, found = 1\)' 'collecting\(.*2\)' 'error\[allowed\]'
done

exits 0 rvtrace list /usr/bin/python3 'usdt:python:function*'
prints '^marker +usdt:python:function__entry +\(u64, u64, i32\) +python3'
exits 0 rvtrace list /usr/bin/python3 usdt:gc__start --format json
prints '"type":"marker"' '"signature":"\(i32\)"'
exits 125 rvtrace list /usr/bin/python3 usdt:gc__strat
says 'matches no marker' 'did you mean `gc__start`'
exits 0 rvtrace explain --spec python.rv -- /usr/bin/python3
prints 'call usdt:python:import__find__load__done' 'gc__start .* marker +inline jump'

# The notes keep their addresses when a tool moves the sections.
printf '#include <sys/sdt.h>\nint main(int n) { DTRACE_PROBE1(shop, sold, n); }\n' >app.c
cc -w app.c -o app
objcopy --dump-section .note.stapsdt=note app
/usr/bin/python3 - <<'END'
import struct
note = bytearray(open("note", "rb").read())
struct.pack_into("<QQ", note, 20, *(address + 0x5000 for address in struct.unpack_from("<QQ", note, 20)))
open("note", "wb").write(note)
END
objcopy --update-section .note.stapsdt=note app
echo 'event sold(n: i32) = call usdt:sold(n)' >app.rv
exits 0 rvtrace --events --spec app.rv -- ./app one two
says 'sold\(.*3\)'
