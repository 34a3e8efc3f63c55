// Two phases are separated by C++'s barrier.
// build: c++ -std=c++20 -g
// expect: none
// latent: ordered
#include <barrier>
#include "case.h"
MUTEX(a); MUTEX(b); std::barrier phase(2);
void first(void) { NEST(a, b); phase.arrive_and_wait(); }
void second(void) { phase.arrive_and_wait(); NEST(b, a); }
int main(void) { CONCURRENTLY(first, second); }
