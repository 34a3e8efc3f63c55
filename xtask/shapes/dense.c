// Two threads take turns, and between them nest every pair of `width` locks in one order, but for one pair.
#include "shape.h"

static pthread_mutex_t *locks;
static long count;
static int baton[2];

static void *nest_pairs(void *index) {
    char token = 0;
    if (index) CHECK(read(baton[0], &token, 1) == 1);
    for (long outer = (long)index; outer < count; outer += 2)
        for (long inner = outer + 1; inner < count; inner++) nest(&locks[outer], &locks[inner]);
    if (index) nest(&locks[count - 1], &locks[0]);
    else CHECK(write(baton[1], &token, 1) == 1);
    return NULL;
}

static void load(struct size size) {
    count = size.width;
    CHECK((locks = calloc(count, sizeof *locks)) && pipe(baton) == 0);
    on_threads(2, nest_pairs);
}
