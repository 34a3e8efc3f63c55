# shellcheck shell=bash
# A kernel function's return has its signed result, and its arguments as they were on entry.
cat >results.rv <<'END'
event wrote(size: u64, result: i64) = return kernel:vfs_write(_, _, size, ..) -> result if size < 14
event refused()                     = return kernel:vfs_write(..) -> result if result < 0
event inside(size: u64)             = call kernel:generic_file_write_iter(_, from) if cflow(kernel:vfs_write) let size = from.count
END
exits 0 rvtrace --format json --events --spec results.rv -- journal
says '"size":11,"result":11' '"size":13,"result":13' '"size":1,"result":-9' '"event":"inside".*"size":12'
[[ $(count '"event":"refused"') == 1 ]]
