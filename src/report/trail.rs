//! A slice's way to its violation, as JSON has it.

use monitor_core::diagram::WrittenTrail;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedTrail(#[serde(with = "Fields")] pub WrittenTrail);

#[derive(Serialize, Deserialize)]
#[serde(remote = "WrittenTrail")]
struct Fields {
    changes: Vec<Option<String>>,
    inherited: usize,
    last: Option<String>,
    state: Option<String>,
    #[serde(rename = "doomed")]
    is_doomed: bool,
}
