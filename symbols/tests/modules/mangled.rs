use cpp_demangle::Symbol;
use rvtrace_symbols::{demangle, path_of};

use crate::fixture::Fixture;

/// What the C++ library has few or none of.
const RARE: &str = "_ZNK1AcvT_IiEEv _ZN1AcvT_IiEI1BEEv _ZN1BCI21AEi _ZNH1A1fES_ _ZN1AF1fEv _Zli2_xy _Zv23addii \
    _ZZ1fvEs_0 _ZZ1fvE1a__12_ _ZZ1fiEd0_NKUlvE_clEv _ZNK1A1xMUliE0_clEi _ZN1AUt_1fEv _ZGRL1a0_ _ZTcv0_n8_h8_N1A1fEv \
    _Z1fDF16_DF16bDF32xDB8_S_DSDAiDnCdGf _Z1fDv4_fA_iA2_S0_u3ownU2asIiEiS3_ _Z1fM1AKDoFvvREPDOLb1EEDxFYvvES3_Ts1B \
    _Z1fITnjLj1EJEQLb1EEvDpT0_QLb1E _Z1fIL_Z1gvEXadL_Z1xEEEvv _Z1fIiEDTgsnwfp__T_piLi1EEET_ _Z1fIiEDTdaszfL0pK0_Ev \
    _Z1fIiEDTclsr1AIT_EE1gcvT__EtlT_ilEEscT_trEES2_ _Z1fIiEDTqusrT_1asrNT_1bE1csrS0_dn1dES1_ _Z1fIiEDTsoT_fp_n8EEv \
    _Z1fIJiEEDTfLplsZT_flaasPT_EEv _Z1fIiEDTdtptfpT1aIiEonplEv _Z1fIiEDTcmpp_gs1ammstT_Ev _Z1fIiEvNDtfp_E1aENT_1bES3_";

#[test]
fn whatever_the_demangler_can_read_reaches_it() {
    let library = Fixture::build("true").run("nm -j $(c++ -print-file-name=libstdc++.a) 2>/dev/null | grep ^_Z");
    let unscreened = |name: &str| Symbol::new(name).ok()?.demangle().ok();
    for name in library.lines() {
        assert_eq!(demangle(name.as_bytes()), unscreened(name).as_deref().unwrap_or(name));
    }
    for name in RARE.split(' ') {
        assert_eq!(demangle(name.as_bytes()), unscreened(name).expect(name));
    }
}

fn stays_mangled(name: &str) {
    assert_eq!([demangle(name.as_bytes()), path_of(name.as_bytes())], [name; 2]);
}

#[test]
fn a_failure_deep_in_a_name_is_not_tried_in_every_way() {
    for (start, opening, closing, levels) in [
        ("_Z1fDT", "nw", "_iE", 80),
        ("_Z1fDT", "gsdl", "", 80),
        ("_Z1f1a", "S_IL", "EE", 14),
        ("_Z1f", "SaIL", "EE", 14),
        ("_Z", "cvL", "", 20),
        ("_Z", "CI1", "", 20),
        ("_Z1fDT", "nanwdldasrT_IX", "EE1a", 9),
    ] {
        // The name is cut short, has a stray byte, or refers to what it lacks.
        for middle in ["", "?", "SZZ_"] {
            stays_mangled(&[start, &opening.repeat(levels), middle].concat());
            stays_mangled(&[start, &opening.repeat(levels), middle, &closing.repeat(levels)].concat());
        }
    }
}

#[test]
fn a_conversion_is_not_read_twice_at_each_level() {
    stays_mangled(&format!("_ZN1acv{}i{}Ev", "T_I".repeat(29), "E".repeat(29)));
}

#[test]
fn a_rust_name_that_rereads_itself_stays_mangled() {
    let reference = |to: usize| {
        let digits = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        format!("B{}_", String::from_iter([62 * 62, 62, 1].map(|unit| char::from(digits[(to - 1) / unit % 62]))))
    };
    // Each pair has the one before twice, and the first is an `impl` with a path that is not printed.
    let (mut name, mut last) = (format!("IC1fMIC1a{}Eu", "u".repeat(100)), 4);
    for _ in 0..40 {
        let pair = format!("T{0}{0}E", reference(last));
        last = name.len();
        name += &pair;
    }
    stays_mangled(&format!("_R{name}E"));
}
