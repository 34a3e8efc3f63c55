//! The values of the locks' words, by the names that their libraries have for them.

pub const CONTENDED: i32 = 2;
pub const WRITE_LOCKED: i32 = (1 << 30) - 1;
pub const MAX_READERS: i32 = WRITE_LOCKED - 1;
pub const READERS_WAITING: i32 = 1 << 30;
pub const UPGRADABLE_BIT: i32 = 4;
pub const WRITER_BIT: i32 = 8;
pub const ONE_READER: i32 = 16;
pub const UPGRADER: i32 = ONE_READER | UPGRADABLE_BIT;
