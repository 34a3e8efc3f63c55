// Of two calls that share a return, the inner ends first; and one call raises events in their declared order.
// rv: event first(name: str) = return "step_*"(..) let name = function
// rv: event second(n: i32) = return step_inner(n) | return "step_in*"(n)
// events: first(step_inner) second(2) first(step_outer)
#include "case.h"
PROBED int step_inner(int n) { return 2 * n; }
PROBED int step_outer(int n) { return step_inner(n + 1); }
int main(void) { printf("%d\n", step_outer(1)); }
