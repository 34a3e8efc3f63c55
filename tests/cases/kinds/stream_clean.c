// `printf` keeps no lock, a try-lock waits for none, and a stream that is opened in the place of another is new.
// expect: none
// warnings: none
#include "case.h"
MUTEX(m);
void forward(void) {
    printf("%d\n", 1);
    LOCK(m); UNLOCK(m);
    flockfile(stderr); LOCK(m); UNLOCK(m); funlockfile(stderr);
}
void backward(void) { LOCK(m); printf("%d\n", 2); if (ftrylockfile(stderr) == 0) funlockfile(stderr); UNLOCK(m); }
FILE *file;
void hold_file(void) { flockfile(file); LOCK(m); UNLOCK(m); funlockfile(file); }
void reopen(void) { FILE *old = file; fclose(file); file = fopen("/dev/null", "w"); if (file != old) abort(); }
void write_file(void) { LOCK(m); fprintf(file, "%d", 3); UNLOCK(m); }
void first(void) { forward(); file = fopen("/dev/null", "w"); hold_file(); reopen(); }
void second(void) { while (!file) usleep(1000); backward(); write_file(); }
int main(void) { CONCURRENTLY(first, second); }
