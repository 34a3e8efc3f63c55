//! Lists and prints the bundled specs.

use agent::Exit;
use specs::BUNDLED;

use crate::failure::Failure;
use crate::printout::{columns, print};

/// The arguments of `rvtrace specs`.
#[derive(Debug, clap::Args)]
pub struct Bundled {
    /// The spec to print; without it, all are listed
    name: Option<String>,
}

pub fn run(bundled: &Bundled) -> Result<Exit, Failure> {
    let Some(wanted) = &bundled.name else {
        let purpose = |text: &str| text.lines().next().and_then(|line| line.strip_prefix("// ")).map(String::from);
        let rows = BUNDLED.iter().map(|&(name, text)| [name.into(), purpose(text).unwrap_or_default()]);
        return print(None, |out| columns(out, "", rows));
    };
    let found = BUNDLED.iter().find(|&&(name, _)| name == wanted.strip_suffix(".rv").unwrap_or(wanted));
    let (_, text) = found.ok_or_else(|| Failure::Refused {
        message: format!("there is no bundled spec `{wanted}`"),
        help: format!("name one of `{}`", Vec::from_iter(BUNDLED.iter().map(|&(name, _)| name)).join("`, `")),
    })?;
    print(None, |out| out.write_all(text.as_bytes()))
}
