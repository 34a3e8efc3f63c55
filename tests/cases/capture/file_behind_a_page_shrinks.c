// Opening a mapped file with O_TRUNC takes its pages away.
// rv: event named(name: str) = call take(name)
// events: named(abc) named(null)
#include "case.h"
#include <fcntl.h>
#include <sys/mman.h>
PROBED void take(const char *name) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(void) {
    char path[32];
    int file = memfd_create("text", 0);
    if (write(file, "abc", 4) != 4) return 1;
    char *text = mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    take(text);
    close(open(path, O_WRONLY | O_TRUNC));
    take(text);
}
