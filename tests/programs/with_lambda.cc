// An inversion of two locks that a template takes around a lambda.
#include <mutex>

template <class Value> struct Guarded {
    std::mutex mutex;
    Value value;
    template <class Use> void with(Use use) {
        std::unique_lock lock(mutex);
        use(value);
    }
};

Guarded<int> in;
Guarded<long> out;

void send() {
    in.with([](int &from) { out.with([&](long &to) { to = from; }); });
}

int main() {
    send();
    [] { out.with([](long &from) { in.with([&](int &to) { to = from; }); }); }();
}
