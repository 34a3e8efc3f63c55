#!/usr/bin/env bash
# Runs the test suite of lbzip2, from its Debian source package, under $RVTRACE and with a baseline.
# The status is 77 if the sources cannot be fetched.
set -euo pipefail
export LC_ALL=C
rvtrace=$(realpath "$(command -v "${RVTRACE:-rvtrace}")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# quit STATUS MESSAGE [FILE]
quit() {
    [[ ! -f ${3:-} ]] || tail -n 60 "$3"
    echo "lbzip2: $2"
    exit "$1"
} >&2

# The archive that has the program has its sources too. The machine's own apt state is left alone.
fetch() {
    local archive uri suite as_user=()
    archive=$(apt-cache madison lbzip2 | awk -F '|' '/Packages$/ && !seen++ { print $3 }') || return
    [[ $archive ]] || { echo "apt knows no lbzip2; run apt-get update"; return 1; }
    read -r uri suite _ <<<"$archive"
    mkdir -p apt/{lists/partial,cache,parts}
    echo "deb-src $uri ${suite%/*} ${suite##*/}" >apt/sources.list
    if ((EUID == 0)); then
        chmod a+x .
        chown -R nobody apt
        as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups --)
    fi
    local apt=("${as_user[@]}" apt-get --quiet -o "Dir::Etc::SourceList=$work/apt/sources.list"
        -o "Dir::Etc::SourceParts=$work/apt/parts" -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt/cache")
    (cd apt && "${apt[@]}" update && "${apt[@]}" source --download-only lbzip2)
}
fetch >log 2>&1 || quit 77 "ignored, since apt cannot fetch the source package" log

# build FOLDER FLAGS: its copy of gnulib knows glibc by a macro that glibc no longer has.
build() {
    make -C "$1" -j2 CPPFLAGS="-w -D_IO_ftrylockfile" CFLAGS="-g $2" check TESTS= >log 2>&1 || quit 1 "the build failed" log
}

# suite FOLDER STATUS [COMMAND]...: runs the tests, which must have the results that they first had.
suite() {
    local status=0
    "${@:3}" make -C "$1/tests" -j2 check >log 2>&1 || status=$?
    [[ $status == "$2" ]] || { cat log; quit 1 "the status is $status, not $2" report; }
    grep -E '^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR):' log | sort >results
    [[ -f native ]] || cp results native
    diff native results || quit 1 "the tests have other results" log
}

# watched FOLDER STATUS [OPTION]...
watched() {
    suite "$1" "$2" "$rvtrace" --suppressions suppressions --format json --output report "${@:3}" --
}

# counts NAME NUMBER...: the summary has each.
counts() {
    while (($#)); do
        grep -Eq "^\{\"type\":\"summary\".*\"$1\":$2[,}]" report || quit 1 "the summary's \"$1\" is not $2" report
        shift 2
    done
}

# nest FOLDER TEXT OUTER INNER: has a thread nest two locks before the line of process.c that has the text.
nest() {
    local file=$1/src/process.c
    [[ $(grep -c "$2" "$file") == 1 ]] || quit 1 "process.c has changed: no single line has '$2'"
    sed -i "/$2/i xlock(\&$3);\nxlock(\&$4);\nxunlock(\&$4);\nxunlock(\&$3);" "$file"
}

dpkg-source --extract apt/lbzip2_*.dsc first >log 2>&1 || quit 1 "the package cannot be unpacked" log
# Debian's patch of configure.ac needs no new `configure`.
find first -exec touch --reference=first/configure {} +
(cd first && ./configure) >log 2>&1 || quit 1 "it cannot be configured" log
# A thread that finds its input damaged ends on purpose with the locks that it has. The process may end first.
echo 'exit_locked:*' >suppressions

build first -O1
suite first 0
tests=$(grep -c ^PASS native) || quit 1 "no test passed" log
watched first 0
counts violations 0 caveats 0 lock_order '"true"'
echo "lbzip2: $tests tests pass, with and without rvtrace"

# The reader has long passed its start when another thread ends, so these never do deadlock.
nest first 'source: spawned' source_mutex sink_mutex
nest first 'sink: terminating' sink_mutex source_mutex
build first -O1
watched first 0 --save-baseline baseline
counts violations 1 errors 1
echo "lbzip2: the baseline has one planted inversion"

mv first second
sed -i 's/^static void$/\n\n&/' second/src/process.c
make -C second/src clean >log
build second "-O2 -fno-omit-frame-pointer"
watched second 0 --baseline baseline --strict
counts violations 0 known 1
echo "lbzip2: it passes with the baseline, in another folder, with other flags and with its lines moved"

nest second 'worker.*terminating' sink_mutex source_mutex
build second "-O2 -fno-omit-frame-pointer"
watched second 66 --baseline baseline
counts violations 1 errors 1 known 1
grep -q '^{"type":"violation".*"property":"lock_order".*"worker_thread_proc"' report || quit 1 "it is elsewhere" report
echo "lbzip2: it fails for one more inversion, and for that alone"
