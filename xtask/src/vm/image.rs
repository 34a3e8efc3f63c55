//! The machine's only file system, an initramfs.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::{cannot_start, succeed};

/// A folder that will be the machine's root.
pub struct Image(PathBuf);

impl Image {
    pub fn new(root: PathBuf) -> Result<Self> {
        fs::create_dir_all(root.join("bin"))?;
        Ok(Self(root))
    }

    /// Copies files into one of its folders.
    pub fn add(&self, folder: impl AsRef<Path>, files: &[PathBuf]) -> Result<()> {
        let folder = self.0.join(folder);
        fs::create_dir_all(&folder)?;
        files.iter().try_for_each(|file| {
            let copied = fs::copy(file, folder.join(file.file_name().unwrap_or_default()));
            copied.map(drop).with_context(|| format!("cannot copy {}", file.display()))
        })
    }

    pub fn add_program(&self, program: &Path) -> Result<()> {
        self.add("bin", &[program.into()])?;
        self.add_libraries(program)
    }

    /// Emulation makes every megabyte slow to unpack.
    pub fn add_stripped(&self, program: &Path, name: &str) -> Result<()> {
        succeed(Command::new("strip").arg(path::absolute(program)?).arg("-o").arg(self.0.join("bin").join(name)))?;
        self.add_libraries(program)
    }

    /// Each has the path that it has here.
    fn add_libraries(&self, program: &Path) -> Result<()> {
        let mut ldd = Command::new("ldd");
        // It fails on a static program, which needs none.
        let listing = ldd.arg(program).output().with_context(|| cannot_start(&ldd))?.stdout;
        for library in String::from_utf8(listing)?.split_whitespace().filter_map(|word| word.strip_prefix('/')) {
            self.add(Path::new(library).parent().unwrap_or(Path::new(".")), &[Path::new("/").join(library)])?;
        }
        Ok(())
    }

    /// Writes the archive beside the folder.
    pub fn pack(self) -> Result<PathBuf> {
        let (archive, pack) =
            (self.0.with_extension("cpio"), r#"cd "$0" && find . | busybox cpio -o -H newc -R 0:0 >"$1""#);
        succeed(Command::new("sh").args(["-c", pack]).args([&self.0, &archive]))?;
        Ok(archive)
    }
}
