use super::*;

const STRINGS: &str = "\0int\0inner\0outer\0first\0flag\0part\0alias\0";

fn name(text: &str) -> u32 {
    STRINGS.find(&format!("\0{text}\0")).unwrap() as u32 + 1
}

fn file(types: &[&[u32]], strings: &str) -> Vec<u8> {
    let length = 4 * types.concat().len() as u32;
    let words = [&[0x1_eb9f, 24, 0, length, length, strings.len() as u32], &types.concat()[..]].concat();
    words.iter().flat_map(|word| word.to_le_bytes()).chain(strings.bytes()).collect()
}

/// `struct inner { int first; int flag: 3; }` and `struct outer { int first; union { const alias part; }; }`
fn made_up() -> Vec<u8> {
    let types: [&[u32]; 6] = [
        &[name("int"), 1 << 24, 4, 1 << 24 | 32],
        &[name("inner"), 1 << 31 | 4 << 24 | 2, 8, name("first"), 1, 0, name("flag"), 1, 3 << 24 | 42],
        &[name("alias"), 8 << 24, 2],
        &[0, 10 << 24, 3],
        &[0, 5 << 24 | 1, 8, name("part"), 4, 0],
        &[name("outer"), 4 << 24 | 2, 16, name("first"), 1, 0, 0, 5, 64],
    ];
    file(&types, STRINGS)
}

#[test]
fn a_path_goes_through_anonymous_members_typedefs_and_qualifiers() {
    let btf = Btf::index(made_up(), None).unwrap();
    let offsets = ["outer.part", "outer.part.flag", "outer.flag", "outer.first.first", "out.first"];
    assert_eq!(offsets.map(|path| btf.offset_of(path)), [Some(8), Some(13), None, None, None]);
    assert_eq!((btf.size_of("outer"), btf.size_of("int")), (Some(16), None));
    assert_eq!(btf.type_name(4), "const alias");
}

#[test]
fn later_kinds_and_older_bit_fields_are_understood() {
    let types: [&[u32]; 6] = [
        &[name("int"), 1 << 24, 4, 2 << 16 | 4],
        &[name("flag"), 17 << 24, 1, u32::MAX],
        &[0, 1 << 31 | 19 << 24 | 1, 8, name("first"), 0, 1],
        &[name("alias"), 18 << 24, 3],
        &[name("outer"), 4 << 24 | 2, 16, name("first"), 4, 0, name("flag"), 1, 100],
        &[name("inner"), 1 << 31 | 7 << 24, 0],
    ];
    let btf = Btf::index(file(&types, STRINGS), None).unwrap();
    let members = btf.members(btf.item(5));
    assert_eq!(Vec::from_iter(members.iter().map(|it| (it.bit_offset, it.bits))), [(0, 0), (102, 4)]);
    let wide = btf.bare(members[0].ty);
    assert_eq!((wide.kind, wide.size(), wide.is_signed()), (Kind::Enumeration, 8, true));
    assert_eq!(btf.type_name(6), "union inner");
}

#[test]
fn a_module_numbers_on_from_the_kernel() {
    let own = STRINGS.len() as u32;
    let module = file(&[&[own, 4 << 24 | 1, 24, name("part"), 6, 64]], "mine\0");
    let btf = Btf::index(module, Some(Btf::index(made_up(), None).unwrap())).unwrap();
    assert_eq!((btf.offset_of("mine.part.part"), btf.size_of("inner")), (Some(16), Some(8)));
    assert_eq!(btf.type_name(7), "struct mine");
}

#[test]
fn damage_is_refused_or_borne() {
    let whole = made_up();
    assert!((0..whole.len()).all(|length| Btf::index(whole[..length].to_vec(), None).is_err()));
    for (place, byte) in (0..whole.len()).flat_map(|place| [0, 3, 4, 5, 0xff].map(|byte| (place, byte))) {
        let mut bytes = whole.clone();
        bytes[place] = byte;
        if let Ok(btf) = Btf::index(bytes, None) {
            btf.offset_of("outer.part.flag");
            assert!(btf.type_name(4).len() < 1000);
        }
    }
}

#[test]
fn the_running_kernel_agrees_with_the_c_library() {
    let btf = Btf::load().unwrap();
    assert_eq!(btf.size_of("pt_regs"), Some(21 * 8));
    assert_eq!(btf.offset_of("pt_regs.di"), Some(std::mem::offset_of!(libc::user_regs_struct, rdi) as u32));
    assert!(btf.offset_of("task_struct.thread.fsbase") > btf.offset_of("task_struct.thread"));
}
