use super::validate;
use crate::ir::{Program, Statement, parse};

const DECLARATIONS: &str = r#"
    global @a[_]: f32
    global @pairs[_]: [u32; 2]
    capture %list: [u8] = leaves(0)
    site !0: out_of_bounds(1) "a"
    site !1: "failed"
    site !2: formatted stdout
    private $x: u8
    merge $result: u8
    constant $table: [u8; 1] = (1u8)
    parameter $list: [u8; 1] = %list"#;

fn program(phase: &str, body: &str) -> Program {
    parse(&format!("kernel \"k\" line, {phase} {DECLARATIONS} body {{ {body} }}"))
}

/// Each case is a body, and some words of the rule that it breaks.
#[track_caller]
fn assert_refused(phase: &str, cases: &[(&str, &str)]) {
    for (body, words) in cases {
        let verdict = validate(&program(phase, body));
        assert!(verdict.as_ref().is_err_and(|invalid| invalid.rule.contains(words)), "{body}: {verdict:?}");
    }
}

#[test]
fn operations_have_their_types() {
    let cases = [
        ("%0: u8 = add 1u8, 1u32", "operands of its types"),
        ("%0: f32 = and 1.0f32, 1.0f32", "operands of its types"),
        ("%0: u8 = lt 1u8, 2u8", "operation's result"),
        ("%0: u8 = select 1u8, 1u8, 2u8", "operands of its types"),
        ("%0: u8 = bits 1u32", "operands of its types"),
        ("%0: bool = fits div 1u8, 1u8", "operands of its types"),
        ("%0: u32 = call sqrt(1u32)", "operands of its types"),
        ("%0: f32 = call pow(1.0f32)", "operands of its types"),
        ("%0: u32 = call f32_to_f16(1.0f32)", "operation's result"),
        ("%0: u32 = atomic swap() @pairs[0u64].element(0u64)", "operands of its types"),
        ("%0: u8 = collective group exclusive_scan plus(1u8)", "operands of its types"),
        ("%0: u8 = not 0x100_u8", "bits fit"),
        ("%0: u8 = not %list", "operation's result"),
        ("%0: u64 = not global_id(1)", "dimension that exists"),
        ("if 1u8 { }", "condition is a bool"),
        ("'0: for %i: u64 in 0u64 .. 1u32 { }", "counter's type"),
        ("%0: bool = check false else !0(1u64)", "details"),
        ("%0: bool = check false else !2()", "is a fault"),
    ];
    assert_refused("lowered", &cases);
}

#[test]
fn operations_have_their_lanes() {
    let cases = [
        ("%0: u8x4 = pack (1u8, 2u8)", "packed from"),
        ("%0: u8x5 = pack (1u8)", "16 lanes"),
        ("%0: boolx2 = pack (true)", "is a mask"),
        ("%0: u8x2 = pack (1u8) %1: u8x2 = add %0, 1u8", "same lanes"),
        ("%0: u8x2 = pack (1u8) %1: u8 = lane %0, 2", "one of its vector's"),
        ("%0: f32x2 = pack (1.0f32) %1: f32x2 = call fmod(%0, %0)", "takes no vectors"),
        ("%0: u8x2 = pack (1u8) %1: u8x2 = lt %0, %0", "operation's result"),
        ("%0: u8x2 = pack (1u8) store $x, %0", "type of its place"),
    ];
    assert_refused("vectorised", &cases);
}

#[test]
fn values_and_labels_keep_to_their_scopes() {
    let cases = [
        ("%0: u8 = not %0", "after its definition"),
        ("if true { %0: u8 = not 1u8 } store $x, %0", "within its block"),
        ("if true { %0: u8 = not 1u8 } else { store $x, %0 }", "within its block"),
        ("'0: for %i: u8 in 0u8 .. 1u8 { } store $x, %i", "within its block"),
        ("'0: for %i: u8 in 0u8 .. %i { }", "after its definition"),
        ("'0: block { } break '0", "inside its label"),
    ];
    assert_refused("lowered", &cases);
}

#[test]
fn nothing_is_defined_twice() {
    for (body, rule) in
        [("%0: u8 = not 1u8", "a value is defined once"), ("'0: loop { }", "a label names one statement")]
    {
        let mut program = program("lowered", body);
        assert_eq!(validate(&program), Ok(()));
        let again: Statement = program.body[0].clone();
        program.body.push(again);
        assert_eq!(validate(&program).map_err(|invalid| invalid.rule), Err(rule));
    }
}

#[test]
fn an_address_fits_its_memory() {
    let cases = [
        ("store @a[0u64], 1u32", "type of its place"),
        ("store @a[0u64, 0u64], 1.0f32", "each dimension"),
        ("store @a[0u32], 1.0f32", "an index is"),
        ("store @a[0u64] when 1u8, 1.0f32", "a guard"),
        ("store @pairs[0u64], 1u32", "ends at a number"),
        ("store @pairs[0u64].field(0), 1u32", "each step"),
        ("store $x[0u64], 1u8", "one index"),
        ("%0: u8 = load $table", "one index"),
        ("%0: u8 = atomic load() $x", "in a resource"),
        ("store $table[0u64], 1u8", "never stored to"),
        ("store $list[0u64], 1u8", "never stored to"),
        ("store $result, 1u8 %0: u8 = load $result store $result, %0", "before its loads"),
    ];
    assert_refused("lowered", &cases);
}

#[test]
fn each_phase_has_its_own_operations() {
    let cases = [
        ("%0: bool = check false else !1()", "lowered", "resolved"),
        ("%0: bool = promised false", "lowered", "resolved"),
        ("%0: u8 = uniform group 1u8", "lowered", "vectorised"),
        ("source \"a.rs\":1", "lowered", "resolved"),
        ("report !1(global_id(0))", "resolved", "lowered"),
        ("%0: i32 = no_overflow add 1i32, 1i32", "resolved", "lowered"),
        ("store @a[0i32], 1.0f32", "resolved", "lowered"),
        ("%0: f32x4 = load @a[0u64]", "vectorised", "resolved"),
        ("%0: u8x2 = pack (1u8) %1: i32x2 = lt %0, %0", "vectorised", "resolved"),
    ];
    for (body, accepting, refusing) in cases {
        assert_eq!(validate(&program(accepting, body)), Ok(()));
        assert!(validate(&program(refusing, body)).is_err(), "{body}");
    }
}

#[test]
#[should_panic(expected = "after a pass, `store $x, true` breaks the rule that an access has the type of its place")]
fn a_pass_that_breaks_a_rule_is_named() {
    program("lowered", "store $x, true").validate_after("a pass");
}
