//! Tests on modules that `cc`, `c++`, `musl-gcc`, `rustc`, `objcopy` and `dwz` build from `sources/`.

mod damaged;
mod data_names;
mod fixture;
mod frames;
mod loading;
mod unwinding;
