# shellcheck shell=bash
# One property has a kernel function's events and a program's, in the order in which they happened.
cat >durable.rv <<'END'
event synced()               = return kernel:__x64_sys_fsync(..) -> status if status == 0
event committed(record: i32) = call commit(record)
property synced_first {
    state dirty { synced() -> clean  committed(record) -> error "record {record} is not synced" }
    state clean { committed(_) -> dirty }
}
END
exits 0 rvtrace --strict --backend ebpf --format json --events --spec durable.rv -- journal
[[ $(grep -Eo '"event":"(synced|committed)"' err | cut -d'"' -f4 | xargs) == 'synced committed synced committed synced committed' ]]

exits 66 rvtrace --backend ebpf --spec durable.rv -- journal sloppy
says 'record 2 is not synced'
never_says 'record [13] is not synced'
