# shellcheck shell=bash
# A double close is refused, so another thread keeps its descriptor, and the recording replays to the same report.
# shellcheck source=tests/scripts/reactions/closes.bash
source "$TESTS/scripts/reactions/closes.bash"

exits 0 ./closes stale
prints 'the log took -1 bytes'
for way in 'inline libc' 'ptrace libc' 'auto syscall'; do
    read -r backend prefix <<<"$way"
    descriptors 'enforce return -1, errno = EIO' "$prefix"
    echo 'event seen(fd: i32) = call '"$prefix"':close(fd)
          property others { for each thread, fd  never opened(fd); seen(fd); closed(fd); (seen(fd) | closed(fd)) }' >>spec.rv
    exits 0 rvtrace --backend "$backend" --spec spec.rv --format json --record run.rec -- ./closes stale
    [[ $(grep -c 'close gave -1: Input/output error' out) == 2 ]]
    prints 'the log took 6 bytes'
    says '"prevented":true,"property":"closed_once",.*"severity":"warning"' '"function":"close_again"'
    says '"verdicts":\{"closed_once":"true","others":"true"\}'
    mv err live
    exits 0 rvtrace check --spec spec.rv --format json run.rec
    diff live out
done

descriptors 'enforce return'
exits 0 rvtrace --spec spec.rv -- ./closes stale
[[ $(grep -c 'close gave 0: Success' out) == 2 ]]

cat >spec.rv <<'END'
event allocated(p: ptr) = return libc:malloc() -> p
event freed(p: ptr) = call libc:free(p) if p != 0
property freed_once {
    assert always forall p . freed(p) implies not previous (not allocated(p) since freed(p))
    enforce return
}
END
exits 66 rvtrace --strict --spec spec.rv -- ./closes twice
prints survived
says 'the call was prevented, by .enforce return.' '1 warning'

exits 125 rvtrace --backend ebpf --spec spec.rv -- ./closes twice
says 'the .enforce. of .freed_once. needs a thread to wait'
echo 'event done(fd) = return close(fd)  property late { for each fd  never done(fd); done(fd)  enforce return -1 }' >spec.rv
exits 125 rvtrace lint spec.rv
says 'no .call. of a function or system call can violate it'
