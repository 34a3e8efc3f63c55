//! The files that a run reads, which none of its outputs may take the place of.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::failure::Failure;

/// What messages call an argument, where `-` is standard input.
pub fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// The file behind such an argument.
pub fn path(argument: &Path) -> &Path {
    if argument == "-" { Path::new("/dev/stdin") } else { argument }
}

/// `-` is standard input.
pub fn open(path: &Path) -> io::Result<File> {
    let file = if path == "-" { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
    if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) }
}

/// An editor may have saved it as UTF-16, or put a byte order mark first.
pub fn open_text(path: &Path) -> io::Result<impl Read> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?))
}

/// Why a line is not the JSON that it should be. The parser's own place is left out, since it has seen only that line.
pub fn json_fault(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).into()
}

/// Refuses an `--output` that is one of the run's own inputs.
pub fn spare<'a>(output: Option<&Path>, inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    let Some(input) = output.and_then(|output| same_file(output, inputs)) else { return Ok(()) };
    let message = format!("the report would overwrite `{}`, which this run reads", input.display());
    Err(Failure::Refused { message, help: "name another file with --output".into() })
}

/// Whether a path leads to one of these files, or to that of a standard stream.
pub fn is_in_use<'a>(path: &Path, used: impl Iterator<Item = &'a Path>) -> bool {
    same_file(path, used.chain(["/dev/stdin", "/dev/stdout", "/dev/stderr"].map(Path::new))).is_some()
}

/// The first of some paths that leads to the same regular file as another.
pub fn same_file<'a>(path: &Path, mut others: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    let id = |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
    id(path).and_then(|file| others.find(|other| id(other) == Some(file)))
}
