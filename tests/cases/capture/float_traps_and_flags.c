// A probe computes in its own mode: it raises no exception of the program's, and ignores its rounding.
// backends: auto ptrace
// rv: event scaled(ratio: f64) = call scale(over: f64, under: f64) let ratio = over / under if ratio < 1.0
// events: scaled(0.1)
// link: -lm
#include "case.h"
#include <fenv.h>
PROBED void scale(double over, double under) { __asm__ volatile("nop; nop; nop; nop; nop"); }
int main(void) {
    fesetround(FE_DOWNWARD);
    scale(1, 10);
    printf("%d %d\n", fetestexcept(FE_ALL_EXCEPT), fegetround());
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
    scale(1, 0);
    puts("done");
}
