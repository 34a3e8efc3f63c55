// Inlined copies and clones have their arguments wherever the compiler put them.
// rv: event checked(n: i32, what: str) = call check(n, what)
// rv: event scaled(n: i32, by: i32) = call scale(n, by)
// rv: property small { never checked(12, _) }
// events: checked(2,first) checked(12,second) scaled(1,7) scaled(2,7)
// expect: small
// frames: second
#include "case.h"
static inline __attribute__((always_inline)) void check(int n, const char *what) { printf("%s %d\n", what, n); }
static __attribute__((noinline)) void scale(int n, int by) { printf("%d\n", n * by); KEEP_FRAME(); }
PROBED void first(int n) { check(n + 1, "first"); puts("done"); }
PROBED void second(int n) { puts("begun"); check(3 * n, "second"); KEEP_FRAME(); }
int main(int argc, char **argv) { first(argc); second(argc + 3); scale(argc, 7); scale(argc + 1, 7); }
