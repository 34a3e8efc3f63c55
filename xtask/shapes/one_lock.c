// One thread takes one lock again and again. The width is not used.
#include "shape.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void load(struct size size) {
    for (long done = 0; done < size.operations; done += 2) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
}
