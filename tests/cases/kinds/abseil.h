/* Five cycles through Abseil's mutex, or with -DCLEAN five things that only look like one. */
#include <absl/synchronization/mutex.h>
#include "case.h"

absl::Mutex plain, shared, awaited, signalled, conditional, inner[5];
absl::CondVar changed;
const absl::Duration moment = absl::Milliseconds(1);
bool yes = true, no = false;
#define TAKE(lock) do { absl::MutexLock guard(&lock); } while (0)

PROBED void forward() {
    if (plain.TryLock()) { TAKE(inner[0]); plain.Unlock(); }
    { absl::ReaderMutexLock guard(&shared); TAKE(inner[1]); }
    { absl::ReaderMutexLock guard(&awaited); TAKE(inner[2]); }
    { absl::MutexLock guard(&signalled); TAKE(inner[3]); }
    conditional.LockWhenWithTimeout(absl::Condition(&no), moment);
    TAKE(inner[4]);
    conditional.Unlock();
    KEEP_FRAME();
}

#ifdef CLEAN
PROBED void backward() {
    { absl::MutexLock guard(&inner[0]); if (plain.TryLock()) plain.Unlock(); }
    { absl::MutexLock guard(&inner[1]); absl::ReaderMutexLock reader(&shared); }
    // A reader waits as a reader.
    { absl::ReaderMutexLock guard(&awaited); absl::MutexLock other(&inner[2]); awaited.AwaitWithTimeout(absl::Condition(&no), moment); }
    { absl::MutexLock guard(&signalled); changed.WaitWithTimeout(&signalled, moment); TAKE(inner[3]); }
    conditional.~Mutex();
    new (&conditional) absl::Mutex;
    { absl::MutexLock guard(&inner[4]); TAKE(conditional); }
}
#else
PROBED void backward() {
    { absl::MutexLock guard(&inner[0]); TAKE(plain); }
    { absl::MutexLock guard(&inner[1]); TAKE(shared); }
    { absl::MutexLock guard(&awaited); inner[2].TryLock(); awaited.AwaitWithTimeout(absl::Condition(&no), moment); inner[2].Unlock(); }
    { absl::MutexLock guard(&signalled); inner[3].TryLock(); changed.WaitWithTimeout(&signalled, moment); inner[3].Unlock(); }
    { absl::MutexLock guard(&inner[4]); conditional.LockWhen(absl::Condition(&yes)); conditional.Unlock(); }
    KEEP_FRAME();
}
#endif

int main() {
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    CONCURRENTLY(forward, backward);
}
