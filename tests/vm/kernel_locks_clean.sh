# shellcheck shell=bash
# The kernel's own locking is in order while it runs processes, pipes and a file system.
[[ -e /dev/loop0 ]] || insmod /modules/loop.ko
[[ -e /proc/planted ]] || insmod /modules/planted.ko
truncate -s 16M disk
mke2fs -F disk >out
mkdir mounted

attach_to_system --spec kernel_locks
mount -t ext4 -o loop disk mounted
workers=()
for worker in 1 2 3; do
    (
        for round in 1 2 3; do
            mkdir -p "mounted/$worker/$round"
            seq 2000 | sort | tee "mounted/$worker/file" | gzip >"mounted/$worker/$round/packed"
            mv "mounted/$worker/file" "mounted/file$round"
            cat /proc/self/maps /proc/mounts >/dev/null
            echo every >/proc/planted
        done
        sync
        rm -r "mounted/$worker"
    ) &
    workers+=($!)
done
for worker in "${workers[@]}"; do wait "$worker"; done
umount mounted
detach 0
says '"lost":0' '"acquisitions":[1-9][0-9]{2}'
never_says '"severity":"(error|warning)"'
