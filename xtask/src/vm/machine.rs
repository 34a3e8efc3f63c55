//! Boots the machine, and reads what `tests/vm/guest/init` writes to its second serial port.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::build::cannot_start;

/// Plain emulation needs no privilege, and is the same everywhere.
const MACHINE: &str =
    "-accel tcg,thread=single -smp 1 -cpu max -m 1536 -nic none -display none -monitor none -no-reboot";
const BOOT_SECONDS: u64 = 300;

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub name: String,
    pub has_passed: bool,
    pub seconds: String,
    pub output: String,
}

/// Runs the `count` scripts of an archive, each for at most `timeout` seconds. The kernel's messages go to `console`.
pub fn boot(
    kernel: &Path,
    archive: &Path,
    console: &Path,
    timeout: u32,
    count: usize,
    tell: impl FnMut(Outcome),
) -> Result<()> {
    let mut qemu = Command::new("timeout");
    qemu.arg("--foreground").arg((BOOT_SECONDS + count as u64 * u64::from(timeout)).to_string());
    qemu.arg("qemu-system-x86_64").args(MACHINE.split(' ')).arg("-kernel").arg(kernel).arg("-initrd").arg(archive);
    qemu.arg("-append").arg(format!("console=ttyS0 quiet panic=-1 oops=panic cryptomgr.notests TIMEOUT={timeout}"));
    qemu.arg("-serial").arg(format!("file:{}", console.display())).args(["-serial", "stdio"]);
    let mut child = qemu.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().with_context(|| cannot_start(&qemu))?;
    read(BufReader::new(child.stdout.take().context("QEMU has no output")?), tell)?;
    let status = child.wait()?;
    ensure!(status.success(), "QEMU failed or hung ({status}); see {}", console.display());
    Ok(())
}

/// The lines of a script's output start with `|`, and are followed by `ended STATUS SECONDS NAME`.
fn read(lines: impl BufRead, mut tell: impl FnMut(Outcome)) -> io::Result<()> {
    let mut output = String::new();
    for line in lines.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim_end().to_owned();
        match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
            ["ended", status, seconds, name] => tell(Outcome {
                name: name.into(),
                has_passed: status == "0",
                seconds: seconds.into(),
                output: std::mem::take(&mut output),
            }),
            _ => output += &format!("    {}\n", line.strip_prefix('|').unwrap_or(&line)),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_guests_own_line_ends_a_test() {
        let mut all = Vec::new();
        read(&b"|ended 0 1 fake\r\nended 137 9 slow\r\nended 0 2 good\r\n|cut"[..], |outcome| all.push(outcome))
            .unwrap();
        let seen: Vec<_> = all.iter().map(|it| (it.name.as_str(), it.has_passed, it.output.as_str())).collect();
        assert_eq!(seen, [("slow", false, "    ended 0 1 fake\n"), ("good", true, "")]);
    }
}
