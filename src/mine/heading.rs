//! The first lines of a mined spec, which show whether anyone has edited it since.

const ORIGIN: &str = "// Proposed by `rvtrace mine`. It says what some runs did, which may be less than is allowed.";

pub fn with_heading(body: &str) -> String {
    let checksum = crc32fast::hash(body.as_bytes());
    format!("{ORIGIN}\n// `mine` replaces this file only while the rest has the checksum {checksum:08x}.\n{body}")
}

pub fn is_unedited(file: &[u8]) -> bool {
    str::from_utf8(file).is_ok_and(|text| text.splitn(3, '\n').nth(2).is_some_and(|body| with_heading(body) == text))
}
