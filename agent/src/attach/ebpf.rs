//! Attaches with the eBPF back end, which stops nothing to do so.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::end::End;
use super::{AttachError, Scope, Unattachable, target};
use crate::ebpf::{Cgroup, Session};
use crate::modules::Catalog;
use crate::run::Run;
use crate::sys::process;
use crate::{EbpfError, Observer};

/// How long a process that was moved into the control group may go unnoticed.
const SURVEY: Duration = Duration::from_millis(100);

pub fn attach(
    plan: probes::Plan,
    scope: &Scope,
    duration: Option<Duration>,
    observer: Arc<dyn Observer>,
) -> Result<(), AttachError> {
    let (process, cgroup) = match scope {
        &Scope::Process(pid) => (Some(target::open(pid).map_err(|reason| AttachError::Process(pid, reason))?), None),
        Scope::Cgroup(path) => (None, Some(Cgroup::open(path).ok_or_else(|| AttachError::NoCgroup(path.clone()))?)),
        Scope::System => (None, None),
    };
    let end = End::new(process).map_err(EbpfError::Refused)?;
    let session = Session::new(&Arc::new(Run::new(Catalog::new(plan), observer, process::raise_limits())), cgroup)?;
    match *scope {
        Scope::Process(pid) => {
            Unattachable::persist(pid, || Ok(session.join(pid)?)).map_err(|reason| AttachError::Process(pid, reason))?
        }
        _ => session.survey(),
    }
    session.begin();
    let start = Instant::now();
    let left = || duration.map(|duration| duration.saturating_sub(start.elapsed()));
    while session.needs_surveys() && left().is_none_or(|left| left > SURVEY) && !end.wait(Some(SURVEY)) {
        session.survey();
    }
    end.wait(left());
    session.stop();
    session.detach();
    Ok(())
}
