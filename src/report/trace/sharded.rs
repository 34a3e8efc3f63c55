//! What the summary of a shard says of it.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Sharded {
    /// From 1.
    pub number: u32,
    #[serde(flatten)]
    pub check: ShardedCheck,
}

/// What all shards of one check have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ShardedCheck {
    /// How many they are.
    pub of: u32,
    /// A checksum, as is the next.
    pub spec: String,
    pub trace: String,
    pub prefix: bool,
}
