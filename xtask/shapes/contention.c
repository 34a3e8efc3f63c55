// `width` threads fight over one lock.
#include "shape.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds, total;

static void *fight(void *unused) {
    for (long left = rounds; left > 0; left--) {
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void load(struct size size) {
    rounds = size.operations / 2 / size.width;
    on_threads(size.width, fight);
    CHECK(total == rounds * size.width);
}
