use super::parse;
use crate::ir::{Builder, LaunchKind, Location, Options, Primitive, Program, Query, validate};

/// Between them, these hold every kind of declaration, statement and operation.
const LOWERED: &str = r#"kernel "all \"of\" it" nd_range(2), lowered, contract, fast_math at "a.rs":1
global @points[_, _]: struct "m::Point" size 32 align 16 ("at" at 0: f32x3, "tags" at 16: [u16; 2])
repeated_binding
local @counts[_]: u32
repeated_binding
hazard @points, @counts
capture %n: u64 = leaves(0)
capture %weights: [f32] = leaves(1, 2)
site !0: out_of_bounds(1) "counts" at "b.rs":7
site !1: out_of_bounds(1) phrase "the range"
site !2: "two\nlines"
site !3: formatted stderr
private $x: i8
merge $x.1: f32
local $tree: [bool; 4]
constant $table: [f32; 3] = (-0.0f32, 1e20f32, 0x7fc00001_f32)
parameter $weights: [f32; 2] = %weights
body {
    comment "helper"
    source "a.rs":2
    store $x, -128i8
    '0: for %n.1: u64 in local_id(1) .. %n unroll(2) {
        %0: bool = lt %n.1, extent(@counts, 0)
        %1: bool = check %0 else !0(%n.1, extent(@counts, 0))
        %2: u32 = atomic add(1u32) @counts[%n.1] when %1
        %3: u32 = atomic compare_exchange(%2, 0u32) @counts[0u64]
        %4: bool = fits mul %2, %3
        if %4 {
            break '0
        }
    }
    '1: block {
        %5: bool = load $tree[sub_group_id]
        %6: bool = uniform group %5
        if %6 {
            %7: f32 = load $table[group_linear_id]
            store $x.1, %7
        } else {
            %8: f32 = load $weights[1u64]
            %9: f32 = call ldexp(%8, 2i32)
            store $x.1, %9
            break '1
        }
        '2: loop unroll {
            report !2()
            return
        }
    }
    %10: f32 = load $x.1
    %11: f32 = negate %10
    %12: u32 = bits %11
    %13: u32 = not %12
    %14: u16 = cast %13
    %15: bool = promised true
    %16: u16 = select %15, %14, 0u16
    store @points[global_id(0), global_id(1)].field(1).element(1u64), %16
    %17: f32x3 = pack (%10, %11, 0.5f32)
    store @points[0u64, range(1)].field(0), %17
    %18: f32 = lane %17, 2
    %19: f32 = collective sub_group exclusive_scan plus(%18, 0.0f32) at "b.rs":9
    %20: f32 = collective group broadcast(%19, 0u64)
    store @points[0u64, 0u64].field(0).lane(2u64), %20
    barrier group
    fence(device_wide, releases)
    report !3(%20, 0x7ff0000000000000_f64)
}
"#;

const VECTORISED: &str = r#"kernel "sum" line, vectorised
target @total[_]: i32
scratch(1) @rows[_, _]: i32
private $sum.1: i32
lanes $sum: i32x4
body {
    %id: u64 = mul group_linear_id, ids_per_item
    %0: i32x4 = load $sum
    %1: bool = any_lane %0
    %2: i32 = load $sum.1
    %3: i32 = no_overflow add %2, 1i32
}
finish {
    store @total[0i32], 0i32
}
ids(dead)
id_loop %id variables() accumulators(add $sum.1)
"#;

#[test]
fn a_program_prints_as_it_was_written() {
    for text in [LOWERED, VECTORISED] {
        let program = parse(text);
        assert_eq!(validate(&program), Ok(()));
        assert_eq!(program.to_string(), text);
    }
}

#[test]
fn the_text_shows_neither_handles_nor_dead_values() {
    let ir = Builder::new(Program::new("k", Location { file: "", line: 0 }, LaunchKind::Single, Options::default()));
    ir.open();
    ir.cell("dead", ir.add(ir.query(Query::GroupSize), ir.usize(7)));
    ir.close();
    ir.open();
    ir.cell("p.0", ir.cast(ir.query(Query::GroupSize), Primitive::U8));
    let body = ir.close();
    let text =
        "kernel \"k\" single, lowered\nprivate $p_0: u8\nbody {\n    %0: u8 = cast group_size\n    store $p_0, %0\n}\n";
    assert_eq!(Program { body, ..ir.into_program() }.to_string(), text);
}

#[test]
#[should_panic(expected = "expected a known name with `%` at `%1 }`")]
fn a_mistake_is_shown_where_it_is() {
    parse(r#"kernel "k" single, lowered body { %0: bool = not %1 }"#);
}
