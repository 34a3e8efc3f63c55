// Each form of `delete` ends the locks in its memory, and not those of a neighbour.
// build: c++ -std=c++20 -O2 -g
// expect: lock_order
// mentions: beside_survivor
#include <shared_mutex>
#include "reuse.h"

std::mutex registry, beside_survivor;
struct Small { std::mutex lock; };
struct Large { char buffer[5000]; std::shared_mutex lock; };
struct alignas(64) Aligned { std::mutex lock; };

void replace(auto make, auto drop) {
    auto *volatile object = make();
    in_turn([&] { IN_ORDER(registry, object->lock); }, [&] { drop(object); object = make(); },
            [&] { IN_ORDER(object->lock, registry); });
}

int main() {
    replace([] { return new Small; }, [](auto *old) { delete old; });
    replace([] { return new Small; }, [](auto *old) { operator delete(old); });
    replace([] { return new Small[3] + 2; }, [](auto *old) { delete[] (old - 2); });
    replace([] { return new Large; }, [](auto *old) { delete old; });
    replace([] { return new Aligned; }, [](auto *old) { delete old; });

    Small *volatile row[] = {new Small, new Small, new Small};
    in_turn([&] { IN_ORDER(beside_survivor, row[1]->lock); }, [&] { delete row[0]; operator delete(row[2]); },
            [&] { IN_ORDER(row[1]->lock, beside_survivor); });
}
