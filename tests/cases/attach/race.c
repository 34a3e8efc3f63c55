// Old threads race. The lock that guards the other event is held or waited for at the attachment.
// attach: 1
// rv: import locks
// rv: event guarded() = call guarded()
// rv: event bare() = call bare()
// rv: property safe { never concurrent(guarded(), guarded()) }
// rv: property racy { never concurrent(bare(), bare()) }
// expect: racy
#include "case.h"
MUTEX(guard);
pthread_cond_t passed = PTHREAD_COND_INITIALIZER;
long whose;
PROBED void guarded(void) { KEEP_FRAME(); }
PROBED void bare(void) { KEEP_FRAME(); }
static void *work(void *own) {
    for (;;) {
        LOCK(guard);
        while (whose != (long)own) pthread_cond_wait(&passed, &guard);
        guarded(), usleep(5000), guarded();
        whose = (whose + 1) % 3;
        pthread_cond_broadcast(&passed);
        UNLOCK(guard);
        bare();
    }
}
int main(void) { pthread_t t; for (long i = 0; i < 3; i++) pthread_create(&t, NULL, work, (void *)i); usleep(20000); READY_UNTIL_INPUT_ENDS(); }
