// Closes and frees things twice, in the scene that its first argument names.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

enum { ROUNDS = 200 };

static pthread_barrier_t barrier;
static int shared;
static atomic_int refused, done;

FRAME int close_again(int fd) {
    errno = 0;
    int result = close(fd);
    printf("close gave %d: %s\n", result, strerror(errno));
    return result;
}

static void *logger(void *unused) {
    int log = open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    printf("the log took %zd bytes\n", write(log, "entry\n", 6));
    close(log);
    return unused;
}

// The second close hits the descriptor that another thread has got since the first.
static void stale(void) {
    pthread_t thread;
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    pthread_create(&thread, NULL, logger, NULL);
    pthread_barrier_wait(&barrier);
    close_again(fd);
    close_again(fd);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

FRAME int take(int id) { return id; }
FRAME int give(int id) { return ++done, 0; }
FRAME double weigh(int id) { return id + 0.5; }

static void *racer(void *is_first) {
    for (int round = 0; round < ROUNDS; round++) {
        if (is_first) take(shared);
        pthread_barrier_wait(&barrier);
        refused += give(shared) == -1;
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void race(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, racer, NULL);
    racer(&thread);
    pthread_join(thread, NULL);
    printf("%d done, %d refused\n", done, refused);
}

static void cycle(int id) {
    take(id);
    if (give(id) != 0 || give(id) != -1) abort();
}

static void on_alarm(int signal) { cycle(2), refused++; }

static void interrupted(void) {
    signal(SIGALRM, on_alarm);
    for (int round = 0; round < ROUNDS; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + round % 50 * 4}, NULL);
        while (refused == round) cycle(1);
    }
    puts("survived");
}

static void twice(void) {
    char *volatile block = malloc(777);
    free(block);
    free(block);
    puts("survived");
}

// Each line is `take`, `give`, `weigh` or `open`, and an argument.
static void obey(void) {
    char word[16], argument[64];
    puts("ready");
    while (scanf("%15s %63s", word, argument) == 2) {
        int id = atoi(argument);
        if (word[0] == 'w') printf("%.1f\n", weigh(id));
        else printf("%d\n", word[0] == 't' ? take(id) : word[0] == 'g' ? give(id) : open(argument, O_RDONLY));
    }
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    if (!strcmp(arguments[1], "stale")) stale();
    if (!strcmp(arguments[1], "race")) race();
    if (!strcmp(arguments[1], "interrupted")) interrupted();
    if (!strcmp(arguments[1], "twice")) twice();
    if (!strcmp(arguments[1], "obey")) obey();
    return 0;
}
