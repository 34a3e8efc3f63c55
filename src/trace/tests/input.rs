use std::io::Write;

use super::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn compressed_files_may_be_joined_but_not_cut() {
    for compress in [gzip, zstd] {
        let joined = [compress(b"tick\nclo"), compress(b"se,3\n")].concat();
        assert_eq!(records(&joined), ["tick()", "close(3)"]);
        let cut = read_in_pieces(&joined[..joined.len() - 1], usize::MAX);
        assert!(cut.error.as_ref().is_some_and(|error| error.contains("cannot read it")), "{cut:?}");
    }
}

#[test]
fn utf16_is_read_by_its_mark() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = "\u{feff}open\té\t3\r\n".encode_utf16().flat_map(order).collect();
        assert_eq!(records(bytes), [r#"open("é", 3)"#]);
    }
}

#[test]
fn joined_files_may_each_have_a_mark() {
    for files in [
        ["open,a,3\n", "close,3\n"],
        ["tick\r", "\"close\";3\r"],
        ["event,file,fd\nopen,a,3\n", "fd,event\n3,close\n"],
        ["fd,event\n,tick\n", "3,close\n"],
        ["{\"event\":\"tick\"}\n", "{\"event\":\"close\",\"fd\":3}\n"],
    ] {
        let [first, second] = files;
        let marked = read(String::from_iter(["", first, "", second, ""].map(|file| format!("\u{feff}{file}"))));
        assert_eq!(marked.records[1..], ["close(3)"], "{files:?}");
        assert_eq!(format!("{marked:?}"), format!("{:?}", read(files.concat())));
    }
    assert_eq!(records("open,\u{feff}a,3\n"), [r#"open("\u{feff}a", 3)"#]);
}

#[test]
fn the_records_before_a_line_that_is_not_text_are_read() {
    let reading = read(b"tick\r\nopen,\"a\r\ncaf\xe9\",3\r\ntick\r\n");
    assert_eq!((reading.records, reading.error.unwrap()), (vec!["tick()".into()], "3: the line is not UTF-8".into()));
}

#[test]
fn a_record_has_a_limit() {
    let error = |trace: String| read_in_pieces(trace.as_bytes(), usize::MAX).error;
    assert_eq!(error(format!("tick\nopen,{},3\n", "x".repeat(LONGEST_RECORD - 7))), None);
    let too_long = error(format!("tick\nopen,{},3\n", "x".repeat(LONGEST_RECORD - 6)));
    assert_eq!(too_long.unwrap(), "2: the line is over the limit of 4 MiB");
    let unclosed = error(format!("tick\nopen,\"{}\",3\n", format!("{:999}\n", "").repeat(5000)));
    assert!(unclosed.unwrap().starts_with("2: a quoted field is not closed"));
}

#[test]
fn a_record_is_passed_on_as_soon_as_its_line_ends() {
    for line in ["tick\n", "tick\r", "event\ntick\n", "open;\"a,\";3\n", "{\"event\":\"tick\"}\n"] {
        let (source, mut writer) = io::pipe().unwrap();
        let mut batches = crate::trace::read(&SPEC, source).unwrap();
        writer.write_all(line.as_bytes()).unwrap();
        assert!(batches.any(|batch| batch.census.records == 1));
    }
}
