// One thread holds a table's lock and takes one of `width` row locks, so that each row is a dependency of its own.
#include "shape.h"

// A prime, so that the rows come up evenly but not in the order of their addresses.
#define STRIDE 7919

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static void load(struct size size) {
    pthread_mutex_t *rows = calloc(size.width, sizeof *rows);
    CHECK(rows);
    for (long done = 0, row = 0; done < size.operations; done += 4, row = (row + STRIDE) % size.width)
        nest(&table, &rows[row]);
}
