#define INLINE inline __attribute__((always_inline))

volatile int total;
__attribute__((noipa)) int sink(long value) { return total += value; }

namespace app {
template <class Item> struct Queue {
    INLINE Queue(int room) { sink(room); }
    INLINE ~Queue() { sink(0); }
    INLINE void push(Item item) { sink(item); }
    INLINE void operator()(int item) { sink(item); }
};
static INLINE void charge(int who) { sink(who); }
template <class... Items> INLINE void log(Items... items) { (sink(items), ...); }
namespace {
struct Till { INLINE void open(short key) { sink(key); } };
}
}

int main(int one, char **) {
    app::Queue<long> queue(one + 1);
    queue.push(one + 2);
    queue(one + 3);
    app::charge(one + 4);
    app::log(one + 5, 7L);
    app::Till().open(-8);
}
