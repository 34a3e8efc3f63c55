/* Does as each line of its input says, and answers with a line. A thread raises `tick` all the while. */
#include "case.h"
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ROOM() __asm__ volatile("mov $0, %%ecx; mov $0, %%ecx" ::: "ecx")
PROBED void tick(void) { ROOM(); }
PROBED void opened(long handle, const char *name) { ROOM(); }
PROBED void closed(long handle) { ROOM(); }

static volatile int is_ticking = 1;
static void *keep_ticking(void *unused) { for (;; usleep(5000)) if (is_ticking) tick(); }

/* Two threads take turns, so that the events of one follow those that the other has lost. */
static sem_t turns[2];
static long rounds;
static void (*part)(int side, long round);
static void *play(void *side) {
    for (long round = 0; round < rounds; round++) {
        while (sem_wait(&turns[side != NULL]));
        part(side != NULL, round);
        sem_post(&turns[side == NULL]);
    }
    return NULL;
}
static void duet(void (*each)(int, long), long count) {
    pthread_t other;
    part = each, rounds = count;
    sem_init(&turns[0], 0, 1), sem_init(&turns[1], 0, 0);
    pthread_create(&other, NULL, play, &other);
    play(NULL);
    pthread_join(other, NULL);
}
static void use_handle(int side, long round) { side ? closed(round % 7) : opened(round % 7, round % 7 ? "odd" : "even"); }

/* These have no stamps, so only their ends show that the opposite orders are of different locks. */
static void renew_locks(int side, long round) {
    static pthread_spinlock_t locks[2];
    for (int i = 0; i < 2; i++) pthread_spin_init(&locks[i], 0);
    pthread_spin_lock(&locks[side]), pthread_spin_lock(&locks[!side]);
    pthread_spin_unlock(&locks[!side]), pthread_spin_unlock(&locks[side]);
    for (int i = 0; i < 2; i++) pthread_spin_destroy(&locks[i]);
    closed(round);
}

MUTEX(a); MUTEX(b);
PROBED void forward(void) { NEST(a, b); }
PROBED void *backward(void *delay) { usleep((long)delay); NEST(b, a); return NULL; }
static sem_t go_backward;
static void *await_backward(void *unused) { for (;;) if (!sem_wait(&go_backward)) backward(0); }

/* Opens a handle that a library closes. A negative one is closed twice. */
static void load(long handle) {
    opened(handle, "odd");
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    ((void (*)(long))dlsym(plugin, "closed"))(handle);
    if (handle < 0) closed(handle);
    dlclose(plugin);
}

static void filter(int number, unsigned verdict) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
        BPF_STMT(BPF_RET, verdict),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &(struct sock_fprog){4, code})) abort();
}

int main(int count, char **words) {
    char line[99], word[99];
    pthread_t thread;
    pthread_create(&thread, NULL, keep_ticking, NULL);
    pthread_create(&thread, NULL, await_backward, NULL);
    setlinebuf(stdout);
    puts("ready");
    while (fgets(line, sizeof line, stdin)) {
        long number = 0;
        sscanf(line, "%s %ld", word, &number);
        if (!strcmp(word, "hush")) is_ticking = 0;
        if (!strcmp(word, "tick")) is_ticking = 1;
        if (!strcmp(word, "flood")) duet(use_handle, number);
        if (!strcmp(word, "open")) opened(number, "odd"), closed(number);
        if (!strcmp(word, "renew")) duet(renew_locks, number);
        if (!strcmp(word, "forward")) forward();
        if (!strcmp(word, "backward")) sem_post(&go_backward);
        if (!strcmp(word, "forbid")) filter(number, SECCOMP_RET_KILL_PROCESS);
        if (!strcmp(word, "fail")) filter(number, SECCOMP_RET_ERRNO | EPERM);
        if (!strcmp(word, "gs")) __asm__ volatile("wrgsbase %0" ::"r"(number));
        if (!strcmp(word, "load")) load(number);
        if (!strcmp(word, "system") && system("exec /bin/true")) abort();
        if (!strcmp(word, "exec")) execv(words[0], words);
        if (!strcmp(word, "fork") && !(number = fork())) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            for (;; usleep(5000)) closed(getpid());
        }
        printf("%ld\n", number);
    }
}
