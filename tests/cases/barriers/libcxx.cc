// The barriers of libc++.
// build: clang++ -std=c++20 -stdlib=libc++ -O2
// expect: lock_order lock_order lock_order lock_order
// mentions: same_phase_a unrelated_a before_wait_a after_arrival_a
// latent: ordered
#include "barriers.h"
