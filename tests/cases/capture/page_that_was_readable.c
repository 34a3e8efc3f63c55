// A page that a probe has read can go away by any means, and is then unreadable to the next.
// rv: event named(name: str) = call take(name)
// events: named(a) named(null) named(a) named(null) named(b) named(null) named(c) named(null)
#include "case.h"
#include <sys/mman.h>
PROBED void take(const char *name) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
static char *page(const char *text) { return strcpy(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), text); }
int main(void) {
    char *first = page("a"), *second = page("b"), *large = strcpy(malloc(1 << 22), "c");
    long result;
    take(first); mprotect(first, 4096, PROT_NONE); take(first);
    mprotect(first, 4096, PROT_READ); take(first); munmap(first, 4096); take(first);
    take(second);
    __asm__ volatile("syscall" : "=a"(result) : "a"(11), "D"(second), "S"(4096) : "rcx", "r11", "memory");
    take(second);
    take(large); free(large); take(large);
}
