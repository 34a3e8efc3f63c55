#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))
#define WORK(x) sink(x), sink(x + 1), sink(x * 3), sink(4), sink(5), sink(6), sink(7), sink(8), sink(9), sink(x)

volatile int total, forty = 40;

__attribute__((noipa)) int sink(long value) { return total += value; }
__attribute__((noipa)) void touch(int *value) { sink(*value); }

INLINE int charge(int who, long amount, double rate) { return sink(who + amount * rate) + sink(who); }
INLINE void tip(int amount) { amount += 100, sink(amount); }
INLINE void fine(int amount) { sink(amount * 2); }
INLINE void lend(int amount) { sink(0), touch(&amount); }

// gcc splits these after the test. It calls the first one's second half, and inlines the other's again.
int split(int quick, int rounds) {
    if (__builtin_expect(quick > 0, 1)) return 1;
    for (int i = 0; i < rounds; i++) WORK(i);
    return 2;
}

static int rejoined(int quick, int rounds) {
    if (__builtin_expect(quick > 0, 1)) return 1;
    for (int i = 0; i < rounds; i++) WORK(quick * i);
    return 2;
}

static __attribute__((noinline)) int cloned(int fixed, int varied) { return sink(fixed * varied) + 1; }

static inline int descend(int depth) { return depth ? sink(descend(depth - 1)) + sink(depth) : sink(0); }

__attribute__((noipa)) void run(int one) {
    charge(one, -7, 1.5);
    charge(one + 1, forty, 0.25);
    tip(one);
    lend(one + 4);
    sink(split(one, forty) + sink(1));
    sink(split(one - 1, forty));
    sink(rejoined(one - 1, forty) + rejoined(1, 2) + rejoined(2, one));
    cloned(3, one);
    cloned(3, forty);
    descend(one + 3);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) fine(forty + i);
}

int main(int count, char **arguments) {
    char buffer[8];
    run(count);
    return read(0, buffer, count - 1);
}
