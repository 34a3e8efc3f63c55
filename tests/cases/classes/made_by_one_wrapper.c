// Two locks that only share the function that made them are on either side of a third.
// expect: none
#include "case.h"
MUTEX(middle);
PROBED void *make(int is_recursive) {
    pthread_mutex_t *made = malloc(sizeof *made);
    pthread_mutexattr_t kind;
    if (is_recursive) {
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
        pthread_mutex_init(made, &kind);
        pthread_mutexattr_destroy(&kind);
    } else {
        pthread_mutex_init(made, NULL);
    }
    return made;
}
PROBED void before(void *first) { NEST(*(pthread_mutex_t *)first, middle); }
PROBED void after(void *last) { NEST(middle, *(pthread_mutex_t *)last); }
int main(void) { void *first = make(0), *last = make(0); before(first); after(last); }
