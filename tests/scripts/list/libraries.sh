# shellcheck shell=bash disable=SC2016 # The loader expands $ORIGIN.
# The libraries that are listed are those which a run maps.
mkdir bin own other
echo 'int inner(void) { return 0; }' >inner.c
echo 'int inner(void); int outer(void) { return inner(); }' >outer.c
cat >app.c <<'CODE'
#include <stdio.h>
int outer(void);
int starter;
int main(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(maps)) != EOF;) putchar(byte);
    return outer();
}
CODE

# agrees PROGRAM [VARIABLE=VALUE]...
agrees() {
    env "${@:2}" "$1" | awk '$2 ~ /x/ && $6 ~ /^\// { print $6 }' | sort -u >mapped
    env "${@:2}" rvtrace list --format json "$1" '*er' | grep -oP '"module":"\K[^"]+' | sort -u >listed
    diff <(grep -v ld-linux mapped) <(grep -v ld-linux listed)
}
unset LD_LIBRARY_PATH
for cc in cc musl-gcc; do
    $cc -shared -fPIC inner.c -Wl,-soname,libinner.so.1 -o own/libinner.so.1.2
    ln -sf libinner.so.1.2 own/libinner.so.1
    $cc -shared -fPIC outer.c own/libinner.so.1 -Wl,-soname,libouter.so -o own/libouter.so
    cp -L own/libouter.so own/libinner.so.1 other
    link() { $cc app.c own/libouter.so -Wl,-rpath-link,own,-rpath,'$ORIGIN/../own',"$1" -o "$2"; }
    link --disable-new-dtags bin/rpath
    link --enable-new-dtags bin/runpath
    ln -sf bin/rpath linked
    agrees bin/rpath
    agrees ./linked
    agrees bin/rpath LD_LIBRARY_PATH=other
    agrees bin/runpath LD_LIBRARY_PATH=other
    if [[ $cc == cc ]]; then
        agrees bin/runpath LD_PRELOAD=other/libinner.so.1
        # glibc does not hand a RUNPATH down.
        exits 0 rvtrace list bin/runpath outer
        says '`libinner.so.1`, which `libouter.so` needs, was not found'
    else
        agrees bin/runpath
    fi
done

exits 0 rvtrace list own/libouter.so outer
prints '^function  libouter:outer$'
exits 0 rvtrace list libm.so.6 libm:frexp
prints '^function  libm:frexp\b'
exits 0 rvtrace list bash execute_command
prints '^function  bash:execute_command\b'
