// The owner's id is of no thread in the process, but one mutex is inherited by a fork and the other is shared.
// expect: none
#include <sys/mman.h>
#include "case.h"
MUTEX(inherited);
void *follow(void *unused) { LOCK(inherited); UNLOCK(inherited); return NULL; }
int main(void) {
    pthread_mutex_t *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_t t;
    pthread_mutexattr_init(&attributes), pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(shared, &attributes);
    LOCK(inherited);
    if (fork() == 0) {
        pthread_create(&t, NULL, follow, NULL), usleep(200000);
        LOCK(*shared); UNLOCK(*shared); UNLOCK(inherited);
        pthread_join(t, NULL), _exit(0);
    }
    UNLOCK(inherited);
    LOCK(*shared); usleep(1200000); UNLOCK(*shared);
    wait(NULL);
}
