// An inversion between a lambda and a function that only this file knows.
#include <mutex>
#include <unistd.h>

namespace bank {
std::mutex accounts, ledger;

namespace {
struct Auditor {
    template <class Number> void audit(Number) {
        std::lock_guard first(ledger);
        std::lock_guard second(accounts);
    }
};
}  // namespace

static void deposit() {
#ifdef RENUMBERED
    [] { getpid(); }();
#endif
    [] {
        std::lock_guard first(accounts);
        std::lock_guard second(ledger);
    }();
}
}  // namespace bank

int main() {
    bank::deposit();
    bank::Auditor().audit(1L);
}
