//! Keeps track of what a run can see, and words what it cannot.

mod news;
mod unmatched;
mod unprobed;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use language::spec::{EventId, Spec};

use crate::report::{Caveat, Probed, Reporter, Watched};
pub use news::{News, Unprobed};
pub use unmatched::Unmatched;
use unprobed::ByReason;

/// Where the probes of a run are, and where they are not.
#[derive(Default)]
pub struct Coverage {
    /// By the module's name.
    watched: BTreeMap<String, Probed>,
    /// The events that matched code anywhere, even if it could not be probed.
    matched: BTreeSet<EventId>,
    unprobed: ByReason,
    has_caveat: bool,
    /// What the first caveat on a part that went unwatched says.
    first_gap: Option<String>,
    /// Whether a part of the run went unwatched in which any property could have been violated.
    is_partial: bool,
}

impl Coverage {
    /// Says at once what cannot wait.
    pub fn hear(&mut self, news: News, reporter: &Reporter) {
        self.has_caveat |= !matches!(news, News::Probed { .. } | News::Remark(_) | News::Profiled(_));
        self.is_partial |= matches!(news, News::Caveat(_));
        match news {
            News::Probed { module, probed, events } => {
                if probed != Probed::default() {
                    // The C library has more probes in some programs than in others.
                    let most = self.watched.entry(module.name().into()).or_default();
                    *most = probed.max(*most);
                }
                self.matched.extend(&events);
            }
            News::Unprobed(unprobed, events) => {
                self.matched.extend(&events);
                self.unprobed.add(unprobed, &events);
            }
            News::LockCaveat(caveat) | News::Caveat(caveat) => {
                self.first_gap.get_or_insert_with(|| caveat.message.clone());
                reporter.caveat(caveat);
            }
            News::Remark(remark) => reporter.remark(remark),
            News::Shed(_) => {}
            News::Profiled(least) => reporter.begin_profile(least),
        }
    }

    /// Says what has been gathered while modules were probed.
    pub fn catch_up(&mut self, spec: &Spec, reporter: &Reporter) {
        self.unprobed.caveats(spec, false).into_iter().for_each(|caveat| reporter.caveat(caveat));
    }

    /// Says what can be said only at the end, since any library may yet be loaded until then.
    pub fn finish(&mut self, spec: &Spec, reporter: &Reporter) {
        self.unprobed.caveats(spec, true).into_iter().for_each(|caveat| reporter.caveat(caveat));
        if self.watched.is_empty() && !self.has_caveat {
            let help = "describe its locks in a `lock` block, and pass that file with --spec";
            reporter.caveat(Caveat {
                message: "the program loaded none of the functions that the specs name".into(),
                help: spec.properties.is_empty().then(|| help.into()),
            });
        }
    }

    /// The modules that have probes, those with most first.
    pub fn watched(&self) -> Vec<Watched> {
        let mut watched: Vec<_> =
            self.watched.iter().map(|(module, &probed)| Watched { module: module.clone(), probed }).collect();
        watched.sort_by_key(|watched| std::cmp::Reverse(watched.probed));
        watched
    }

    pub fn has_probes_in(&self, file: &Path) -> bool {
        file.file_name().is_some_and(|name| self.watched.contains_key(&*name.to_string_lossy()))
    }

    pub fn has_matched(&self, event: EventId) -> bool {
        self.matched.contains(&event)
    }

    pub fn first_gap(&self) -> Option<String> {
        self.first_gap.clone()
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// How many functions have events that go unseen, by reason.
    pub fn unprobed(&self) -> BTreeMap<String, u64> {
        self.unprobed.counts()
    }
}
