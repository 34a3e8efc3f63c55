//! `--max-overhead`, and the words for what it sheds. The agent measures and chooses.

use agent::Shedding;
use language::spec::{EventId, Spec};
use probes::{Part, Plan};

use crate::observer::OnDeadlock;
use crate::report::{Caveat, join, list};

#[derive(Debug, clap::Args)]
pub struct Overhead {
    /// Shed the costliest probes once they add more than this to the program's time, as in 5%
    #[arg(long, value_name = "PERCENT", value_parser = share, allow_hyphen_values = true)]
    max_overhead: Option<f64>,
}

impl Overhead {
    pub fn limit(&self, plan: &mut Plan, spec: &Spec, on_deadlock: OnDeadlock) {
        self.max_overhead.inspect(|&share| plan.limit_overhead(spec, share, on_deadlock != OnDeadlock::Report));
    }
}

fn share(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').unwrap_or(text).trim();
    let is_decimal = number.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    match number.parse::<f64>().ok().filter(|_| is_decimal) {
        None => Err("expected a percentage, such as 5% or 0.5%".into()),
        Some(_) if !text.ends_with('%') => Err(format!("it needs a percent sign, as in {number}%")),
        Some(percent) if percent <= 0.0 => Err("it must be above 0%, since every probe costs something".into()),
        Some(percent) if percent > 100.0 => Err("it can be 100% at most; without the option there is no limit".into()),
        Some(percent) => Ok(percent / 100.0),
    }
}

/// Probes that stop. Shares are of the program's own time.
#[derive(Clone, Debug)]
pub struct Shed {
    pub events: Vec<EventId>,
    pub locks: bool,
    pub share: f64,
    pub budget: f64,
}

impl From<Shedding> for Shed {
    fn from(Shedding { parts, share, budget }: Shedding) -> Self {
        let events = parts.iter().filter_map(|part| if let Part::Event(event) = part { Some(*event) } else { None });
        Self { events: events.collect(), locks: parts.contains(&Part::Locks), share, budget }
    }
}

/// The same by name, with the properties that are judged no further.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Dropped {
    pub events: Vec<String>,
    pub locks: bool,
    pub overhead: f64,
    pub properties: Vec<String>,
}

impl Dropped {
    pub fn caveat(&self, budget: f64) -> Caveat {
        let (probes, cost, budget) = (self.probes(), percent(self.overhead), percent(budget));
        let names = join(self.properties.iter().map(|name| format!("`{name}`")), usize::MAX);
        let unjudged = match self.properties.len() {
            0 => String::new(),
            1 => format!("; {names} is judged no further"),
            _ => format!("; {names} are judged no further"),
        };
        Caveat {
            message: format!(
                "shed the probes of {probes}, which added about {cost} to the program's time, \
                 to keep within `--max-overhead {budget}`{unjudged}"
            ),
            help: Some("raise the limit, or probe what the program does less often".into()),
        }
    }

    pub fn summary(&self) -> String {
        let unjudged = if self.locks { "; no verdict on the lock checks" } else { "" };
        format!("shed the probes of {}, at an overhead of about {}{unjudged}", self.probes(), percent(self.overhead))
    }

    fn probes(&self) -> String {
        match (self.locks, self.events.is_empty()) {
            (true, true) => "all locks".into(),
            (true, false) => format!("all locks and of {}", list(&self.events)),
            (false, _) => list(&self.events),
        }
    }
}

pub fn costly_guards(share: f64) -> Caveat {
    Caveat {
        message: format!(
            "the probes that `enforce` or `--on-deadlock` needs add about {} to the program's time, \
             which is over `--max-overhead`",
            percent(rounded(share))
        ),
        help: Some(
            "they guard the program, so they are never shed; without that clause or option they would be".into(),
        ),
    }
}

/// An estimate has two digits that mean something.
pub fn rounded(share: f64) -> f64 {
    format!("{share:.1e}").parse().unwrap_or(share)
}

fn percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}
