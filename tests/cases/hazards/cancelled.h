/* A thread reads two bytes, and is cancelled while it waits for more. */
#include "case.h"
static volatile int has_read;
static void *reader(void *unused) {
    char bytes[8];
    while (read(77, bytes, sizeof bytes) > 0) has_read = 1;
    return unused;
}
int main(void) {
    int ends[2];
    pthread_t thread;
    void *result;
    pipe(ends), dup2(ends[0], 77), write(ends[1], "ab", 2);
    pthread_create(&thread, NULL, reader, NULL);
    while (!has_read) usleep(1000);
    usleep(60000);
    pthread_cancel(thread), pthread_join(thread, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
}
