// A bit field may span nine bytes, and its last byte may be the last that can be read.
// rv: event seen(wide: i64, odd: i64) = call look(p) let wide = p.wide let odd = p.odd
// events: seen(-4000000000000000001,-300000)
#include "case.h"
#include <sys/mman.h>
struct __attribute__((packed)) tight { unsigned first : 5; long wide : 63; unsigned gap : 6; int odd : 21; };
PROBED void look(struct tight *p) { printf("%ld %d\n", (long)p->wide, p->gap); }
int main(void) {
    char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    struct tight value = {31, -4000000000000000001, 63, -300000};
    look(memcpy(pages + 4096 - sizeof value, &value, sizeof value));
}
