// One thread holds five times `width` locks at once. Another then takes the last of them, and the first.
#include <semaphore.h>

#include "shape.h"

static pthread_mutex_t *stripes;
static long count;
static sem_t released;

static void *take(void *index) {
    if (index == 0) {
        for (long i = 0; i < count; i++) pthread_mutex_lock(&stripes[i]);
        for (long i = 0; i < count; i++) pthread_mutex_unlock(&stripes[i]);
        sem_post(&released);
    } else {
        sem_wait(&released);
        nest(&stripes[count - 1], &stripes[0]);
    }
    return NULL;
}

static void load(struct size size) {
    count = 5 * size.width;
    CHECK((stripes = calloc(count, sizeof *stripes)) && sem_init(&released, 0, 0) == 0);
    on_threads(2, take);
}
