// One child maps another file where the first was, so its locks are others.
// expect: none
#include "shared.h"
pthread_mutex_t *m;
void elsewhere(void) {
    pthread_mutex_t image[2];
    NEST(m[0], m[1]);
    memcpy(image, m, sizeof image);
    munmap(m, 4096);
    m = map_shared("other.map");
    memcpy(m, image, sizeof image);
}
void backward(void) { munmap(m, 4096); m = map_shared("other.map"); NEST(m[1], m[0]); }
int main(void) {
    m = map_shared("locks.map");
    init_shared(m, 2, PTHREAD_MUTEX_ROBUST);
    in_two_processes(elsewhere, backward);
}
