use super::{assert_fails, launch};

/// Each line is some instructions, and after `=>` the low bits of `%d` in hexadecimal.
#[track_caller]
fn check(declarations: &str, table: &str) {
    for line in table.trim().lines() {
        let (body, expected) = line.split_once(" => ").unwrap();
        let result = launch(declarations, body, 1, 1).unwrap_or_else(|fault| panic!("{fault:?}"));
        let found = format!("{:016x}", result[0]);
        assert_eq!(&found[16 - expected.len()..], expected, "{body}");
    }
}

#[test]
fn integers() {
    check(
        "",
        "
        add.sat.s32 %d, 0x7fffffff, 1 => 7fffffff
        sub.sat.s32 %d, -2147483648, 1 => 80000000
        mul.hi.s32 %d, -2, 3 => ffffffff
        mul.hi.u64 %d, -1, -1 => fffffffffffffffe
        mul.wide.s16 %d, 0xffff, 2 => fffffffe
        mad.wide.u32 %d, -1, 2, 3 => 0000000200000001
        mul24.lo.s32 %d, 0x1ffffff, 5 => fffffffb
        div.s32 %d, -7, 2 => fffffffd
        rem.s32 %d, -7, 2 => ffffffff
        div.u32 %d, 5, 0 => ffffffff
        min.s16 %d, 0x8000, 1 => 8000
        min.u16 %d, 0x8000, 1 => 0001
        sad.s32 %d, -3, 4, 10 => 00000011
        dp4a.s32.u32 %d, 0xff020304, 0x01010101, 1 => 00000009
        add.cc.u64 %a, -1, 1; addc.u64 %d, 5, 0 => 06
        sub.cc.u32 %a, 0, 1; subc.cc.u32 %a, 0, 0; subc.u32 %d, 5, 0 => 04
        mad.lo.cc.u32 %a, -1, 1, 1; madc.hi.u32 %d, -1, 4, 0 => 00000004
    ",
    );
}

#[test]
fn bits() {
    check(
        "",
        "
        shl.b32 %d, 1, 32 => 00000000
        shr.s32 %d, 0x80000000, 99 => ffffffff
        shr.u16 %d, -1, 4 => 0fff
        clz.b32 %d, 0 => 20
        brev.b32 %d, 6 => 60000000
        bfind.s32 %d, -5 => 02
        bfind.shiftamt.u32 %d, 0 => ffffffff
        bfe.s32 %d, 0xf00, 8, 4 => ffffffff
        bfe.u32 %d, 0xf0000000, 30, 8 => 00000003
        bfi.b32 %d, 0xab, 0xffffffff, 8, 12 => fff0abff
        bmsk.clamp.b32 %d, 4, 8 => 00000ff0
        szext.wrap.s32 %d, 0x80, 8 => ffffff80
        shf.l.wrap.b32 %d, 0x80000000, 1, 33 => 00000003
        shf.r.clamp.b32 %d, 1, 2, 40 => 00000002
        prmt.b32 %d, 0x33221180, 0x77665544, 0x8741 => ff774411
        lop3.b32 %d, 0xf0, 0xcc, 0xaa, 0x1e => 1e
        fns.b32 %d, 0xaa, 0, 3 => 05
        mov.b64 {%a, %b}, 0x100000002; mov.b64 %d, {%b, %a} => 0000000200000001
    ",
    );
}

#[test]
fn floats() {
    check(
        "",
        "
        add.rp.f32 %d, 1.0, 0f00000001 => 3f800001
        add.rp.ftz.f32 %d, 1.0, 0f00000001 => 3f800000
        sub.rm.f32 %d, 1.0, 1.0 => 80000000
        mul.rz.f32 %d, 0f7f000000, 4.0 => 7f7fffff
        fma.rn.sat.f32 %d, 2.0, 2.0, 1.0 => 3f800000
        div.rz.f64 %d, 1.0, 10.0 => 3fb9999999999999
        sqrt.rp.f32 %d, 2.0 => 3fb504f4
        div.rn.f32 %d, 0.0, 0.0 => 7fffffff
        ex2.approx.f32 %d, 3.0 => 41000000
        rcp.approx.ftz.f64 %d, 3.0 => 3fd5555500000000
        min.f32 %d, 0f7fffffff, 2.0 => 40000000
        min.NaN.f32 %d, 0f7fffffff, 2.0 => 7fffffff
        min.f32 %d, 0.0, -0.0 => 80000000
        copysign.f32 %d, -1.0, 2.0 => c0000000
        mov.b32 %a, 0x3c004000; add.f16x2 %d, %a, %a => 40004400
        mov.b64 %a, 0x3f80000040000000; fma.rn.f32x2 %d, %a, %a, %a => 4000000040c00000
        mov.b16 %a, 0x4040; fma.rn.bf16 %d, %a, %a, %a => 4140
    ",
    );
}

#[test]
fn conversions_and_comparisons() {
    check(
        "",
        "
        cvt.s32.s8 %d, 0x80 => ffffff80
        cvt.sat.u8.s32 %d, -5 => 00
        cvt.rni.s32.f32 %d, 2.5 => 00000002
        cvt.rmi.s32.f64 %d, -0.5 => ffffffff
        cvt.rzi.u32.f32 %d, 0f7f000000 => ffffffff
        cvt.rzi.s32.f32 %d, 0f7fffffff => 00000000
        cvt.rz.f32.u64 %d, -1 => 5f7fffff
        cvt.rn.f64.u64 %d, -1 => 43f0000000000000
        cvt.rpi.f32.f32 %d, 1.25 => 40000000
        cvt.rn.f16.f32 %d, 65520.0 => 7c00
        cvt.rn.f16x2.f32 %d, 1.0, 2.0 => 3c004000
        mov.b16 %a, 1; cvt.f32.f16 %d, %a => 33800000
        set.lt.u32.s32 %d, -1, 0 => ffffffff
        set.ltu.f32.f32 %d, 0f7fffffff, 0.0 => 3f800000
        setp.lo.u32 %p|%q, -1, 0; selp.u32 %d, 1, 2, %q => 01
        setp.eq.u32 %q, 0, 0; setp.eq.and.u32 %p, 0, 0, !%q; @!%p mov.u32 %d, 9 => 09
        slct.u32.s32 %d, 1, 2, -1 => 02
        testp.subnormal.f32 %p, 0f00000001; selp.u32 %d, 1, 2, %p => 01
    ",
    );
}

const VARIABLES: &str = "
    .global .align 16 .u32 words[4] = {1, 2, -3};
    .global .u8 packed[3] = {7, 0xff(generic(words)+4), 0xff00(generic(words)+4)};
    .shared .u32 tile[2];";

#[test]
fn memory_and_jumps() {
    check(
        VARIABLES,
        "
        ld.global.s32 %d, [words+8] => fffffffffffffffd
        ld.global.u32 %d, [words+12] => 00000000
        mov.u64 %a, words; ld.v2.u64 {%a, %d}, [%a] => 00000000fffffffd
        ld.u8 %a, [packed+1]; sub.u64 %d, %a, words => 04
        ld.shared.u32 %d, [tile] => cdcdcdcd
        .local .u32 own; ld.local.u32 %d, [own] => cdcdcdcd
        cvta.to.shared.u64 %a, tile; st.shared.u32 [%a+4], 5; ld.u32 %d, [tile+4] => 05
        atom.inc.u32 %a, [words], 1; ld.u32 %d, [words] => 00
        atom.dec.u32 %a, [words+12], 9; ld.u32 %d, [words+12] => 09
        atom.cas.b32 %a, [words], 1, 8; atom.max.s32 %d, [words], -1 => 08
        t: .branchtargets x, y; brx.idx 1, t; x: add.u32 %d, %d, 1; y: add.u32 %d, %d, 2 => 02
        { bra x; mov.u32 %d, 1; x: } { bra x; mov.u32 %d, 2; x: } => 00
    ",
    );
}

#[test]
fn faults() {
    for (body, code, text) in [
        ("add.fancy.u32 %d, 1, 2", 715, "has no `.fancy` here"),
        ("add.ftz.u32 %d, 1, 2", 715, "has no `.ftz` here"),
        ("mov.u32 %d, %pm0", 715, "has no `%pm0`"),
        (
            "tex.1d.v4.s32.s32 {%a, %b, %c, %d}, [t, {%a}]",
            715,
            "`tex.1d",
        ),
        (
            "ld.u32 %d, [words+16]",
            700,
            "at offset 16 of an allocation of 16 bytes",
        ),
        ("ld.u32 %d, [words+-4]", 700, "at offset -4 of"),
        ("ld.u32 %d, [0]", 700, "null pointer"),
        (
            "ld.v2.u32 {%a, %b}, [words+4]",
            716,
            "not aligned to 8 bytes",
        ),
        (
            "st.shared.u32 [tile+8], 0",
            700,
            "the shared variable `tile` of 8 bytes",
        ),
        (
            "ld.global.u32 %d, [tile]",
            700,
            "not in the instruction's address space",
        ),
        (
            ".local .u32 own; st.u32 [own+4], 0",
            700,
            "a stack frame of 4 bytes",
        ),
        (
            "mov.u64 %a, words; call %a, ()",
            700,
            "is not a device function",
        ),
    ] {
        assert_fails(launch(VARIABLES, body, 1, 1), code, text);
    }
    let endless = launch(".func again() { call again; }", "call again", 1, 1);
    assert_fails(endless, 700, "the stack overflows");
    // Only an instruction that is reached can fail.
    check(
        "",
        "setp.eq.u32 %p, 0, 1; @%p pmevent 1; mov.u32 %d, 1 => 01",
    );
}
