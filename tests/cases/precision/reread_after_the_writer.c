// Writers go first, but the only one is done before the readers begin.
// expect: none
// latent: ordered
#include "case.h"
pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
void reader(void) { pthread_rwlock_rdlock(&table); pthread_rwlock_rdlock(&table); pthread_rwlock_unlock(&table); pthread_rwlock_unlock(&table); }
int main(void) { pthread_rwlock_wrlock(&table); pthread_rwlock_unlock(&table); CONCURRENTLY(reader, reader); }
