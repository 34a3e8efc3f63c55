// Makes an inversion, and then runs until its input ends.
#include "case.h"
MUTEX(a); MUTEX(b);
void forward(void) { NEST(a, b); }
void backward(void) { NEST(b, a); }
int main(void) { CONCURRENTLY(forward, backward); READY_UNTIL_INPUT_ENDS(); }
