// A server that is busy for some time, run as `paced MILLISECONDS`. At the end it misbehaves once.
// It prints the nanoseconds that a request took in the first fifth of that time, and in the last.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FRAME __attribute__((noipa))

enum { PARTS = 5, WORK = 200, REQUESTS_AT_ONCE = 100 };

static unsigned long checksum;

FRAME void request_begin(long id) { checksum += id; }
FRAME void request_end(long id) { checksum ^= id; }
FRAME void misbehave(void) { checksum = 0; }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static double serve_for(double nanoseconds) {
    double start = now();
    long requests = 0;
    do {
        for (long id = 0; id < REQUESTS_AT_ONCE; id++, requests++) {
            request_begin(id);
            for (int step = 0; step < WORK; step++) checksum = (checksum ^ step) * 0x100000001b3;
            request_end(id);
        }
    } while (now() - start < nanoseconds);
    return (now() - start) / requests;
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: paced MILLISECONDS\n", stderr), 2;
    double times[PARTS];
    for (int part = 0; part < PARTS; part++) times[part] = serve_for(atof(argv[1]) * 1e6 / PARTS);
    misbehave();
    printf("%f %f\n", times[0], times[PARTS - 1]);
}
