//! Debian's cloud kernel and its headers, which are unpacked and never installed.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::succeed;

const LATEST: &str = "linux-image-cloud-amd64";
/// Those of Debian's modules that the tests load.
const MODULES: [&str; 1] = ["drivers/block/loop.ko"];

pub struct Kernel {
    pub release: String,
    /// Where its packages are unpacked.
    root: PathBuf,
}

impl Kernel {
    /// Downloads the one that apt knows as the latest, unless `cache` has it.
    pub fn fetch(cache: &Path) -> Result<Self> {
        let image = dependencies(LATEST, &["linux-image-"]).ok().and_then(|mut all| all.pop());
        let image = image.with_context(|| format!("apt does not know {LATEST}; run `apt-get update`, on Debian"))?;
        let release = image.trim_start_matches("linux-image-").to_owned();
        let root = cache.join(&release);
        if !root.exists() {
            fs::create_dir_all(cache)?;
            let (downloads, headers) = (tempfile::tempdir_in(cache)?, format!("linux-headers-{release}"));
            let packages =
                [dependencies(&headers, &["linux-headers-", "linux-kbuild-"])?, vec![headers, image]].concat();
            eprintln!("downloading {}", packages.join(", "));
            let download = r#"cd "$0" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$@" &&
                for package in *.deb; do dpkg-deb --extract "$package" root || exit; done"#;
            succeed(Command::new("sh").args(["-c", download]).arg(downloads.path()).args(packages))
                .context("cannot download the kernel; if Debian has replaced it, run `apt-get update`")?;
            fs::rename(downloads.path().join("root"), &root)?;
        }
        Ok(Self { release, root })
    }

    pub fn image(&self) -> PathBuf {
        self.root.join(format!("boot/vmlinuz-{}", self.release))
    }

    /// Builds a module from each source, and returns them with those of Debian's.
    pub fn modules(&self, sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (folder, release) = (self.root.join("built"), &self.release);
        fs::create_dir_all(&folder)?;
        let mut all = Vec::from(MODULES.map(|path| self.root.join(format!("lib/modules/{release}/kernel/{path}"))));
        let mut objects = String::from("obj-m :=");
        for source in sources {
            let name = source.file_stem().context("a source has no name")?.to_string_lossy();
            let link = folder.join(format!("{name}.c"));
            if link.read_link().ok().as_ref() != Some(source) {
                _ = fs::remove_file(&link);
                symlink(source, link)?;
            }
            objects += &format!(" {name}.o");
            all.push(folder.join(format!("{name}.ko")));
        }
        fs::write(folder.join("Kbuild"), objects + "\n")?;
        // The makefile of the flavour only includes the common one, by the path at which it would be installed.
        let headers = |release: &str| self.root.join(format!("usr/src/linux-headers-{release}"));
        let common = headers(&release.replace("cloud-amd64", "common")).join("Makefile");
        let mut make = Command::new("make");
        make.arg("-C").arg(headers(release)).arg("-f").arg(common).arg(format!("M={}", folder.display()));
        succeed(make.args(["--silent", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"]))?;
        Ok(all)
    }
}

/// The packages that one depends on, of those whose names have one of some prefixes.
fn dependencies(package: &str, prefixes: &[&str]) -> Result<Vec<String>> {
    let listing = String::from_utf8(succeed(Command::new("apt-cache").args(["depends", package]))?)?;
    let names = listing.lines().filter_map(|line| line.trim().strip_prefix("Depends: "));
    Ok(names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix))).map(String::from).collect())
}
