// `width` philosophers sit in a ring, and each takes the left fork and then the right. They eat one at a time.
#include <semaphore.h>

#include "shape.h"

static pthread_mutex_t *forks;
static long count;
static sem_t seat;

static void *dine(void *index) {
    sem_wait(&seat);
    nest(&forks[(long)index], &forks[((long)index + 1) % count]);
    sem_post(&seat);
    return NULL;
}

static void load(struct size size) {
    count = size.width;
    CHECK((forks = calloc(count, sizeof *forks)) && sem_init(&seat, 0, 1) == 0);
    on_threads(count, dine);
}
