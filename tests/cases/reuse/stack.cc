// A new thread is given the stack of one that has ended, and not its locks. Those on a live stack stay.
// build: c++ -std=c++20 -O2 -g
// expect: lock_order
// mentions: beside_survivor
#include "reuse.h"

std::mutex registry, beside_survivor;
thread_local std::mutex own;

void work(bool is_forward) {
    std::mutex local;
    for (std::mutex *lock : {&local, &own}) {
        if (is_forward) IN_ORDER(registry, *lock); else IN_ORDER(*lock, registry);
    }
}

int main() {
    in_turn([] { std::thread(work, true).join(); }, [] {}, [] { std::thread(work, false).join(); });
    std::thread([] {
        std::mutex survivor;
        in_turn([&] { IN_ORDER(beside_survivor, survivor); }, [] { std::thread([] {}).join(); },
                [&] { IN_ORDER(survivor, beside_survivor); });
    }).join();
}
