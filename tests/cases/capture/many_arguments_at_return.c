// Arguments from registers of both kinds and from the stack last until the return.
// rv: event left(a: i8, x: f32, b: u16, c, d, e, f, g: i64, y: f64, s: str, r: f32) = return wide(a, x, b, c, d, e, f, g, y, s) -> r
// events: left(-1,0.5,65535,3,4,5,6,-7,2.25,end,1.5)
// backends: auto inline ptrace
#include "case.h"
PROBED float wide(signed char a, float x, unsigned short b, long c, long d, long e, long f, long g, double y, const char *s) {
    puts(s);
    return x + 1;
}
int main(void) { printf("%f\n", wide(-1, 0.5f, 65535, 3, 4, 5, 6, -7, 2.25, "end")); }
