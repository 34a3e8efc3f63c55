# shellcheck shell=bash
# With every exported function of three libraries probed at entry and exit, real programs print what they print alone.
cat >all.rv <<'END'
event entered() = call libc:"*"(..) | call libstdc++:"*"(..) | call libsqlite3:"*"(..)
event left() = return libc:"*"(..) | return libstdc++:"*"(..) | return libsqlite3:"*"(..)
END

# same MODULE COMMAND...: the command is undisturbed, and over a thousand functions of the module had probes.
same() {
    "${@:2}" >alone
    exits 0 rvtrace --spec all.rv --format json --output report -- "${@:2}"
    cmp alone out
    python3 - "$1" <<'END'
import json, sys
summary = json.loads(open("report").readlines()[-1])
functions = sum(one["functions"] for one in summary["watched"] if one["module"].startswith(sys.argv[1]))
assert summary["lost"] == 0 and summary["events"] > 1000 and functions > 1000, summary
assert summary["unprobed"] == {"its code is the kernel's, in the vDSO": 2}, summary
END
}

same libsqlite3 sqlite3 :memory: "create table t(a); insert into t select value from generate_series(1, 500);
    create index i on t(a); select sum(a), group_concat(hex(a)) from t;"
same libc /usr/bin/python3 -c '
import concurrent.futures, hashlib, subprocess
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(list(pool.map(lambda n: hashlib.md5(b"x" * n).hexdigest(), range(20))))
print(subprocess.check_output(["sort"], input=b"b\na\n"))'
c++ -O2 -pthread "$TESTS/programs/throws.cc" -o throws
same libstdc++ ./throws
