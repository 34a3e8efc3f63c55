use std::fs::{self, File};

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use rvtrace_symbols::Module;

use crate::fixture::Fixture;

fn alter(fixture: &Fixture, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(fixture.path("app")).unwrap();
    change(&mut bytes);
    fs::write(fixture.path("app"), bytes).unwrap();
}

#[test]
fn symbols_whose_names_all_overlap_count_as_absent() {
    let fixture = Fixture::build("seq -f 'symbol_%g:' 2000 | cc -shared -xassembler - -Wl,-z,noexecstack -o app");
    assert!(fixture.module().has_symbols());
    alter(&fixture, |bytes| {
        let file = ElfFile64::<LittleEndian>::parse(&bytes[..]).unwrap();
        let (start, size) = file.section_by_name(".strtab").unwrap().file_range().unwrap();
        bytes[start as usize..][..size as usize - 1].fill(b'a');
    });
    assert!(!fixture.module().has_symbols());
}

#[test]
fn a_file_with_thousands_of_segments_is_refused() {
    let fixture = Fixture::build("cc bank.c -o app && truncate -s 1M app");
    alter(&fixture, |bytes| bytes[56..58].copy_from_slice(&5000_u16.to_le_bytes()));
    let error = Module::open(&File::open(fixture.path("app")).unwrap(), &fixture.path("app")).unwrap_err();
    assert_eq!(error.to_string(), "it is damaged: it has too many program headers");
}

#[test]
fn frames_with_a_vast_common_entry_are_passed_over() {
    for (letters, is_read) in [(1, true), (2000, false)] {
        let fixture = Fixture::build(&format!("cc -no-pie -Wa,--defsym,LETTERS={letters} common_entry.s -o app"));
        assert_eq!(fixture.module().unwind_rule(fixture.function("bare")).is_some(), is_read);
    }
}
