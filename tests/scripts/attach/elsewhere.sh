# shellcheck shell=bash
# The process has namespaces of its own, or its files are no longer on the disk.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
inverts() {
    watch --backend "$1" --spec locks
    order forward
    order backward
    soon grep -q 'error\[lock_order\]' err
    order fork
    soon grep -q "closed.*$answer" err
    leave 66
    says 'in forward' 'in backward'
}

for backend in "${backends[@]}"; do
    cp servant replaced
    serve ./replaced
    cp /bin/true new
    mv new replaced
    inverts "$backend"
    dismiss
done

((EUID == 0)) || ignore "only root can make namespaces, and read a library that has been deleted"
for backend in "${backends[@]}"; do
    mkdir -p libraries hidden
    cp "$(ldd servant | awk '/libc.so/ { print $3 }')" libraries
    serve env LD_LIBRARY_PATH=libraries ./servant
    rm libraries/*
    inverts "$backend"
    dismiss

    serve unshare --mount --pid --fork --mount-proc sh -c 'mount -t tmpfs none hidden && cp servant hidden && exec hidden/servant'
    servant=$(pgrep -P "$started")
    cp /bin/true hidden/servant
    inverts "$backend"
    order fork
    dismiss
done
