# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Arguments and their fields have the types that BTF gives them, in the kernel and in its modules.
cat >fields.rv <<'END'
event written(inode: u64, name: str, position: i64, size: u64) = call kernel:vfs_write(file, _, size)
    let inode = file.f_inode.i_ino let name = file.f_path.dentry.d_name.name let position = file.f_pos
END
exits 0 rvtrace --format json --events --spec fields.rv -- journal
says "\"inode\":$(stat -c %i journal),\"name\":\"journal\",\"position\":11,\"size\":12"

echo 'event written(n) = call kernel:vfs_write(file, ..) let n = file.f_indoe' >misspelt.rv
exits 0 rvtrace --spec misspelt.rv -- journal
says '`struct file` has no field `f_indoe`' '`f_inode`'

[[ -e /dev/loop0 ]] || insmod /modules/loop.ko
truncate -s 1M disk
echo 'event released(name: str) = call kernel:lo_release(disk, ..) let name = disk.disk_name' >loop.rv
exits 0 rvtrace --format json --events --spec loop.rv -- losetup /dev/loop3 disk
says '"event":"released".*"name":"loop3"'
losetup -d /dev/loop3
