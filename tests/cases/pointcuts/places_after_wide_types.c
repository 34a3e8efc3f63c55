// A name gets its type from the right parameter, whatever comes before it. Only that type makes these negative.
// rv: event a(n: i64) = call vectors(m) let n = m + 0 | call matrix(m) let n = m + 0
// rv: event b(n: i64) = call overlaid(_, _, m) let n = m + 0 | call quadruple(_, m) let n = m + 0
// rv: event c(n: i64) = call complex_member(_, _, m) let n = m + 0
// rv: event d(n: i64) = call packed(_, _, _, _, _, _, _, _, _, _, m) let n = m + 0
// events: a(-1) a(-2) b(-3) b(-4) c(-5) d(-6)
// backends: auto
#include "case.h"
typedef float four __attribute__((vector_size(16)));
struct boxed { four v; };
struct matrix { four rows[4]; };
union overlaid { long double real; long words[2]; };
struct complex_member { int tag; _Complex int value; };
struct __attribute__((packed)) packed { char tag; long double real; };
PROBED void vectors(four a, struct boxed b, _Complex long double c, int n) {}
PROBED void matrix(struct matrix a, __float128 b, _Decimal64 c, int n) {}
PROBED void overlaid(union overlaid a, int n) {}
PROBED _Complex _Float128 quadruple(int n) { return 0; }
PROBED void complex_member(struct complex_member a, int n) {}
PROBED void packed(long a, long b, long c, long d, long e, long f, long g, struct packed h, signed char n) {}
int main(void) {
    vectors((four){}, (struct boxed){}, 0, -1), matrix((struct matrix){}, 0, 0, -2);
    overlaid((union overlaid){}, -3), quadruple(-4), complex_member((struct complex_member){}, -5);
    // Its other bytes are undefined.
    ((void (*)(long, long, long, long, long, long, long, struct packed, long))packed)(0, 0, 0, 0, 0, 0, 0, (struct packed){}, 0x1234fa);
}
