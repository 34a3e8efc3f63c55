// Threads come and go all the time, also while rvtrace does.
// attach: 2
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
static void *nothing(void *unused) { return NULL; }
static void *churn(void *unused) { for (pthread_t t;; usleep(200)) if (pthread_create(&t, NULL, nothing, NULL) || pthread_join(t, NULL)) abort(); }
int main(void) { pthread_t t; pthread_create(&t, NULL, churn, NULL); KEEP_DOING(invert); }
