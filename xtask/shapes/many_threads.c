// `width` threads each take locks of their own, and then stay alive together for long enough to be measured.
#include "shape.h"

static pthread_barrier_t everyone;
static long operations_per_thread;

static void *work(void *unused) {
    pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
    for (long left = operations_per_thread; left > 0; left -= 4) nest(&outer, &inner);
    pthread_barrier_wait(&everyone);
    usleep(300000);
    return unused;
}

static void load(struct size size) {
    operations_per_thread = size.operations / size.width;
    CHECK(pthread_barrier_init(&everyone, NULL, size.width) == 0);
    on_threads(size.width, work);
}
