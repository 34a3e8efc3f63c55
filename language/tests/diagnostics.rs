//! Each `diagnostics/NAME.rv` or `.qtl` must be refused with exactly `NAME.stderr`. `BLESS=1` rewrites those files.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

const BUNDLED: &[(&str, &str)] = &[("locks", "const EOWNERDEAD = 130\n"), ("files", "")];

fn main() {
    env::set_current_dir("tests/diagnostics").unwrap();
    let names = fs::read_dir(".").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let trials = names
        .filter(|name| name.ends_with(".rv") || name.ends_with(".qtl"))
        .map(|name| Trial::test(name.clone(), move || check(&name)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn check(name: &str) -> Result<(), Failed> {
    let found = format!("{}\n", rvtrace_language::load(&[name], BUNDLED).err().ok_or("the spec was accepted")?);
    let path = Path::new(name).with_extension("stderr");
    if env::var_os("BLESS").is_some() {
        fs::write(&path, &found)?;
    }
    let expected = fs::read_to_string(path)?;
    if found == expected { Ok(()) } else { Err(format!("expected:\n{expected}\nfound:\n{found}").into()) }
}
