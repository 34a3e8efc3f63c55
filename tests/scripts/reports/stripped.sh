# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# With debug files, the report of a stripped program is that of the same run with its debug information in place.
# A recording lets both be of one run.
id_of() { readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'; }

# split MODULE COMMAND...: leaves `expected`, `stripped.json`, MODULE.full and MODULE.debug, and deletes MODULE.
split() {
    rvtrace "${specs[@]}" --record run.rec -- "${@:2}" 2>live || true
    rvtrace check "${specs[@]}" run.rec >expected || true
    rvtrace check "${specs[@]}" --format json run.rec >expected.json || true
    grep -q '^ *--> .*misuses.cc*:[0-9]* in ' expected
    cp "$1" "$1.full"
    objcopy --only-keep-debug "$1" "$1.debug"
    strip "${stripping[@]}" "$1"
    rvtrace check "${specs[@]}" --format json run.rec >stripped.json || true
    grep -q "\"build_id\":\"$(id_of "$1")\"" stripped.json
    ! grep -q '"file":"[^"]*misuses' stripped.json || false
    mv "$1" stripped
}
named() {
    rvtrace report "$@" stripped.json >out || [[ $? == 66 ]]
    diff expected out
    rvtrace report "$@" --format json stripped.json >out || [[ $? == 66 ]]
    diff <(grep -o '"fingerprint":"[^"]*"' expected.json) <(grep -o '"fingerprint":"[^"]*"' out)
}
specs=(--spec locks) stripping=(--strip-all)

build programs/misuses.c -no-pie
split misuses ./misuses
named --debug misuses.debug
mv misuses.debug other.debug

# Only code tells whose field a lock on the heap is.
build programs/misuses.c
split misuses ./misuses heap
grep -q '`account.mutex` at 0x' expected
named --debug misuses.full
named --debug misuses.debug --debug stripped
exits 66 rvtrace check --spec locks --debug misuses.full run.rec
diff expected out

id=$(id_of stripped)
mkdir -p flat/deep "tree/.build-id/${id:0:2}"
cp other.debug flat/misuses.debug
cp misuses.full flat/deep/anything
cp misuses.full "tree/.build-id/${id:0:2}/${id:2}.debug"
named --debug flat
named --debug tree

# Another build is never used.
exits 66 rvtrace report --debug other.debug stripped.json
prints "build id of misuses, $id; \`other.debug\` has $(id_of other.debug), and is not used" 'the mutex at misuses\+0x'
never_prints 'misuses\.c|ledger'
exits 125 rvtrace report --debug expected stripped.json
says '`expected` is of no use to --debug, since it is not an ELF file'

# A run of the stripped program says how to get names, and gets them.
exits 66 rvtrace -- ./stripped
says "stripped has the build id $id; \`rvtrace report --debug FILE\`"
exits 66 rvtrace --format json --output run.json -- ./stripped heap
exits 66 rvtrace report --debug misuses.debug run.json
diff <(grep -e '-->' -e 'called from' live | sort) <(grep -e '-->' -e 'called from' out | sort)

# A library, which keeps the symbols that it exports, with a spec's own events.
cat >calls.rv <<'END'
import locks
event destroyed(l: ptr) = call pthread_mutex_destroy(l)
event held(l: ptr) = lock:held(l)
property kept { never destroyed(_) }
property brief { assert always not held(_) }
END
specs=(--spec calls.rv)
cc -O2 -g -w -pthread -shared -fPIC -Dmain=run "$TESTS/programs/misuses.c" -o libmisuses.so
echo 'int run(int, char **); int main(int count, char **words) { return run(count, words) + 1; }' >host.c
cc -g host.c -o host -L. -lmisuses -Wl,-rpath,"$PWD"
split libmisuses.so ./host
named --debug libmisuses.so.debug

# C++, with and without its symbols.
specs=(--spec locks)
c++ -O2 -g "$TESTS/programs/misuses.cc" -o whole
for option in --strip-all --strip-debug; do
    stripping=("$option")
    cp whole guards
    split guards ./guards
    grep -q '`bank::left.mutex`' expected
    named --debug guards.debug
done
