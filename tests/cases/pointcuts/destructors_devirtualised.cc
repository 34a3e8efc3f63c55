// A `delete` whose destructors are inlined into the caller, down a list too, is one call for each object.
// rv: event plain() = call "Plain::~Plain"(..)
// rv: event made(id: i32) = call Shared::Shared(_, id)
// rv: event shared() = call "Shared::~Shared"(..)
// rv: event local() = call "*::Local::~Local"(..)
// rv: event node() = call "Node::~Node"(..)
// events: plain() made(7) shared() made(8) shared() local() node() node() node()
// build: c++ -O2 -g
#include "pointcuts/destructors.h"
