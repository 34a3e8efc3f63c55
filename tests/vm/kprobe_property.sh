# shellcheck shell=bash
# A property over kprobes alone finds a write that is not synced before the next, and passes a program that syncs each.
cat >synced.rv <<'END'
event written() = call kernel:vfs_write(file, _, size) let name: str = file.f_path.dentry.d_name.name
                  if name == "journal" and size > 1
event synced()  = call kernel:__x64_sys_fsync(..)
property each_synced { assert always (written() implies next synced()) }
END
exits 0 rvtrace --strict --format json --spec synced.rv -- journal
says '"each_synced":"true"' '"lost":0'
prints 'committed 3'

exits 66 rvtrace --format json --spec synced.rv -- journal sloppy
says '"type":"violation".*"property":"each_synced"' '"function":"ksys_write"' '"module":"\[kernel\]"'
prints 'committed 3'
