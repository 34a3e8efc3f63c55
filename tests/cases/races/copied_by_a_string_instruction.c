// One instruction reads `source` and writes `target`.
// rv: import races
// rv: watch source, target
// expect: data_race
// bindings: variable=target
#include "case.h"
long source = 7, target;
void copy(void) { void *from = &source, *to = &target; long count = 8; __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) :: "memory"); }
int main(void) { CONCURRENTLY(copy, copy); }
