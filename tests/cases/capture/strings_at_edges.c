// Strings that are empty, unreadable, not UTF-8 or that end with their page.
// rv: event named(name: str) = call take(name)
// rv: event unreadable() = call take(name: str) if name == null
// events: named() named(null) unreadable() named(a�b) named(12345678) named(end)
#include "case.h"
#include <sys/mman.h>
PROBED void take(const char *name) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(void) {
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    take(""); take(pages + 4096); take("a\xff" "b"); take("12345678"); take(memcpy(pages + 4093, "end", 3));
}
