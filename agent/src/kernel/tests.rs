use probes::{Form, Integer, Obstacle, Options, TypeKind};
use symbols::{Address, Symbolizer};

use super::*;

const KALLSYMS: &str = "\
0000000000020000 A this_cpu_off
ffffffff9a000000 T _stext
ffffffff9a000100 T __pfx_vfs_write
ffffffff9a000110 T vfs_write
ffffffff9a000200 t vfs_write.cold
ffffffff9a000300 t vfs_copy.isra.0
ffffffff9a000400 t vfs_twice
ffffffff9a000500 t vfs_marked
ffffffff9a000580 t vfs_notrace
ffffffff9a000600 T __traceiter_sched_switch
ffffffff9a000680 T __traceiter_unknown_to_btf
ffffffff9a000700 T __noinstr_text_start
ffffffff9a000710 T vfs_entry
ffffffff9a000800 T __noinstr_text_end
ffffffff9a000900 T _etext
ffffffff9a001000 d rtnl_mutex
ffffffff9a001020 d _kbl_addr_vfs_marked
ffffffff9a002000 t vfs_init
ffffffffc0001000 t vfs_twice\t[made_up]
ffffffffc0000000 t vfs_loaded\t[made_up]
ffffffffc0100000 t vfs_program\t[bpf]
";

fn plan(spec: &str) -> Plan {
    Plan::new(&language::load_text("spec", spec, &[]).unwrap(), Options::default()).unwrap()
}

fn made_up(spec: &str, kallsyms: &str, traceable: Option<&str>) -> io::Result<Kernel> {
    search::search(&plan(spec), &Btf::load().unwrap(), &Symbols::parse(kallsyms), traceable)
}

fn found(pointcut: &str, traceable: Option<&str>) -> Vec<(String, Option<Obstacle>)> {
    let obstacle = |form| if let Form::Hidden(obstacle) = form { Some(obstacle) } else { None };
    let kernel = made_up(&format!("event e() = {pointcut}"), KALLSYMS, traceable).unwrap();
    kernel.found.into_iter().map(|found| (found.name, obstacle(found.form))).collect()
}

fn hidden_addresses() -> String {
    KALLSYMS.lines().map(|line| format!("{:016}{}\n", 0, &line[16..])).collect()
}

#[test]
fn a_glob_finds_what_can_have_a_kprobe() {
    let traceable = "vfs_write\nvfs_copy.isra.0\nvfs_twice\nvfs_marked\nvfs_init\nvfs_entry\nvfs_loaded [made_up]\n";
    let expected = [
        ("vfs_write".into(), None),
        ("vfs_copy".into(), Some(Obstacle::ClonedInKernel)),
        ("vfs_twice".into(), Some(Obstacle::Ambiguous)),
        ("vfs_loaded".into(), None),
    ];
    assert_eq!(found(r#"call kernel:"vfs_*"() except "*twice" | call kernel:vfs_none()"#, Some(traceable)).len(), 3);
    assert_eq!(found(r#"call kernel:"vfs_*"()"#, Some(traceable))[..3], expected[..3]);
    assert_eq!(found("call kernel:vfs_loaded()", None), expected[3..]);
}

#[test]
fn a_name_is_told_that_it_can_have_no_kprobe() {
    for name in ["vfs_marked", "vfs_entry", "vfs_init"] {
        assert_eq!(found(&format!("call kernel:{name}()"), None), [(name.into(), Some(Obstacle::NoKprobe))]);
    }
}

#[test]
fn a_tracepoint_must_be_in_btf() {
    assert_eq!(found(r#"call tracepoint:"*"()"#, None), [("sched_switch".into(), None)]);
}

#[test]
fn the_module_names_code_and_data() {
    let LoadedModule { module, bias, range } = made_up("", KALLSYMS, None).unwrap().module;
    assert_eq!((module.name(), bias), ("[kernel]", 0xffff_ffff_9a00_0000));
    assert!(range.contains(&0xffff_ffff_c000_0008));
    let mut symbolizer = Symbolizer::new(module);
    let function = |address: u64| symbolizer.frames(Address(address - bias)).remove(0).function.map(|name| name.path);
    let addresses = [0xffff_ffff_9a00_01ff, 0xffff_ffff_c000_0008, 0xffff_ffff_c010_0000];
    assert_eq!(addresses.map(function), [Some("vfs_write".into()), Some("vfs_loaded".into()), None]);
    assert_eq!(symbolizer.data_name(Address(0x1008)).unwrap().to_string(), "rtnl_mutex+0x8");
}

#[test]
fn hidden_addresses_leave_probes_but_no_places() {
    let kernel = made_up("event e() = call kernel:vfs_write()", &hidden_addresses(), None).unwrap();
    assert!(matches!(kernel.found[..], [Found { form: Form::Function, .. }]) && kernel.module.range.is_empty());
    let compares = r#"event e() = call kernel:vfs_write() if caller == "vfs_marked""#;
    assert!(made_up(compares, &hidden_addresses(), None).is_err());
    assert_eq!(made_up(compares, KALLSYMS, None).unwrap().extents[0].1, 0x500..0x580);
}

#[test]
fn an_earlier_module_has_the_symbols_that_have_not_moved() {
    let recorded = Symbols::parse(KALLSYMS).module().unwrap();
    let has = |kallsyms: &str| {
        let module = earlier_module(Symbols::parse(kallsyms), recorded.build_id().unwrap())?;
        Some([&b"vfs_write"[..], b"vfs_loaded"].map(|name| module.functions().any(|it| it.name == name)))
    };
    assert_eq!(has(KALLSYMS), Some([true, true]));
    assert_eq!(has(&KALLSYMS.replace("ffffffff9a", "ffffffff8c")), Some([true, false]));
    assert_eq!(has(&KALLSYMS.replace("000110 T", "000120 T")), None);
    assert_eq!(has(&hidden_addresses()), None);
}

#[test]
fn the_running_kernel_gives_types_and_fields() {
    let spec = "event e() = call kernel:vfs_write() | call tracepoint:sched:sched_switch()";
    let (btf, plan) = (Btf::load().unwrap(), plan(spec));
    let kernel = Kernel::search(&plan, &btf).unwrap();
    let (types, [write, switch]) = (kernel.types(), [0, 1].map(|index| kernel.found[index].address));
    let field = |pointer, name| match types.kind(pointer) {
        TypeKind::Pointer(record) => types.field(record, name),
        other => panic!("{other:?} is no pointer"),
    };
    let inode = field(types.of_argument(write, 0).unwrap(), "f_inode").unwrap();
    assert_eq!(field(inode.ty, "i_ino").unwrap().offset, u64::from(btf.offset_of("inode.i_ino").unwrap()));
    assert_eq!(types.kind(types.of_result(write).unwrap()), TypeKind::Integer(Integer { bytes: 8, signed: true }));
    assert_eq!([3, 4].map(|index| types.lacks_argument(write, index)), [false, true]);
    assert!(kernel.prototype(write).unwrap().starts_with("(struct file *file, const char *buf, size_t count"));

    let previous = types.of_argument(switch, 1).unwrap();
    assert!(matches!(types.kind(field(previous, "comm").unwrap().ty), TypeKind::Array(_)));
    assert_eq!(field(previous, "in_execve").unwrap().bits.map(|(_, width)| width), Some(1));
    assert!(field(previous, "tgdi").unwrap_err().cure().starts_with("its fields are `tgid`"));
}
