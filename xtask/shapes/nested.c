// One thread takes `width` locks, one inside another.
#include "shape.h"

static void load(struct size size) {
    pthread_mutex_t *locks = calloc(size.width, sizeof *locks);
    CHECK(locks);
    for (long done = 0; done < size.operations; done += 2 * size.width) {
        for (long i = 0; i < size.width; i++) pthread_mutex_lock(&locks[i]);
        for (long i = size.width; i-- > 0;) pthread_mutex_unlock(&locks[i]);
    }
}
