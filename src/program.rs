//! The files of a program that is only looked at, and never run, and those of the kernel.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use agent::{Btf, Kernel};
use probes::Plan;
use symbols::{Libraries, Module, ModuleError};

use crate::failure::Failure;
use crate::report::Caveat;

pub struct Program {
    /// Itself first, and then its libraries.
    pub modules: Vec<Arc<Module>>,
    /// One for each library that is missing.
    pub caveats: Vec<Caveat>,
}

impl Program {
    /// A name with no slash is a program in PATH, or else a library that the loader would find.
    pub fn open(name: &OsStr) -> Result<Self, Failure> {
        let refuse = |cause: &dyn std::fmt::Display, help: &str| Failure::Refused {
            message: format!("cannot look into `{}`: {cause}", name.display()),
            help: help.into(),
        };
        let unknown = || {
            let help = match Path::new(name).is_file() {
                true => &format!("for the one in this folder, write `./{}`", name.display()),
                false => "check the name; one without a slash is looked for in PATH, and then among the libraries",
            };
            refuse(&"there is no such program or library", help)
        };
        let path = locate(name).ok_or_else(unknown)?;
        let Libraries { modules, missing } = Libraries::of(&path).map_err(|error| match error {
            ModuleError::Io(cause) if cause.kind() == io::ErrorKind::NotFound => unknown(),
            ModuleError::Io(_) => refuse(&error, "name a file that you can read"),
            ModuleError::NotElf => refuse(&error, "name a compiled program or library; for a script, its interpreter"),
            ModuleError::Foreign | ModuleError::Damaged(_) => {
                refuse(&error, "name a whole program or library for x86-64")
            }
        })?;
        if modules[0].segments().is_empty() {
            return Err(refuse(&"it has nothing to load", "link it into a program or library, and name that"));
        }
        let caveat = |(name, asker): &(String, Arc<Module>)| Caveat {
            message: format!("`{name}`, which `{}` needs, was not found", asker.name()),
            help: Some("install it, or set LD_LIBRARY_PATH as you would to run the program".into()),
        };
        Ok(Self { modules, caveats: missing.iter().map(caveat).collect() })
    }
}

/// What the running kernel has of a plan.
pub fn kernel(plan: &Plan) -> Result<Kernel, Failure> {
    Btf::load().and_then(|btf| Kernel::search(plan, &btf)).map_err(|cause| Failure::Refused {
        message: format!("cannot look into the kernel: {cause}"),
        help: "`rvtrace doctor` shows what this machine allows".into(),
    })
}

fn locate(name: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Some(name.into());
    }
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let in_path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|it| it.join(name)).find(runs);
    in_path.or_else(|| Libraries::find(name.to_str()?))
}
