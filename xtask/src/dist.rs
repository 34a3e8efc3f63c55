//! Packs rvtrace as a tarball and a Debian package, which have the same files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::{self, succeed};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The arguments with which rvtrace prints a file, and its place under `share/`.
const PRINTED: [(&[&str], &str); 4] = [
    (&["man"], MANUAL_PAGE),
    (&["completions", "bash"], "bash-completion/completions/rvtrace"),
    (&["completions", "zsh"], "zsh/vendor-completions/_rvtrace"),
    (&["completions", "fish"], "fish/vendor_completions.d/rvtrace.fish"),
];
const MANUAL_PAGE: &str = "man/man1/rvtrace.1";
/// With all that they link to.
const DOCUMENTS: [&str; 8] =
    ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "editors", "examples"];

#[derive(clap::Args)]
pub struct Options {
    /// Pack this binary instead of building one
    #[arg(long, value_name = "PATH")]
    rvtrace: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let rvtrace = std::path::absolute(options.rvtrace.map_or_else(build::rvtrace, Ok)?)?;
    let (work, folder) = (tempfile::tempdir()?, build::target_folder()?.join("dist"));
    let (root, name) = (work.path().join("root"), format!("rvtrace-{VERSION}-x86_64-linux"));
    let (tarball, package) =
        (folder.join(format!("{name}.tar.gz")), folder.join(format!("rvtrace_{VERSION}_amd64.deb")));
    fs::create_dir_all(&folder)?;

    install(&rvtrace, &root.join("usr"))?;
    fs::create_dir(root.join("DEBIAN"))?;
    write(&root.join("DEBIAN/control"), control(&root.join("usr"), work.path())?)?;
    // Whatever the umask, every user may read and run it.
    succeed(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&root))?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", &format!("--transform=s/^usr/{name}/")]);
    succeed(tar.arg("--file").arg(&tarball).arg("--directory").arg(&root).arg("usr"))?;
    succeed(Command::new("dpkg-deb").args(["--root-owner-group", "-Zgzip", "--build"]).arg(&root).arg(&package))?;
    println!("{}\n{}", tarball.display(), package.display());
    Ok(())
}

fn install(rvtrace: &Path, prefix: &Path) -> Result<()> {
    let (share, documents) = (prefix.join("share"), prefix.join("share/doc/rvtrace"));
    [&prefix.join("bin"), &documents].into_iter().try_for_each(fs::create_dir_all)?;
    succeed(Command::new("strip").arg(rvtrace).arg("-o").arg(prefix.join("bin/rvtrace")))?;
    for (arguments, place) in PRINTED {
        write(&share.join(place), succeed(Command::new(rvtrace).args(arguments))?)?;
    }
    succeed(Command::new("gzip").args(["--best", "--no-name"]).arg(share.join(MANUAL_PAGE)))?;
    succeed(Command::new("cp").arg("--recursive").args(DOCUMENTS).arg(documents)).map(drop)
}

fn control(prefix: &Path, work: &Path) -> Result<String> {
    // dpkg-shlibdeps works only in what looks like a source package.
    write(&work.join("debian/control"), "")?;
    let mut shlibdeps = Command::new("env");
    shlibdeps.arg("--chdir").arg(work).args(["dpkg-shlibdeps", "-O"]).arg(prefix.join("bin/rvtrace"));
    let libraries = String::from_utf8(succeed(&mut shlibdeps)?)?;
    let depends = libraries.trim().strip_prefix("shlibs:Depends=").context("dpkg-shlibdeps names no library")?;
    let usage = String::from_utf8(succeed(Command::new("du").args(["--summarize", "-k"]).arg(prefix))?)?;
    let size = usage.split('\t').next().unwrap_or_default();
    Ok(format!(
        "Package: rvtrace
Version: {VERSION}
Architecture: amd64
Maintainer: The rvtrace authors
Installed-Size: {size}
Depends: {depends}
Section: devel
Priority: optional
Description: runtime verification for unmodified Linux binaries
 Finds lock-order inversions, deadlocks and violations of your own properties
 in running programs, with no rebuild.
"
    ))
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent().into_iter().try_for_each(fs::create_dir_all)?;
    Ok(fs::write(path, content)?)
}
