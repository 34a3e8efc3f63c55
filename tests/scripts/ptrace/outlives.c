// Leaves a child that takes locks, starts threads and forks until some time after its tracer has gone.
// With an argument, the child's memory is shut to tracers.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int tracer(void) {
    char line[256];
    int id = -1;
    FILE *status = fopen("/proc/thread-self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "TracerPid: %d", &id);
    fclose(status);
    return id;
}

static void *locks(void *unused) {
    for (int i = 0; i < 20; i++) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *works(void *unused) {
    for (int left = 10; left > 0; left -= tracer() == 0) {
        pthread_t thread;
        int status;
        pthread_create(&thread, NULL, locks, NULL);
        pid_t child = fork();
        if (child == 0) pthread_mutex_init(&mutex, NULL), locks(NULL), _exit(0);
        assert(waitpid(child, &status, 0) == child && status == 0);
        pthread_join(thread, NULL);
    }
    return NULL;
}

int main(int count, char **words) {
    if (count > 1) prctl(PR_SET_DUMPABLE, 0);
    assert(tracer() > 0);
    if (fork() != 0) return usleep(10000);
    pthread_t thread;
    pthread_create(&thread, NULL, works, NULL);
    works(NULL);
    pthread_join(thread, NULL);
    puts("traced, then let go");
}
