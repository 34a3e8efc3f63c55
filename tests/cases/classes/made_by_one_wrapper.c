// Two locks that only share the function that made them are on either side of a third.
// expect: none
#include "case.h"
MUTEX(middle);
PROBED void *make(void) {
    pthread_mutex_t *made = malloc(sizeof *made);
    pthread_mutex_init(made, NULL);
    return made;
}
PROBED void before(void *first) { NEST(*(pthread_mutex_t *)first, middle); }
PROBED void after(void *last) { NEST(middle, *(pthread_mutex_t *)last); }
int main(void) { void *first = make(), *last = make(); before(first); after(last); }
