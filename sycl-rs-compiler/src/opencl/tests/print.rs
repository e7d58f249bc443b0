//! How the printer spells what the snapshots of `tests/generated_c`, which are all for short ranges on a CPU, lack.

use super::{COPY, HUGE, LONG, cpu, gpu, nvidia, planner, planner_over, pocl_7};
use crate::{DriverBugs, DriverFamily, Target};

#[track_caller]
fn assert_prints(text: &str, target: &Target, words: &str, wanted: &[&str]) {
    let source = planner(text).source_for(target, words);
    for part in wanted {
        assert!(source.text.contains(part), "no `{part}` in:\n{}", source.text);
    }
}

#[test]
fn a_cpu_moves_a_vector_whole_or_streams_it() {
    assert_prints(COPY, &cpu(), LONG, &["((global float16_run*)&b_[first_])->lanes;", "&a_[first_])->lanes = "]);
    assert_prints(COPY, &cpu(), HUGE, &["stream_float16(x_, &a_[first_]);", "__builtin_nontemporal_store"]);
}

#[test]
fn a_gpu_claims_alignment_only_at_the_id() {
    let shifted_load = "
        global @a[_]: f32
        global @b[_]: f32
        body {
            %next: u64 = add global_id(0), 1u64
            %x: f32 = load @b[%next]
            store @a[global_id(0)], %x
        }";
    assert_prints(shifted_load, &gpu(), LONG, &["vload4(0, &b_[", "(*(global float4*)&a_[first_]) = "]);
    assert_prints(COPY, &gpu(), &format!("{LONG} a.offset=4"), &["turn < 4"]);
}

/// The load has the name of the function that tests a mask.
const CHECKS_KEYS: &str = r#"
    global @marks[_]: u8
    global @keys[_]: u64
    site !0: "too large"
    body {
        %any_of: u64 = load @keys[global_id(0)]
        %holds: bool = lt %any_of, 9u64
        %ok: bool = check %holds else !0()
        store @marks[global_id(0)], 7u8
    }"#;

#[test]
fn what_only_a_check_reads_claims_no_wider_alignment() {
    assert_prints(CHECKS_KEYS, &gpu(), LONG, &["vload16(0, &keys_[first_])", "(*(global uchar16*)&marks_[first_])"]);
}

#[test]
fn no_variable_hides_a_function_of_the_vector_body() {
    assert_prints(CHECKS_KEYS, &cpu(), LONG, &["any_of_2 = ", "any_of_int2("]);
}

#[test]
fn a_narrowed_index_has_narrowed_strides() {
    let diagonal = "global @a[_, _]: u8 body { store @a[global_id(0), global_id(0)], 0u8 }";
    assert_prints(diagonal, &gpu(), "range=10 a=10x10", &["* (int)a_stride0_"]);
}

#[test]
fn nvidia_gets_its_numbers_in_one_argument_and_its_report_in_a_page() {
    let parts =
        ["global ulong* report_page", "uint report_start", "Pack pack", "= pack.range0;", "report_page[0] = 1;"];
    let with_two_numbers = CHECKS_KEYS.replace("9u64", "extent(@marks, 0)");
    assert_prints(&with_two_numbers, &nvidia(), "range=1000 keys=10", &parts);
}

#[test]
fn nvidia_cuts_16_bits_in_assembly() {
    let negation = "
        global @a[_]: i16
        body {
            %x: i16 = load @a[0u64]
            %y: i16 = negate %x
            store @a[0u64], %y
        }";
    assert_prints(negation, &nvidia(), "range=1", &["return narrow_to_i16(", "bfe.s32"]);
}

#[test]
fn an_unrolled_loop_has_a_pragma_and_a_hidden_copy_a_function() {
    let shifts = "
        global @a[_]: f32
        private $window: [f32; 256]
        body {
            '0: for %j: u64 in 0u64 .. 256u64 {
                %x: f32 = load $window[0u64]
                store $window[%j], %x
                store @a[%j], %x
            }
        }";
    assert_prints(shifts, &gpu(), "range=4", &["#pragma unroll\n    for (int j_ = 0;", "= handed_on_f32(x_);"]);
}

#[test]
fn a_lane_is_taken_from_the_whole_of_a_volatile_load() {
    let gathers = "
        global @a[_]: f32x4
        body {
            '0: for %j: u64 in 0u64 .. range(0) {
                %0: f32x4 = load @a[%j]
                %1: f32 = lane %0, 2
                store @a[0u64].lane(0u64), %1
            }
        }";
    assert_prints(gathers, &pocl_7(), "range=4", &["(*(const volatile global float4*)&a_[j_]).s2"]);
}

#[test]
fn only_a_recurrence_of_floats_is_kept_from_intels_vectoriser() {
    let floats = "
        global @a[_]: f32
        global @b[_]: f32
        body {
            '0: for %k: u64 in 0u64 .. global_id(0) {
                %sum: f32 = load @a[global_id(0)]
                %term: f32 = load @b[%k]
                %next: f32 = mul %sum, %term
                store @a[global_id(0)], %next
            }
        }";
    let has_pragma =
        |text: &str, target: &Target| planner(text).source_for(target, "range=9").text.contains("vectorize(disable)");
    let intel = Target { bugs: DriverBugs::of(DriverFamily::IntelCpu), ..cpu() };
    assert!(has_pragma(floats, &intel));
    assert!(!has_pragma(&floats.replace("f32", "u32"), &intel));
    assert!(!has_pragma(&floats.replace("load @a", "load @b"), &intel));
    assert!(!has_pragma(floats, &cpu()));
}

#[test]
fn pocl_7_gets_a_single_task_behind_a_test_of_the_id() {
    let text = "
        global @a[_]: u32
        body {
            store @a[0u64], 1u32
        }";
    let planner = planner_over("single", text);
    assert!(planner.source_for(&pocl_7(), "range=1").text.contains("if (get_local_id(0) > 0) return;"));
    assert!(!planner.source_for(&cpu(), "range=1").text.contains("get_local_id"));
}

/// The load starts at the id times a capture, and the store at a multiple of its lanes.
const MOVES_VECTORS: &str = "
    global @a[_]: f32
    global @b[_]: f32
    capture %step: u64 = leaves(0)
    body {
        %from: u64 = mul global_id(0), %step
        %to: u64 = mul global_id(0), 8u64
        %x: f32x8 = load @b[%from].vector(8)
        store @a[%to].vector(8), %x
    }";

#[test]
fn a_gpu_moves_a_vector_of_elements_whole_if_the_launch_aligns_it_and_otherwise_tests_it() {
    let whole_load = "(*(global float8_alias*)&b_[";
    let whole_store = "(*(global float8_alias*)&a_[";
    let ty = "typedef float8 __attribute__((may_alias, aligned(16))) float8_alias;";
    assert_prints(MOVES_VECTORS, &gpu(), "range=64 step=12", &[whole_load, whole_store, ty]);
    assert_prints(MOVES_VECTORS, &gpu(), "range=64 step=6", &["load_global_float8(&b_[", "% 16 == 0", whole_store]);
    assert_prints(MOVES_VECTORS, &gpu(), "range=64 step=12 a.offset=8", &[whole_load, "store_global_float8(x_, &a_["]);
    assert_prints(
        MOVES_VECTORS,
        &cpu(),
        "range=64 step=6",
        &["((global float8_run*)&b_[", "((global float8_run*)&a_["],
    );
}

#[test]
fn an_index_that_may_wrap_keeps_its_alignment() {
    let gathers = "
        global @a[_]: f32
        global @b[_]: f32
        global @rows[_]: u64
        body {
            %row: u64 = load @rows[global_id(0)]
            %twice: u64 = mul %row, 2u64
            %start: u64 = mul %twice, 2u64
            %from: u64 = add %start, 8u64
            %x: f32x4 = load @b[%from].vector(4)
            store @a[%twice].vector(4), %x
        }";
    assert_prints(gathers, &gpu(), "range=64", &["(*(global float4_alias*)&b_[", "store_global_float4(x_, &a_["]);
}

#[test]
fn halves_use_nvidias_instructions_where_it_has_them() {
    let halves = "
        global @a[_]: u16
        body {
            %x: u16 = load @a[global_id(0)]
            %sum: u16 = call f16_add(%x, %x)
            %fused: u16 = call f16_fma(%x, %sum, %x)
            %wide: f32 = call f16_to_f32(%fused)
            %rounded: u16 = call f32_to_f16(%wide)
            store @a[global_id(0)], %rounded
        }";
    let instructions = ["add.rn.f16", "fma.rn.f16", "cvt.f32.f16", "cvt.rn.f16.f32"];
    assert_prints(halves, &Target { has_ptx_halves: true, ..nvidia() }, LONG, &instructions);
    assert_prints(halves, &nvidia(), LONG, &["vload_half", "vstore_half_rte", "odd_fma("]);
}

#[test]
fn a_staged_load_and_a_tiles_row_become_instructions() {
    let text = "
        global @a[_]: u16x8
        global @out[_]: f32
        local @rows[_]: u16x8
        body {
            %inside: bool = lt global_id(0), extent(@a, 0)
            %piece: u16x8 = load @a[global_id(0)] when %inside
            %staged: u16x8 = call staged(%piece)
            store @rows[local_id(0)], %staged
            await_copies 1
            barrier group
            %own: u16x8 = load @rows[local_id(0)]
            %share: u16x8 = collective sub_group transposed_fragments(%own)
            %half: u16 = lane %share, 1
            %w: u32 = cast %half
            %sums: f32x4 = collective sub_group multiply bf16(%w, %w, %w, %w, %w, %w, 0f32, 0f32, 0f32, 0f32)
            %sum: f32 = lane %sums, 0
            store @out[global_id(0)], %sum
        }";
    let source = planner_over("nd_range(1)", text).source_for(&nvidia(), "range=32 group=32");
    let wanted =
        ["stage_16_bytes(&rows_[", "cp.async.wait_group 1;", "transposed_fragments(&rows_[", ".f32.bf16.bf16.f32"];
    for part in wanted {
        assert!(source.text.contains(part), "no `{part}` in:\n{}", source.text);
    }
    assert!(!source.text.contains("= a_[") && !source.text.contains("= rows_["), "{}", source.text);
}

#[test]
fn a_row_is_multiplied_by_warpgroups_only_where_they_and_their_panels_are_whole() {
    let text = "
        global @out[_]: f32
        local @block[_, _]: u16x8
        body {
            barrier group
            %has: bool = ne has_warpgroups, 0u64
            if %has {
                %corner: u16x8 = load @block[8u64, 0u64]
                %sums: f32x8 = collective sub_group multiply_row f16 plain(
                    %corner, 1u32, 1u32, 1u32, 1u32, 0f32, 0f32, 0f32, 0f32, 0f32, 0f32, 0f32, 0f32)
                %sum: f32 = lane %sums, 7
                store @out[global_id(0)], %sum
            }
        }";
    let hopper = Target { has_warpgroups: true, ..nvidia() };
    let source_for = |target: &Target, words: &str| planner_over("nd_range(1)", text).source_for(target, words);
    let source = source_for(&hopper, "range=128 group=128 block=32x16");
    for part in ["has_warpgroups = 1;", "fence.proxy", "m64n16k16.f32.f16", "aligned(1024)", "&block_[in_panels(32, "] {
        assert!(source.text.contains(part), "no `{part}` in:\n{}", source.text);
    }
    for (target, words) in [
        (&nvidia(), "range=128 group=128 block=32x16"),
        (&hopper, "range=96 group=96 block=32x16"),
        (&hopper, "range=128 group=128 block=32x12"),
    ] {
        let text = &source_for(target, words).text;
        assert!(text.contains("has_warpgroups = 0;") && !text.contains("wgmma") && !text.contains("panels"), "{text}");
    }
}
