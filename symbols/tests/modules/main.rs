//! Tests on modules that `cc`, `c++`, `clang`, `musl-gcc`, `rustc`, `objcopy` and `dwz` build from `sources/`.

mod copies;
mod damaged;
mod data_names;
mod declarations;
mod dropped;
mod extreme;
mod fixture;
mod frames;
mod loading;
mod mangled;
mod overlapping;
mod shared;
mod slots;
mod standard;
mod unwinding;
