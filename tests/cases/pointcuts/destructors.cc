// Each object is made and destroyed once, though one variant calls the next.
// rv: event plain() = call "Plain::~Plain"(..)
// rv: event plain_done() = return "Plain::~Plain"(..)
// rv: event made(id: i32) = call Shared::Shared(_, id)
// rv: event shared() = call "Shared::~Shared"(..)
// rv: event shared_done() = return "Shared::~Shared"(..)
// rv: event local() = call "*::Local::~Local"(..)
// rv: event node() = call "Node::~Node"(..)
// events: plain() plain_done() made(7) shared() shared_done() made(8) shared() shared_done() local() node() node() node()
// build: c++ -O0
#include "pointcuts/destructors.h"
