//! Which kernels are widened, and into what. The conformance suite's `long_ranges` checks their results.

use crate::api::kernel::{gpu_source, source_for};
use crate::compiler::{SubGroups, Target};
use crate::lang::LaunchRange;
use crate::{Buffer, Device, Kernel, Queue, Result, kernel};
use std::sync::atomic::Ordering::Relaxed;

const N: usize = 1 << 22;

fn cpu_source<R: LaunchRange>(range: R, kernel: impl Kernel<R::Id>) -> Result<String> {
    Ok(Queue::builder().device(&Device::host()).build()?.compile(range, kernel)?.source().into())
}

#[track_caller]
fn assert_has(source: &str, wanted: &[&str], unwanted: &[&str]) {
    assert!(wanted.iter().all(|part| source.contains(part)), "{wanted:?}:\n{source}");
    assert!(!unwanted.iter().any(|part| source.contains(part)), "{unwanted:?}:\n{source}");
}

#[test]
fn only_a_long_range_is_widened_and_only_a_large_one_streamed() -> Result<()> {
    let (a, b) = (Buffer::<f32>::new(8 * N)?, Buffer::<f32>::new(8 * N)?);
    let copy = kernel!(|i| a[i] = b[i]);
    assert_has(&cpu_source(1000, copy)?, &[], &["_run"]);
    assert_has(&cpu_source(N, copy)?, &["(global float16_run*)&b_[first_]", "->lanes = "], &["nontemporal"]);
    assert_has(&cpu_source(8 * N, copy)?, &["stream_float16("], &[]);
    assert_has(&cpu_source(8 * N, kernel!(|i| a[i] += b[i]))?, &["->lanes = "], &["nontemporal"]);
    Ok(())
}

#[test]
fn a_border_test_stays_scalar() -> Result<()> {
    let (n, a, b) = (2048, Buffer::<f32, 2>::new([2048; 2])?, Buffer::<f32, 2>::new([2048; 2])?);
    let stencil = kernel!(|[y, x]| a[[y, x]] = if x > 0 && x < n - 1 { b[[y, x - 1]] + b[[y, x + 1]] } else { 0.0 });
    assert_has(&cpu_source([n, n], stencil)?, &["float16_run"], &["long16", "any_of"]);
    Ok(())
}

#[test]
fn a_divisor_of_the_id_must_be_long() -> Result<()> {
    let (a, row) = (Buffer::<f32>::new(N)?, Buffer::<f32>::new(1000)?);
    for (width, is_widened) in [(1000, true), (3, false)] {
        assert_eq!(cpu_source(N, kernel!(|i| a[i] = row[i % width]))?.contains("float16_run*)&row_["), is_widened);
    }
    Ok(())
}

#[test]
fn what_would_give_up_late_or_always_is_left_alone() -> Result<()> {
    let (a, b, keys) = (Buffer::<u32>::new(N)?, Buffer::<u32>::new(N)?, Buffer::<usize>::new(N)?);
    let check_after_write = kernel!(|i| {
        a[i] = 1;
        b[i] = a[keys[i]];
    });
    let masked_write = kernel!(|i| if b[i] > 0 {
        a[i] = 1
    });
    let masked_load = kernel!(|i| a[i] = if b[i] > 0 { keys[i] as u32 } else { 0 });
    let masked_division = kernel!(|i| a[i] = 8u32.checked_div(b[i]).map_or(0, |part| 9 / (part | 1)));
    let own_rounds = kernel!(|i| (0..b[i]).for_each(|round| a[i] ^= round));
    let skips_itself = kernel!(|i| a[i] = (0..N).fold(0, |all, j| if j != i { all ^ b[j] } else { all }));
    let atomic = kernel!(|i| a[i] = b.atomic(0).fetch_add(1, Relaxed));
    let kernels: [&dyn Kernel<usize>; _] =
        [&check_after_write, &masked_write, &masked_load, &masked_division, &own_rounds, &skips_itself, &atomic];
    kernels
        .into_iter()
        .try_for_each(|kernel| cpu_source(N, kernel).map(|source| assert_has(&source, &[], &["ulong first_"])))
}

#[test]
fn a_gpu_gets_vectors_only_where_they_are_aligned() -> Result<()> {
    let (a, bytes) = (Buffer::<f32>::new(N + 4)?, Buffer::<u8>::new(N)?);
    for (start, is_aligned) in [(0, true), (1, false), (4, true)] {
        let part = a.sub_buffer(start..)?;
        assert_eq!(gpu_source(N, kernel!(|i| part[i] *= 2.0))?.contains("(global float4*)"), is_aligned, "{start}");
    }
    assert_has(&gpu_source(N, kernel!(|i| bytes[i] ^= 1))?, &["(global uchar16*)"], &[]);
    let b = Buffer::<f32>::new(N)?;
    assert_has(&gpu_source(N, kernel!(|i| b[i] = a[i + 1]))?, &["vload4(0, &a_[", "*(global float4*)&b_["], &[]);
    assert_has(&gpu_source(N, kernel!(|i| a[i + 1] = b[i]))?, &["turn < 4"], &["float4"]);
    Ok(())
}

#[test]
fn what_only_a_check_reads_claims_no_wider_alignment() -> Result<()> {
    let (table, marks) = (Buffer::<u8>::new(2)?, Buffer::<u8>::new(N)?);
    let keys = Buffer::<usize>::new(N + 2)?.sub_buffer(2..)?;
    let mark = kernel!(|i| {
        let _ = table[keys[i]];
        marks[i] = 7;
    });
    assert_has(&gpu_source(N, mark)?, &["vload16(0, &keys_[", "(global uchar16*)"], &["(global ulong16*)"]);
    Ok(())
}

#[test]
fn what_only_a_check_reads_keeps_clear_of_the_drivers_faults() -> Result<()> {
    let nvidia = Target { is_cpu: false, sub_groups: SubGroups::Ptx, ..Target::host(132) };
    let (shorts, words, a) = (Buffer::<i16>::new(N)?, Buffer::<i32>::new(N)?, Buffer::<i32>::new(N)?);
    let checks_16_bits = kernel!(|i| {
        assert!(i32::from(shorts[i].wrapping_neg()) >= 0);
        a[i] = 1;
    });
    let checks_32_bits = kernel!(|i| {
        assert!(words[i].wrapping_neg() >= 0);
        a[i] = 1;
    });
    assert_has(&source_for(&nvidia, N, checks_32_bits)?, &["ulong first_"], &[]);
    assert_has(&source_for(&nvidia, N, checks_16_bits)?, &["narrow_to_i16("], &["ulong first_"]);

    let pocl_7 = Target { splits_badly: true, ..Target::host(2) };
    let checks_its_input = kernel!(|i| {
        assert!(words[i] >= 0);
        a[i] = (0..N).fold(0, |all, j| all ^ words[j]);
    });
    assert_has(&source_for(&pocl_7, N, checks_its_input)?, &["ulong first_"], &[]);
    let checks_its_output = kernel!(|i| {
        assert!(a[i] >= 0);
        a[i] = (0..N).fold(0, |all, j| all ^ words[j]);
    });
    assert_has(&source_for(&pocl_7, N, checks_its_output)?, &["volatile global int"], &["ulong first_"]);
    Ok(())
}

#[test]
fn no_variable_hides_a_function_of_the_wide_copy() -> Result<()> {
    let (a, keys) = (Buffer::<u64>::new(N)?, Buffer::<u64>::new(N)?);
    let source = cpu_source(
        N,
        kernel!(|i| {
            let any_of = keys[i];
            assert!(any_of < 9);
            a[i] = any_of;
        }),
    )?;
    assert_has(&source, &["any_of_2 = ", "any_of_int2("], &["any_of_2("]);
    Ok(())
}
