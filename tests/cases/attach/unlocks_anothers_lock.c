// The mutex was taken before the attachment, but its owner field names another thread.
// attach: 1
// expect: unlock_unowned
// frames: steal
#include "attach/inversion.h"
pthread_mutex_t taken = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
PROBED void steal(void) { UNLOCK(taken); KEEP_FRAME(); }
int main(void) { LOCK(taken); KEEP_DOING(steal); }
