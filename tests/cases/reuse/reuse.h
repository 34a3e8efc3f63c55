/* Two threads that take turns, and are in no order that rvtrace knows. */
#include <mutex>
#include <semaphore.h>
#include <thread>

#define IN_ORDER(outer, inner) do { std::lock_guard one(outer); std::lock_guard two(inner); } while (0)

void in_turn(auto first, auto between, auto second) {
    sem_t is_done, may_go;
    sem_init(&is_done, 0, 0);
    sem_init(&may_go, 0, 0);
    std::thread one([&] { first(); sem_post(&is_done); }), two([&] { sem_wait(&may_go); second(); });
    sem_wait(&is_done);
    between();
    sem_post(&may_go);
    one.join();
    two.join();
}
