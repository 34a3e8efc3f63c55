//! Tests on modules that `cc`, `c++`, `musl-gcc`, `rustc`, `objcopy` and `dwz` build from `sources/`.

mod copies;
mod damaged;
mod data_names;
mod declarations;
mod fixture;
mod frames;
mod loading;
mod slots;
mod unwinding;
