#include <pthread.h>
#include <stdio.h>
#include <threads.h>

struct account { long balance; pthread_mutex_t mutex; };
typedef struct {
    int flag : 1;
    struct account accounts[3];
    union { char padding[64]; pthread_rwlock_t table; };
} bank;

pthread_mutex_t ledger, forks[5], grid[2][3];
struct account left;
static volatile bank banks[2];
mtx_t opaque;
int spins[4];

__attribute__((noipa)) void *touch(volatile void *part) { return (void *)part; }

static inline __attribute__((always_inline)) void inner(void) {
    touch(banks);
}

__attribute__((noipa)) void outer(void) {
    inner();
    __asm__ volatile("nop");
}

int main(void) {
    static struct account local;
    touch(&local);
    outer();
    return puts("done") < 0;
}
