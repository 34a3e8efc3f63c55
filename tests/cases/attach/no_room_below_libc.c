// As with some hundreds of threads, all addresses within a jump's reach below the C library are taken.
// attach: 2
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
#include <sys/mman.h>
int main(void) {
    for (int i = 0; i < 1024; i++) mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3072; i++) mmap(NULL, (1 << 20) + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    KEEP_DOING(invert);
}
