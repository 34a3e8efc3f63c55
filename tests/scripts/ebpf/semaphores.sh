# shellcheck shell=bash
# The kernel finds a marker's semaphore by its place in the file, which lld maps twice and `.bss` does not have.
cat >app.c <<'END'
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
volatile unsigned short shop_sold_semaphore PLACE;
int main(void) { if (shop_sold_semaphore) DTRACE_PROBE(shop, sold); }
END
echo 'event sold() = call usdt:sold()  property closed { never sold() }' >app.rv

cc '-DPLACE=__attribute__((section(".probes")))' -fuse-ld=lld -B"$(rustc --print target-libdir)/../bin/gcc-ld" app.c -o app
exits 66 rvtrace --backend ebpf --spec app.rv -- ./app

cc -DPLACE= app.c -o app
exits 0 rvtrace --backend ebpf --spec app.rv -- ./app
says 'eBPF cannot raise a semaphore that is in .\.bss.' 'no verdict on .closed.'
