/* Pairs of opposite orders around C++'s barriers. Those of the `apart_*` locks cannot meet, and the others can. */
#include <barrier>
#include <mutex>
#include <semaphore.h>
#include <thread>

#define PAIR(name) std::mutex name##_a, name##_b
#define IN_ORDER(outer, inner) do { std::lock_guard one(outer), two(inner); } while (0)
#define FORWARD(name) IN_ORDER(name##_a, name##_b)
#define BACKWARD(name) IN_ORDER(name##_b, name##_a)

/* It picks a schedule, and is no order to rvtrace. */
sem_t turn;
void go() { sem_post(&turn); }
void await() { sem_wait(&turn); }

void both(auto first, auto second) {
    std::thread one(first), two(second);
    one.join();
    two.join();
}

PAIR(apart_by_phase); PAIR(same_phase);
std::barrier global(2);
void phases() {
    both([] { FORWARD(apart_by_phase); global.arrive_and_wait(); FORWARD(same_phase); go(); global.arrive_and_wait(); },
         [] { global.arrive_and_wait(); BACKWARD(apart_by_phase); await(); BACKWARD(same_phase); global.arrive_and_wait(); });
}

PAIR(unrelated);
void neighbours() {
    std::barrier<> own[] = {std::barrier(1), std::barrier(1)};
    both([&] { FORWARD(unrelated); own[0].arrive_and_wait(); go(); },
         [&] { await(); own[1].arrive_and_wait(); BACKWARD(unrelated); });
}

PAIR(apart_by_wait); PAIR(before_wait); PAIR(after_arrival);
void split() {
    std::barrier local(2), other(1);
    both([&] { FORWARD(apart_by_wait); FORWARD(before_wait); (void)local.arrive(); FORWARD(after_arrival); go(); },
         [&] {
             await();
             auto token = local.arrive();
             BACKWARD(before_wait);
             other.arrive_and_wait();
             local.wait(std::move(token));
             BACKWARD(apart_by_wait);
             BACKWARD(after_arrival);
         });
}

PAIR(apart_by_drop);
void drop() {
    auto *heap = new std::barrier(2);
    std::thread stayer([=] { await(); heap->arrive_and_wait(); BACKWARD(apart_by_drop); });
    std::thread([=] { FORWARD(apart_by_drop); heap->arrive_and_drop(); }).join();
    go();
    stayer.join();
}

PAIR(apart_before_completion); PAIR(apart_after_completion); PAIR(apart_by_join);
void completion() {
    std::barrier merging(2, []() noexcept {
        BACKWARD(apart_before_completion);
        FORWARD(apart_after_completion);
        FORWARD(apart_by_join);
    });
    both([&] {
             FORWARD(apart_before_completion);
             auto token = merging.arrive();
             go();
             merging.wait(std::move(token));
             BACKWARD(apart_after_completion);
             merging.arrive_and_drop();
         },
         [&] { await(); merging.arrive_and_wait(); merging.arrive_and_drop(); });
    BACKWARD(apart_by_join);
}

int main() {
    sem_init(&turn, 0, 0);
    phases();
    neighbours();
    split();
    drop();
    completion();
}
