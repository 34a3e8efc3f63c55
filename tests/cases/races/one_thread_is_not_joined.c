// The loop that joins the workers stops one short. The program is static.
// build: musl-gcc -O2 -g -static
// rv: import races
// rv: watch total
// expect: data_race
// frames: add main
// bindings: variable=total
#include "case.h"
MUTEX(guard); volatile int total; _Atomic int done;
static void *add(void *unused) { LOCK(guard); total++; UNLOCK(guard); done++; return NULL; }
int main(void) {
    pthread_t threads[40];
    for (int i = 0; i < 40; i++) pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 39; i++) pthread_join(threads[i], NULL);
    while (done < 40) usleep(1000);
    printf("%d\n", total);
}
