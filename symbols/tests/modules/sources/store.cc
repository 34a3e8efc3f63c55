#include <array>
#include <mutex>
#include <shared_mutex>

namespace store {
struct Empty {};
struct Guarded { std::mutex mutex; };
struct Queue : Empty, Guarded {
    static std::mutex registry;
    std::shared_mutex readers;
    int push(int item);
};
std::mutex Queue::registry;
Queue queue;
std::array<std::mutex, 3> stripes;

__attribute__((noipa)) int risky(int item) {
    if (item < 0) throw item;
    return item;
}

int Queue::push(int item) {
    static std::recursive_mutex once;
    std::lock_guard<std::recursive_mutex> guard(once);
    return risky(item);
}
}

namespace { std::mutex hidden; }

int main() {
    auto task = [](int item) { return store::queue.push(item); };
    hidden.lock();
    return task(0);
}
