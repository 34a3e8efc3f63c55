// attach: 2
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
static void *stay(void *first) { pthread_join(*(pthread_t *)first, NULL); KEEP_DOING(invert); }
int main(void) { static pthread_t first, t; first = pthread_self(); pthread_create(&t, NULL, stay, &first); pthread_exit(NULL); }
