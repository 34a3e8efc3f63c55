// Constructors and destructors of which the compiler makes several functions.
#define KEPT __attribute__((noipa))
static volatile int sink;
struct Plain { int id; virtual ~Plain(); };
struct Base { virtual ~Base() {} };
struct Shared : virtual Base { int id; KEPT Shared(int id); KEPT ~Shared(); };
struct Node { int id; Node *next; virtual ~Node(); };
namespace { struct Local : Base { int id; ~Local() { sink = id; } }; }
template <class T> KEPT void drop(T *object) { delete object; }
#if defined PLUGIN || !defined SPLIT
Plain::~Plain() { sink = id; }
Shared::Shared(int id) : id(id) {}
Shared::~Shared() { sink = id; }
Node::~Node() { sink = id; delete next; }
#endif
#ifndef PLUGIN
KEPT Node *node(Node *next) { Node *made = new Node; made->id = 0; made->next = next; return made; }
int main() {
    drop(new Plain());
    drop<Base>(new Shared(7));
    { Shared on_stack(8); }
    drop<Base>(new Local());
    drop(node(node(node(nullptr))));
}
#endif
