// `std::thread` and `std::mutex`, variables by their paths, and a `std::atomic` that plain instructions store to.
// build: c++ -O0 -g
// rv: import races
// rv: watch bank::balance, bank::Audit::runs, bank::is_open
// expect: data_race
// bindings: variable=bank::Audit::runs
// frames: bank::serve
#include <atomic>
#include <mutex>
#include <thread>
namespace bank {
std::mutex guard;
long balance;
std::atomic<bool> is_open;
struct Audit { static int runs; };
int Audit::runs;
void serve() {
    is_open.store(!is_open.load(), std::memory_order_release);
    { std::lock_guard<std::mutex> hold(guard); balance += 5; }
    Audit::runs++;
}
}
int main() { std::thread first(bank::serve), second(bank::serve); first.join(); second.join(); return bank::balance != 10; }
