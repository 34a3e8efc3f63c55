// A marker's arguments have the sizes and signs of its note, wherever the compiler put them.
// rv: event small(a: i64, b: i64, c: i64, d: i64) = call usdt:shop:small(a, b, c, d)
// rv: event stored(global: i32, element: i32, field: i32) = call usdt:stored(global, element, field)
// rv: event mixed(n: i32, wide: f64, text: str, narrow: f64) = call usdt:shop:mixed(n, wide, text, narrow)
// rv: event negative() = call usdt:small(a, ..) if a < 0
// rv: event any(name: str, second: i64) = call usdt:other:"*"(_, second) let name = function
// rv: property none_negative { never negative() }
// events: small(-1,255,-300,-7) negative() stored(41,20,6) mixed(1,2.5,hello,0.25) any(small,9) any(bare,0)
// expect: none_negative
// frames: narrow
#include "case.h"
#include <sys/sdt.h>
struct pair { int first, second; };
int global = 41, table[3] = {10, 20, 30};
PROBED void narrow(signed char a, unsigned char b, short c) { DTRACE_PROBE4(shop, small, a, b, c, -7); }
PROBED void stored(long i, struct pair *p) { DTRACE_PROBE3(shop, stored, global, table[i], p->second); }
PROBED void mixed(int n, double wide, float narrow) { DTRACE_PROBE4(shop, mixed, n, wide, "hello", narrow); }
int main(int argc, char **argv) {
    narrow(-argc, -argc, -300 * argc);
    stored(argc, &(struct pair){5, 6});
    mixed(argc, 2.5, 0.25);
    DTRACE_PROBE2(other, small, argc, 9);
    DTRACE_PROBE(other, bare);
}
