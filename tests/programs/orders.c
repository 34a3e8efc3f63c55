// Each argument, such as `gab`, takes locks in its order and then releases them. A capital takes one for reading.
#include "case.h"
#include <ctype.h>
RWLOCK(a); RWLOCK(b); RWLOCK(c); RWLOCK(g);

PROBED void nest(const char *order) {
    pthread_rwlock_t *lock = (pthread_rwlock_t *[]){&a, &b, &c, [6] = &g}[tolower(*order) - 'a'];
    if (isupper(*order)) pthread_rwlock_rdlock(lock); else pthread_rwlock_wrlock(lock);
    if (order[1]) nest(order + 1);
    pthread_rwlock_unlock(lock);
}

int main(int count, char **orders) {
    for (int i = 1; i < count; i++) nest(orders[i]);
}
