//! Which launches are vectorised, streamed and narrowed, and how their memory is qualified.

use super::{COPY, HUGE, LONG, cpu, gpu, nvidia, planner, pocl_7};
use crate::OwnVectors;
use crate::Target;
use crate::ir::ResourceId;
use crate::opencl::print::{Ids, Transfer};
use crate::opencl::qualifiers::{Pointer, Qualifiers};

fn ids_and_transfer(text: &str, target: &Target, words: &str) -> (Ids, Transfer) {
    let layout = planner(text).choices_for(target, words).layout;
    (layout.ids, layout.transfer)
}

/// Those of the first resource.
fn qualifiers(text: &str, target: &Target, words: &str) -> Pointer {
    let planner = planner(text);
    Qualifiers::of(&planner.kernel.program, &planner.choices_for(target, words)).resources[ResourceId::new(0)]
}

const DOUBLE: &str = "
    global @a[_]: f32
    body {
        %x: f32 = load @a[global_id(0)]
        %y: f32 = add %x, %x
        store @a[global_id(0)], %y
    }";

#[test]
fn only_a_long_range_is_vectorised_and_only_a_large_one_streamed() {
    assert_eq!(ids_and_transfer(COPY, &cpu(), "range=1000").0, Ids::Tested);
    assert_eq!(ids_and_transfer(COPY, &cpu(), LONG), (Ids::Consecutive(16), Transfer::Cached));
    assert_eq!(ids_and_transfer(COPY, &cpu(), HUGE), (Ids::Consecutive(16), Transfer::Streamed));
    assert_eq!(ids_and_transfer(COPY, &Target { streams_stores: false, ..cpu() }, HUGE).1, Transfer::Cached);
}

#[test]
fn what_is_also_read_is_not_streamed() {
    assert!(qualifiers(COPY, &cpu(), HUGE).is_streamed);
    assert_eq!(ids_and_transfer(DOUBLE, &cpu(), HUGE).1, Transfer::Streamed);
    assert!(!qualifiers(DOUBLE, &cpu(), HUGE).is_streamed);
}

#[test]
fn a_buffer_is_restricted_unless_it_has_an_alias_or_is_written_near_a_fence_or_on_pocl() {
    assert!(qualifiers(COPY, &cpu(), "range=10").is_restrict);
    assert!(!qualifiers(COPY, &cpu(), "range=10 b.allocation=0").is_restrict);
    assert!(!qualifiers(&COPY.replace("store", "fence() store"), &cpu(), "range=10").is_restrict);
    assert!(!qualifiers(COPY, &pocl_7(), "range=10").is_restrict);
}

#[test]
fn a_divisor_of_the_id_must_be_long() {
    let rows = "
        global @a[_]: f32
        global @row[_]: f32
        capture %width: u64 = leaves(0)
        body {
            %at: u64 = rem global_id(0), %width
            %x: f32 = load @row[%at]
            store @a[global_id(0)], %x
        }";
    assert_eq!(ids_and_transfer(rows, &cpu(), &format!("{LONG} width=1000")).0, Ids::Consecutive(16));
    assert_eq!(ids_and_transfer(rows, &cpu(), &format!("{LONG} width=3")).0, Ids::Exact);
}

#[test]
fn a_gpu_gets_vectors_only_where_they_are_aligned() {
    let at_offset = |bytes| ids_and_transfer(DOUBLE, &gpu(), &format!("{LONG} a.offset={bytes}"));
    assert_eq!(at_offset(0), (Ids::Consecutive(4), Transfer::Aligned));
    assert_eq!(at_offset(4), (Ids::Strided(4), Transfer::Unaligned));
    assert_eq!(at_offset(16), (Ids::Consecutive(4), Transfer::Aligned));
    assert_eq!(ids_and_transfer(&COPY.replace("f32", "u8"), &gpu(), LONG), (Ids::Consecutive(16), Transfer::Aligned));
    let shifted_store = COPY.replace("store @a[global_id(0)]", "%next: u64 = add global_id(0), 1u64 store @a[%next]");
    assert_eq!(ids_and_transfer(&shifted_store, &gpu(), LONG).0, Ids::Strided(4));
}

#[test]
fn only_a_gpu_narrows_and_only_while_an_int_spans_each_accessor() {
    let diagonal = planner("global @a[_, _]: u8 body { store @a[global_id(0), global_id(0)], 0u8 }");
    assert!(diagonal.choices_for(&gpu(), "range=10 a=32768x65536").narrows);
    assert!(!diagonal.choices_for(&gpu(), "range=10 a=32769x65536").narrows);
    assert!(!diagonal.choices_for(&cpu(), "range=10 a=10x10").narrows);
}

#[test]
fn what_only_a_check_computes_keeps_clear_of_16_bits_on_nvidia() {
    let checks_32_bits = r#"
        global @a[_]: u32
        global @tested[_]: i32
        site !0: "negative"
        body {
            %x: i32 = load @tested[global_id(0)]
            %negated: i32 = negate %x
            %holds: bool = ge %negated, 0i32
            %ok: bool = check %holds else !0()
            store @a[global_id(0)], 1u32
        }"#;
    let checks_16_bits = planner(&checks_32_bits.replace("i32", "i16"));
    assert_eq!(planner(checks_32_bits).source_for(&nvidia(), LONG).ids.per_item(), 4);
    assert_eq!(checks_16_bits.source_for(&gpu(), LONG).ids.per_item(), 4);
    assert_eq!(checks_16_bits.source_for(&nvidia(), LONG).ids.per_item(), 1);
}

#[test]
fn what_only_a_check_reads_keeps_clear_of_repeated_loads_on_pocl() {
    let checks_its_input = r#"
        global @a[_]: i32
        global @b[_]: i32
        site !0: "negative"
        body {
            %tested: i32 = load @b[global_id(0)]
            %holds: bool = ge %tested, 0i32
            %ok: bool = check %holds else !0()
            '0: for %j: u64 in 0u64 .. range(0) {
                %x: i32 = load @b[%j]
                store @a[global_id(0)], %x
            }
        }"#;
    let checks_its_output = checks_its_input.replace("load @b[global_id(0)]", "load @a[global_id(0)]");
    assert_eq!(planner(checks_its_input).source_for(&pocl_7(), LONG).ids.per_item(), 16);
    assert_eq!(planner(&checks_its_output).source_for(&cpu(), LONG).ids.per_item(), 16);
    let source = planner(&checks_its_output).source_for(&pocl_7(), LONG);
    assert_eq!(source.ids.per_item(), 1);
    assert!(source.text.contains("*(const volatile global int*)&a_["), "{}", source.text);
}

#[test]
fn only_a_driver_that_would_leave_a_loop_scalar_gets_masks() {
    let sums_sines = planner(
        "global @a[_]: f32
        body {
            '0: for %k: u64 in 0u64 .. global_id(0) {
                %x: f32 = load @a[global_id(0)]
                %y: f32 = call sin(%x)
                store @a[global_id(0)], %y
            }
        }",
    );
    let pocl = Target { own_vectors: OwnVectors::InStraightCode, ..cpu() };
    let intel = Target { own_vectors: OwnVectors::BetweenBarriers, ..cpu() };
    assert_eq!(sums_sines.source_for(&pocl, LONG).ids, Ids::Masked(16));
    for (target, range) in [(&pocl, "range=100"), (&intel, LONG), (&gpu(), LONG)] {
        assert_eq!(sums_sines.choices_for(target, range).masked_lanes, None);
    }
}
