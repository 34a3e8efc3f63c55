// Holds two locks of an array and one on the heap for 30 ms each, beside a hot one. With an argument it does so until
// its input ends.
#include <mutex>
#include <thread>

#include "case.h"

std::mutex hot;
pthread_mutex_t shards[2];

PROBED void flush(int shard) {
    pthread_mutex_lock(&shards[shard]);
    usleep(30000);
    pthread_mutex_unlock(&shards[shard]);
    KEEP_FRAME();
}

struct Account { long balance; std::mutex mutex; };

PROBED void guarded(Account &account) {
    std::lock_guard<std::mutex> guard(account.mutex);
    usleep(30000);
}

int main(int count, char **) {
    if (count > 1) std::thread([] { READY_UNTIL_INPUT_ENDS(); }).detach();
    do {
        for (int i = 0; i < 100; i++) std::lock_guard<std::mutex> guard(hot);
        flush(0);
        flush(1);
        guarded(*new Account);
    } while (count > 1);
}
