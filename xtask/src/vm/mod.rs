//! Runs the tests whose probes see a whole kernel, in a virtual machine with a kernel of its own.

mod debian;
mod image;
mod machine;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::build;
use debian::Kernel;
use image::Image;

const TESTS: &str = "tests/vm";
/// Each program that is needed, and its Debian package.
const TOOLS: [(&str, &str); 7] = [
    ("qemu-system-x86_64", "qemu-system-x86"),
    ("busybox", "busybox-static"),
    ("apt-get", "apt"),
    ("dpkg-deb", "dpkg"),
    ("cc", "gcc"),
    ("make", "make"),
    ("strip", "binutils"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Test this binary, and build none
    #[arg(long, value_name = "PATH")]
    rvtrace: Option<PathBuf>,
    /// Run this bash script in place of the tests, and show its output; may be repeated
    #[arg(long = "script", value_name = "PATH", conflicts_with = "filter")]
    scripts: Vec<PathBuf>,
    /// Put this program on the PATH too, with its libraries; may be repeated
    #[arg(long = "with", value_name = "PATH")]
    programs: Vec<PathBuf>,
    /// How long each test may take
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u32,
}

pub fn run(options: &Options) -> Result<()> {
    require_tools()?;
    let scripts = scripts(options)?;
    let rvtrace = options.rvtrace.clone().map_or_else(build::rvtrace, Ok)?;
    let folder = build::target_folder()?.join("vm");
    let kernel = Kernel::fetch(&folder)?;
    let work = tempfile::tempdir_in(&folder)?;

    let image = Image::new(work.path().join("root"))?;
    image.add_stripped(&rvtrace, "rvtrace")?;
    for program in ["bash", "busybox"].into_iter().filter_map(in_path).chain(options.programs.clone()) {
        image.add_program(&program)?;
    }
    for source in files(TESTS, "c")? {
        let program = work.path().join(source.file_stem().context("a source has no name")?);
        build::c_program(&source.to_string_lossy(), &[], &program)?;
        image.add_program(&program)?;
    }
    image.add("modules", &kernel.modules(&files(&format!("{TESTS}/modules"), "c")?)?)?;
    image.add("specs", &files("specs", "rv")?)?;
    image.add("tests", &scripts)?;
    image.add(
        ".",
        &["tests/vm/guest/init", "tests/vm/guest/attaching.bash", "tests/scripts/prelude.bash"].map(in_root),
    )?;

    let (archive, console) = (image.pack()?, folder.join("console.log"));
    println!("running {} on Linux {}", scripts.len(), kernel.release);
    let (mut ran, mut failed) = (0, 0);
    machine::boot(&kernel.image(), &archive, &console, options.timeout, scripts.len(), |outcome| {
        println!(
            "test {} ... {} ({} s)",
            outcome.name,
            if outcome.has_passed { "ok" } else { "FAILED" },
            outcome.seconds
        );
        if !outcome.has_passed || !options.scripts.is_empty() {
            print!("{}", outcome.output);
        }
        (ran, failed) = (ran + 1, failed + usize::from(!outcome.has_passed));
    })?;
    ensure!(ran == scripts.len(), "the machine stopped after {ran} of {}; see {}", scripts.len(), console.display());
    ensure!(failed == 0, "{failed} of {ran} failed");
    println!("{ran} passed");
    Ok(())
}

fn scripts(options: &Options) -> Result<Vec<PathBuf>> {
    if !options.scripts.is_empty() {
        return Ok(options.scripts.clone());
    }
    let filter = options.filter.as_deref().unwrap_or_default();
    let mut scripts = files(TESTS, "sh")?;
    scripts.retain(|script| script.file_stem().is_some_and(|name| name.to_string_lossy().contains(filter)));
    ensure!(!scripts.is_empty(), "no test of {TESTS} has `{filter}` in its name");
    Ok(scripts)
}

fn require_tools() -> Result<()> {
    let missing: Vec<_> =
        TOOLS.iter().filter(|(tool, _)| in_path(tool).is_none()).map(|&(_, package)| package).collect();
    ensure!(
        missing.is_empty(),
        "these Debian packages are missing: {}; scripts/install-packages installs them",
        missing.join(" ")
    );
    Ok(())
}

fn in_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn in_root(path: impl AsRef<Path>) -> PathBuf {
    build::root().join(path)
}

/// Those of a folder of the repository that have an extension, in order.
fn files(folder: &str, extension: &str) -> Result<Vec<PathBuf>> {
    let mut all = fs::read_dir(in_root(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    all.retain(|path| path.extension().is_some_and(|its| its == extension));
    all.sort();
    Ok(all)
}
