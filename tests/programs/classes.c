// Takes locks of many shapes under `outer`, each of its own class.
#include "case.h"
#include <threads.h>
MUTEX(outer);
struct { long count; pthread_mutex_t mutex; } banks[3];
struct account { long balance; pthread_mutex_t mutex; pthread_rwlock_t history; };
typedef struct { int id; pthread_mutex_t guard; pthread_cond_t ready; } Queue;
struct table { long size; struct bucket { void *first; pthread_mutex_t lock; } buckets[8]; };
struct node { struct node *next; long key; pthread_mutex_t mutex; };
typedef struct { int magic; pthread_mutex_t raw; } my_mutex_t;
struct cache { long hits; my_mutex_t mutex; };
struct tailed { pthread_mutex_t first, second; };
struct indirect { long id; pthread_mutex_t *mutex; };
struct nested { long id; struct { long depth; pthread_mutex_t mutex; } inner; };
struct modern { long id; mtx_t mutex; };
struct owner { long id; struct pet { long age; pthread_mutex_t mutex; } *pet; };
pthread_mutex_t *pointed;

PROBED void *make(size_t size) { return calloc(1, size); }
PROBED void my_lock(my_mutex_t *m) { if (pthread_mutex_lock(&m->raw)) abort(); }
PROBED void take_second(struct tailed *t) { pthread_mutex_lock(&t->second); }
#define TOUCH(m) do { LOCK(m); UNLOCK(m); } while (0)

PROBED void by_argument(struct account *a) {
    TOUCH(a->mutex);
    pthread_rwlock_rdlock(&a->history);
    pthread_rwlock_unlock(&a->history);
}
PROBED void by_wait(Queue *q) {
    struct timespec past = {0};
    pthread_mutex_trylock(&q->guard);
    pthread_cond_timedwait(&q->ready, &q->guard, &past);
    UNLOCK(q->guard);
}
PROBED void by_index(struct table *t, int count) { for (int i = 0; i < count; i++) TOUCH(t->buckets[i].lock); }
PROBED void by_list(struct node *n) { for (; n; n = n->next) TOUCH(n->mutex); }
PROBED void by_wrapper(struct cache *c) { my_lock(&c->mutex); UNLOCK(c->mutex.raw); }
PROBED void by_tail_call(struct tailed *t) { take_second(t); UNLOCK(t->second); }
PROBED void by_pointer(struct indirect *i) { TOUCH(*i->mutex); }
PROBED void by_unnamed(struct nested *n) { TOUCH(n->inner.mutex); }
PROBED void by_c11(struct modern *m) { mtx_lock(&m->mutex); mtx_unlock(&m->mutex); }
PROBED void by_chain(struct owner *o) { TOUCH(o->pet->mutex); }

int main(void) {
    struct indirect indirect = {0, make(sizeof(pthread_mutex_t))};
    struct owner owner = {0, make(sizeof(struct pet))};
    pointed = make(sizeof *pointed);
    LOCK(outer);
    for (int i = 0; i < 3; i++) TOUCH(banks[i].mutex);
    by_argument(make(sizeof(struct account)));
    by_wait(make(sizeof(Queue)));
    by_index(make(sizeof(struct table)), 8);
    by_list(make(sizeof(struct node)));
    by_wrapper(make(sizeof(struct cache)));
    by_tail_call(make(sizeof(struct tailed)));
    by_pointer(&indirect);
    by_unnamed(make(sizeof(struct nested)));
    by_c11(make(sizeof(struct modern)));
    by_chain(&owner);
    TOUCH(*pointed);
    UNLOCK(outer);
}
