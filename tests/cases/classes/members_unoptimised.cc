// Every lock is taken at one place in the library, and none has a call that creates it.
// expect: none
// latent: class
// build: c++ -O0 -g
#include <mutex>
struct Connection { std::mutex input, output; };
void reads(Connection &c) { std::lock_guard<std::mutex> a(c.input), b(c.output); }
void writes(Connection &c) { std::unique_lock<std::mutex> a(c.output), b(c.input); }
int main() { auto *one = new Connection, *two = new Connection; reads(*one); writes(*two); }
