// A library calls the variants of its own destructors through its procedure linkage table.
// rv: event plain() = call "Plain::~Plain"(..)
// rv: event plain_done() = return "Plain::~Plain"(..)
// rv: event made(id: i32) = call Shared::Shared(_, id)
// rv: event shared() = call "Shared::~Shared"(..)
// rv: event shared_done() = return "Shared::~Shared"(..)
// rv: event local() = call "*::Local::~Local"(..)
// rv: event node() = call "Node::~Node"(..)
// events: plain() plain_done() made(7) shared() shared_done() made(8) shared() shared_done() local() node() node() node()
// build: c++ -O2 -g -DSPLIT
// link: -c
// plugin: libparts.so
// then: mv app app.o && c++ app.o ./libparts.so -o app
#include "pointcuts/destructors.h"
