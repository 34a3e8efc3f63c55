// The inversion of one object's locks says all that there is to say of their classes.
// expect: lock_order
// mentions: pair.left pair.right
#include "case.h"
struct pair { pthread_mutex_t left, right; } *pairs;
void forth(void) { for (volatile int i = 0; i < 2; i++) NEST(pairs[i].left, pairs[i].right); }
void back(void) { NEST(pairs[1].right, pairs[1].left); }
int main(void) { pairs = calloc(2, sizeof *pairs); CONCURRENTLY(forth, back); }
