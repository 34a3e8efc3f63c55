// An inversion behind the standard library's guards.
#include <mutex>

namespace bank {
struct Account {
    long balance;
    std::mutex mutex;
    [[gnu::noipa]] void pay(Account &to) {
        std::lock_guard<std::mutex> own(mutex);
        std::lock_guard<std::mutex> other(to.mutex);
        to.balance += balance--;
    }
};
Account left, right;
}

int main() {
    bank::left.pay(bank::right);
    bank::right.pay(bank::left);
}
