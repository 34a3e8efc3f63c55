// A server of 1,000 sessions, run as `sessions STEPS THREADS`. A step opens a session, sends on it or closes it.
// At the end it sends too much on a closed session, which a checker that has given up or fallen behind will miss.
// It prints how many calls it made, and how many of them were sends.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))

enum { SESSIONS = 1000, MOST_THREADS = 8, TOO_LONG = 1 << 20 };

static struct session {
    _Alignas(64) atomic_bool is_claimed;
    int id, is_open;
    unsigned long checksum, bytes;
} sessions[SESSIONS];

static struct worker {
    _Alignas(64) unsigned long random;
    long steps, calls, sends;
    pthread_t thread;
} workers[MOST_THREADS];

static const char *const topics[] = {"orders", "prices/europe/equities", "audit", "heartbeat"};

// Only the first thread writes this, so that threads share nothing but sessions.
volatile long last_length;

FRAME int session_open(struct session *session) {
    session->is_open = 1;
    session->checksum = 0xcbf29ce484222325 ^ session->id;
    session->bytes = 0;
    return session->id;
}

FRAME int session_send(struct session *session, const char *topic, long length) {
    session->checksum = (session->checksum ^ topic[0] ^ length) * 0x100000001b3;
    session->bytes += length;
    return session->id;
}

FRAME int session_close(struct session *session) {
    session->is_open = 0;
    session->checksum ^= session->bytes;
    return session->id;
}

FRAME static void transmit(struct worker *worker, struct session *session, const char *topic, long length) {
    session_send(session, topic, length);
    if (worker == workers) last_length = length;
    worker->sends++;
}

FRAME static void dispatch(struct worker *worker, struct session *session, unsigned choice) {
    if (!session->is_open) session_open(session);
    else if (choice % 8 == 0) session_close(session);
    else transmit(worker, session, topics[choice / 8 % 4], choice / 32 % 1500);
    worker->calls++;
}

// Any thread may serve any session, one at a time. None waits, as the holder of a claim may not be running.
FRAME static void step(struct worker *worker) {
    struct session *session;
    do {
        worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
        session = &sessions[(worker->random >> 44) % SESSIONS];
    } while (atomic_exchange_explicit(&session->is_claimed, 1, memory_order_acquire));
    dispatch(worker, session, worker->random >> 24 & 0xfffff);
    atomic_store_explicit(&session->is_claimed, 0, memory_order_release);
}

FRAME void *serve(void *argument) {
    struct worker *worker = argument;
    for (long left = worker->steps; left > 0; left--) step(worker);
    if (worker != workers) return NULL;

    static struct session planted = {.id = SESSIONS};
    session_open(&planted);
    session_close(&planted);
    transmit(worker, &planted, "planted", TOO_LONG);
    worker->calls += 3;
    return NULL;
}

int main(int argc, char **argv) {
    long threads = argc == 3 ? atol(argv[2]) : 0, calls = 0, sends = 0;
    if (threads < 1 || threads > MOST_THREADS) return fputs("usage: sessions STEPS THREADS\n", stderr), 2;
    for (int i = 0; i < SESSIONS; i++) sessions[i].id = i;
    for (long i = 0; i < threads; i++) workers[i] = (struct worker){.random = i + 1, .steps = atol(argv[1]) / threads};
    for (long i = 1; i < threads; i++)
        if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]) != 0) return 1;
    serve(workers);
    for (long i = 1; i < threads; i++) pthread_join(workers[i].thread, NULL);
    for (long i = 0; i < threads; i++) calls += workers[i].calls, sends += workers[i].sends;
    printf("%ld %ld\n", calls, sends);
}
