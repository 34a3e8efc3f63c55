// Of a destructor's variants, only the first is called from outside.
// rv: event shared() = call "Shared::~Shared"(..) from outside
// events: shared()
// build: c++ -O0
// link: -c
// plugin: libparts.so
// then: mv app app.o && c++ app.o ./libparts.so -o app
struct Shared { virtual ~Shared(); };
Shared *make();
#ifdef PLUGIN
Shared::~Shared() {}
Shared *make() { Shared own; return new Shared; }
#else
int main() { delete make(); }
#endif
