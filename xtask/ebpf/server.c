// A server of 1,000 sessions that times itself, run as `server MILLISECONDS THREADS RATE`.
// It pings until its input ends, so that a tracer can attach. Then it makes RATE calls a second, or with 0 as many as it can.
// At the end it sends too much on a closed session, which a checker that has given up or fallen behind will miss.
// It prints its pings, its calls, how many of those were sends, and the nanoseconds that all but the planted ones took.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FRAME __attribute__((noipa))

// The kernel emulates a probed `push`, and single-steps most other instructions at far greater cost.
// So the functions come in both shapes: leaves, and with a call that makes them begin by saving a register.
#ifdef PROLOGUE
FRAME static void audit(void) {}
#else
static void audit(void) {}
#endif

enum { SESSIONS = 1000, MOST_THREADS = 8, TOO_LONG = 1 << 20, BATCH = 256, SECOND = 1000000000, PING = 200000 };

static struct session {
    _Alignas(64) int id, is_open;
    unsigned long checksum, bytes;
} sessions[SESSIONS];

static struct worker {
    _Alignas(64) unsigned long random;
    long calls, sends;
    pthread_t thread;
} workers[MOST_THREADS];

static const char *const topics[] = {"orders", "prices/europe/equities", "audit", "heartbeat"};
static long threads, rate, start, end;

FRAME void ping(long number) {
    sessions[0].bytes = number;
}

FRAME int session_open(struct session *session) {
    audit();
    session->is_open = 1;
    session->checksum = 0xcbf29ce484222325 ^ session->id;
    session->bytes = 0;
    return session->id;
}

FRAME int session_send(struct session *session, const char *topic, long length) {
    audit();
    session->checksum = (session->checksum ^ topic[0] ^ length) * 0x100000001b3;
    session->bytes += length;
    return session->id;
}

FRAME int session_close(struct session *session) {
    audit();
    session->is_open = 0;
    session->checksum ^= session->bytes;
    return session->id;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

// Each thread has sessions of its own.
static void step(struct worker *worker) {
    worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
    unsigned choice = worker->random >> 24 & 0xfffff, share = SESSIONS / threads;
    struct session *session = &sessions[(worker - workers) * share + (worker->random >> 44) % share];
    if (!session->is_open) session_open(session);
    else if (choice % 8 == 0) session_close(session);
    else session_send(session, topics[choice / 8 % 4], choice / 32 % 1500), worker->sends++;
    worker->calls++;
}

static void *serve(void *argument) {
    struct worker *worker = argument;
    while (now() < end) {
        for (int i = 0; i < BATCH; i++) step(worker);
        if (rate == 0) continue;
        long due = start + (double)worker->calls * threads / rate * SECOND;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / SECOND, due % SECOND}, NULL);
    }
    return NULL;
}

int main(int argc, char **argv) {
    threads = argc == 4 ? atol(argv[2]) : 0;
    if (threads < 1 || threads > MOST_THREADS) return fputs("usage: server MILLISECONDS THREADS RATE\n", stderr), 2;
    rate = atol(argv[3]);
    for (int i = 0; i < SESSIONS; i++) sessions[i].id = i;
    long pings = 0, calls = 3, sends = 1;
    while (ppoll(&(struct pollfd){.events = POLLIN}, 1, &(struct timespec){.tv_nsec = PING}, NULL) <= 0) ping(pings++);

    start = now(), end = start + atol(argv[1]) * (SECOND / 1000);
    for (long i = 0; i < threads; i++) workers[i].random = i + 1;
    for (long i = 1; i < threads; i++)
        if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]) != 0) return 1;
    serve(workers);
    for (long i = 1; i < threads; i++) pthread_join(workers[i].thread, NULL);
    long elapsed = now() - start;

    // A probe cannot read a page that the program has not touched.
    char topic[] = "planted";
    static struct session planted = {.id = SESSIONS};
    session_open(&planted);
    session_close(&planted);
    session_send(&planted, topic, TOO_LONG);
    for (long i = 0; i < threads; i++) calls += workers[i].calls, sends += workers[i].sends;
    printf("%ld %ld %ld %ld\n", pings, calls, sends, elapsed);
}
