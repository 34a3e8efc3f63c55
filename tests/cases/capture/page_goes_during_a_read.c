// Another thread unmaps the string while probes read it.
// rv: event named() = call take(name: str) if name == "never"
// rv: event loaded() = call take(p) let n: u64 = *p if n == 1
// rv: event ended() = call ended()
// events: ended()
#include "case.h"
#include <sys/mman.h>
static char *volatile shared;
static volatile int stop;
PROBED void take(const char *name) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
PROBED void ended(void) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
static void *churn(void *unused) {
    for (int round = 0; round < 5000; round++) {
        shared = memset(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 'a', 4000);
        for (volatile int spin = 0; spin < 10000; spin++);
        munmap(shared, 4096);
    }
    stop = 1;
    return unused;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    while (!stop) take(shared);
    pthread_join(thread, NULL);
    ended();
}
