// C++'s barriers, inlined and with no debug information.
// build: c++ -std=c++20 -O2
// expect: lock_order lock_order lock_order lock_order
// mentions: same_phase_a unrelated_a before_wait_a after_arrival_a
// latent: ordered
#include "barriers.h"
