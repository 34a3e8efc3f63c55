// A correct server that calls its probed functions flat out, until a file `stop` appears in its folder. It then
// misuses something once in itself, in a fork and in a new program, and says of each whether its code has a trap.
// While there is a file `closed`, it only knocks.
// It has its id in the file `pid`, and adds a byte to `progress` for many more rounds than a ring can hold.
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

enum { THREADS = 4, ROUNDS_FOR_BYTE = 100000, INT3 = 0xcc };

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static atomic_long rounds;
static int progress;
volatile long balance;

PROBED long ask(long id) { return id + 1; }
PROBED long answer(long id) { return id + 2; }
PROBED long touch(long id) { return id + 3; }
PROBED long sift(long id) { return id + 4; }
PROBED long greet(long id) { return id + 5; }
PROBED long knock(long id) { return id + 7; }
PROBED long misuse(long id) { return id + 6; }

// The two orders are harmless only because of the gate.
static void round_of(long id) {
    pthread_mutex_t *outer = id % 2 ? &first : &second, *inner = id % 2 ? &second : &first;
    ask(id);
    pthread_rwlock_wrlock(&gate);
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    touch(id);
    balance = id;
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
    pthread_rwlock_unlock(&gate);
    sift(id);
    answer(id);
}

static void *work(void *id) {
    while (!is_over) {
        round_of((long)id);
        if (++rounds % ROUNDS_FOR_BYTE == 0) write(progress, ".", 1);
    }
    return NULL;
}

static int finish(const char *who, long id) {
    round_of(id);
    greet(id);
    misuse(id);
    int has_trap = 0;
    for (int at = 0; at < 5; at++) has_trap |= ((volatile uint8_t *)ask)[at] == INT3;
    return dprintf(1, "%s %s\n", who, has_trap ? "has a trap" : "is clean") < 0;
}

int main(int argc, char **argv) {
    if (argc > 1) return finish("program", 13);
    pthread_t threads[THREADS];
    dprintf(creat("pid", 0600), "%d\n", getpid());
    progress = open("progress", O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (access("closed", F_OK) == 0 && access("stop", F_OK) != 0) knock(0), usleep(20000);
    for (long id = 0; id < THREADS; id++) pthread_create(&threads[id], NULL, work, (void *)id);
    while (access("stop", F_OK) != 0) usleep(5000);
    is_over = 1;
    for (long id = 0; id < THREADS; id++) pthread_join(threads[id], NULL);
    if (fork() == 0) return finish("fork", 12);
    wait(NULL);
    if (fork() == 0) return execl(argv[0], argv[0], "again", NULL);
    wait(NULL);
    return finish("server", 11);
}
