# shellcheck shell=bash
# A lock with calls that would go unseen gets a caveat, and no verdict either way.
echo 'lock latch(l) { acquire = call latch_take(l, ..)  release = call latch_give(l) }' >latch.rv
plain='__attribute__((noipa))'

unwatched() {
    exits 0 rvtrace --spec "$1" --format json -- ./latch
    says "$2" '"violations":0' '"lock_order":"unknown"'
}

build programs/latch.c "-DTAKE=$plain" "-DGIVE=$plain"
exits 0 rvtrace --strict --spec latch.rv -- ./latch
says 'no violations; saw 2 lock acquisitions'

sed s/latch_give/latch_giv/ latch.rv >typo.rv
unwatched typo.rv 'other half of its block'
says 'did you mean .latch_give.'
never_says '.latch_take. at [^ ]* matched no function'

build programs/latch.c "-DTAKE=$plain" -DGIVE=
unwatched latch.rv 'cannot probe .latch_give.*inlined'

build programs/latch.c -O3 '-DTAKE=static __attribute__((noinline))' "-DGIVE=$plain"
unwatched latch.rv 'cannot probe .latch_take.*a copy of it'
