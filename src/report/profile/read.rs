//! Reads a profile back from its JSON record.

use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{Profile, Times};
use crate::report::finding::Frame;
use crate::report::saved::SavedFrame;

#[derive(Deserialize)]
struct SavedProfile {
    longer_than: f64,
    sites: Vec<SavedRow>,
}

#[derive(Deserialize)]
struct SavedRow {
    class: Option<String>,
    kind: String,
    site: SavedFrame,
    at: String,
    waits: Seconds,
    holds: Seconds,
}

#[derive(Deserialize)]
struct Seconds {
    count: u64,
    total: f64,
    longest: f64,
}

impl Profile {
    /// Adds the rows of a record. `name` may give a better class and site.
    pub fn add_saved(
        &mut self,
        record: &Value,
        mut name: impl FnMut(Option<String>, Rc<Frame>) -> (Option<String>, Rc<Frame>),
    ) -> serde_json::Result<()> {
        let SavedProfile { longer_than, sites } = SavedProfile::deserialize(record)?;
        self.least = self.least.max(Some(Duration::from_nanos(nanoseconds(longer_than))));
        for SavedRow { class, kind, site, at, waits, holds } in sites {
            let (class, site) = name(class, Rc::new(site.into()));
            let row = self.row(class, kind.into(), site, at == "release");
            row.waits += waits.into();
            row.holds += holds.into();
        }
        Ok(())
    }
}

impl From<Seconds> for Times {
    fn from(Seconds { count, total, longest }: Seconds) -> Self {
        Self { count, total: nanoseconds(total), longest: nanoseconds(longest) }
    }
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}
