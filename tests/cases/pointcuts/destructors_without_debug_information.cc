// Only the code tells whether a deleting destructor calls the complete one.
// rv: event plain() = call "Plain::~Plain"(..)
// rv: event plain_done() = return "Plain::~Plain"(..)
// rv: event made(id: i32) = call Shared::Shared(_, id)
// rv: event shared() = call "Shared::~Shared"(..)
// rv: event shared_done() = return "Shared::~Shared"(..)
// rv: event local() = call "*::Local::~Local"(..)
// events: plain() plain_done() made(7) shared() shared_done() made(8) shared() shared_done() local()
// build: c++ -O2 -fno-devirtualize
#include "pointcuts/destructors.h"
