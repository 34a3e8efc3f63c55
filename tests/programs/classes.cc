// Takes members of many shapes under `outer`, and `inner` under them. None has a call that creates it.
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>
#define PROBED __attribute__((noipa))
std::mutex outer, inner;
PROBED void work() { std::lock_guard<std::mutex> hold(inner); }

namespace bank {
struct Account {
    long balance;
    std::mutex mutex;
    PROBED void deposit() { std::lock_guard<std::mutex> hold(mutex); work(); }
};
}
struct Journal { long size; std::mutex mutex; };
struct Index { long size; std::shared_mutex mutex; };
template <class T> struct Queue { T item; std::recursive_mutex mutex; };
struct Shard { long size; std::mutex mutex; };
struct Base { long id; std::mutex mutex; };
struct Derived : Base { std::mutex own; };
class Mutex { std::mutex raw; public: void Lock() { raw.lock(); } void Unlock() { raw.unlock(); } };
struct MutexLock { Mutex *mu; MutexLock(Mutex *mu) : mu(mu) { mu->Lock(); } ~MutexLock() { mu->Unlock(); } };
struct Server { long port; Mutex mu_; };
struct Plain { long id; std::mutex mutex; };

PROBED void unique(const std::unique_ptr<Journal> &journal) { std::unique_lock<std::mutex> hold(journal->mutex); work(); }
PROBED void shared(std::shared_ptr<Index> index) { std::shared_lock<std::shared_mutex> hold(index->mutex); work(); }
PROBED void scoped(Queue<int> &queue) { std::scoped_lock hold(queue.mutex); work(); }
PROBED void sharded(std::vector<Shard> &shards, int i) { std::lock_guard<std::mutex> hold(shards[i].mutex); work(); }
PROBED void derived(Derived *d) { std::lock_guard<std::mutex> one(d->mutex), two(d->own); work(); }
PROBED void wrapped(Server *server) { MutexLock hold(&server->mu_); work(); }
PROBED void plain(Plain *p, Journal *earlier) {
    { std::lock_guard<std::mutex> hold(earlier->mutex); }
    p->mutex.lock();
    work();
    p->mutex.unlock();
}

int main() {
    std::vector<Shard> shards(4);
    std::lock_guard<std::mutex> hold(outer);
    (new bank::Account())->deposit();
    unique(std::make_unique<Journal>());
    shared(std::make_shared<Index>());
    scoped(*new Queue<int>());
    sharded(shards, 2);
    derived(new Derived());
    wrapped(new Server());
    plain(new Plain(), new Journal());
}
