// C++'s barriers, where each atomic operation is a call.
// build: c++ -std=c++20 -g
// expect: lock_order lock_order lock_order lock_order
// mentions: same_phase_a unrelated_a before_wait_a after_arrival_a
// latent: ordered
#include "barriers.h"
