// Both threads write between the same two barriers. With no debug information, each function is one place.
// build: cc -O1
// rv: import races
// rv: watch stage
// expect: data_race
// frames: work
#include "case.h"
volatile long stage;
pthread_barrier_t turn;
PROBED void work(void) { pthread_barrier_wait(&turn); stage += 1; pthread_barrier_wait(&turn); KEEP_FRAME(); }
int main(void) { pthread_barrier_init(&turn, NULL, 2); CONCURRENTLY(work, work); }
