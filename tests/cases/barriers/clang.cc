// C++'s barriers, as clang inlines them.
// build: clang++ -std=c++20 -O2 -g
// expect: lock_order lock_order lock_order lock_order
// mentions: same_phase_a unrelated_a before_wait_a after_arrival_a
// latent: ordered
#include "barriers.h"
