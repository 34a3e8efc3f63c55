// Threads come and go, two at a time. Each makes and destroys `width` locks, and takes each of them four times:
// once while it holds a lock that lasts, which is a new dependency, and three times alone.
#include "shape.h"

#define THREADS 2
#define OPERATIONS_PER_LOCK 10

static pthread_mutex_t registries[THREADS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static long locks_per_thread;

static void *serve(void *index) {
    for (long left = locks_per_thread; left > 0; left--) {
        pthread_mutex_t *lock = malloc(sizeof *lock);
        CHECK(lock && pthread_mutex_init(lock, NULL) == 0);
        nest(&registries[(long)index], lock);
        for (int i = 0; i < 3; i++) {
            pthread_mutex_lock(lock);
            pthread_mutex_unlock(lock);
        }
        pthread_mutex_destroy(lock);
        free(lock);
    }
    return NULL;
}

static void load(struct size size) {
    locks_per_thread = size.width;
    for (long done = 0; done < size.operations; done += THREADS * size.width * OPERATIONS_PER_LOCK)
        on_threads(THREADS, serve);
}
