// Abseil's later releases have no destructor with NDEBUG, as this stand-in. Only the cycle of variables is certain.
// build: c++ -O2 -g
// expect: lock_order
// mentions: `first`
// caveats: cannot be judged, since nothing shows when one ends
#include <atomic>
#include <new>
#include "case.h"
namespace absl {
inline namespace lts_20250127 {
struct Mutex {
    std::atomic<long> mu_{0};
    PROBED void Lock() { while (mu_.exchange(8)); }
    PROBED void Unlock() { mu_.exchange(0); mu_.load(); }
};
}
}
absl::Mutex first, second, *pair = new absl::Mutex[2];
#define BOTH(outer, inner) do { outer.Lock(); inner.Lock(); inner.Unlock(); outer.Unlock(); } while (0)
void forward() { BOTH(first, second); BOTH(pair[0], pair[1]); }
void backward() { BOTH(second, first); new (pair) absl::Mutex[2]; BOTH(pair[1], pair[0]); }
int main() { CONCURRENTLY(forward, backward); }
