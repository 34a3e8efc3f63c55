/* An initialiser takes a mutex, and before it is done another thread comes to its flag under that mutex. */
#include <semaphore.h>
#include <threads.h>
#include "case.h"
MUTEX(m);
once_flag prepared = ONCE_FLAG_INIT;
sem_t is_past_mutex, is_at_flag;
PROBED void prepare(void) { LOCK(m); UNLOCK(m); sem_post(&is_past_mutex); sem_wait(&is_at_flag); usleep(150000); }
PROBED void forward(void) { call_once(&prepared, prepare); KEEP_FRAME(); }
PROBED void backward(void) { sem_wait(&is_past_mutex); LOCK(m); sem_post(&is_at_flag); call_once(&prepared, prepare); UNLOCK(m); KEEP_FRAME(); }
int main(void) { sem_init(&is_past_mutex, 0, 0); sem_init(&is_at_flag, 0, 0); CONCURRENTLY(forward, backward); }
