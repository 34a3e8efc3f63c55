#include <memory>
#include <string>

#define KEEP __attribute__((noipa))

namespace shapes {
struct Empty {};
struct Base { long id; int shadowed; };
struct Other { char mark; };
struct Derived : Base, Other {
    static int count;
    short shadowed;
    KEEP int scale(const Base &by, double factor) const { return 0; }
} derived;
struct Owner { long handle; ~Owner() {} };
struct Holder { Owner owner; };
struct Plain { long value; Plain(const Plain &) = default; ~Plain() = default; };

KEEP Holder hold(Empty empty, int number) { return {}; }
KEEP Plain copy(Plain plain, int number) { return plain; }
KEEP std::unique_ptr<int> own(std::string text, char letter) { return {}; }
}

int main() { return shapes::derived.scale(shapes::derived, 1); }
