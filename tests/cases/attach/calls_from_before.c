// The thread entered its functions and took its locks before the attachment.
// attach: 1
// rv: import locks
// rv: event stray() = call work(m) if depth(serve) != 3 or cflow(idle) or not holding(m) or not holding(state) or holding(spare)
// rv: event worked() = call work(_) if cflow(serve)
// rv: property in_place { never stray() }
// rv: property quiet { never worked() }
// expect: quiet
#include "case.h"
#define ROOM() __asm__ volatile("mov $0, %%ecx; mov $0, %%ecx" ::: "ecx")
struct { long count; pthread_mutex_t lock; } state;
MUTEX(passed); MUTEX(spare);
PROBED void work(void *lock) { ROOM(); }
PROBED void idle(void) { ROOM(); usleep(5000); ROOM(); }
PROBED void serve(int levels) {
    ROOM();
    if (levels == 1) work(&passed);
    else do serve(levels - 1), idle(); while (levels == 2);
    ROOM();
}
static void *run(void *unused) { LOCK(passed); LOCK(state.lock); serve(3); return NULL; }
int main(void) { pthread_t t; pthread_create(&t, NULL, run, NULL); usleep(50000); READY_UNTIL_INPUT_ENDS(); }
