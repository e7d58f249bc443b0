//! The Rust that lowers to what the launch-time proof can follow. Each kernel has no check when its memory is just long
//! enough, and keeps one when that is one element shorter. In a build with overflow checks, those must go too.

use sycl_rs::prelude::*;
use sycl_rs::{LaunchRange, Result};

fn has_checks<R: LaunchRange>(h: &Handler<'_>, range: R, kernel: impl Kernel<R::Id>) -> Result<(bool, String)> {
    let source = h.compile(range, kernel)?.source().to_owned();
    Ok((source.contains("report"), source))
}

fn is_tight(needed: usize, compile: impl Fn(&Handler<'_>, usize) -> Result<(bool, String)>) -> Result<()> {
    for length in [needed, needed - 1] {
        Queue::builder().device(&Device::host()).build()?.submit(|h| {
            let (has_checks, source) = compile(&h, length)?;
            assert_eq!(has_checks, length < needed, "with {length} elements:\n{source}");
            Ok(h.marker())
        })?;
    }
    Ok(())
}

/// `name: a[needed], range, captures => kernel`, where `a` is a buffer or, after `local`, local memory.
macro_rules! tight {
    ($($name:ident: $($local:ident)? ($a:ident, $needed:expr), $range:expr $(, $capture:ident = $value:expr)* => $kernel:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            is_tight($needed, |h, length| {
                let $a = tight!(@memory $($local)? h, length);
                $(let $capture = $value;)*
                has_checks(h, $range, $kernel)
            })
        }
    )*};
    (@memory local $h:ident, $length:ident) => { $h.local::<u32, 1>($length) };
    (@memory $h:ident, $length:ident) => { Buffer::<u32>::new($length)? };
}

fn groups(items: usize, size: usize) -> NdRange<1> {
    NdRange::new([items], [size])
}

#[device]
fn inside(x: i32, y: i32, side: i32) -> bool {
    x >= 0 && y >= 0 && x < side && y < side
}

#[device]
fn before(i: usize) -> Option<usize> {
    if i == 0 {
        return None;
    }
    Some(i - 1)
}

const MOVES: [i32; 4] = [-2, -1, 1, 2];

tight! {
    affine_indices: (a, 600), [20, 10], width = 10 => kernel!(|[y, x]| for c in 0..3 { a[(y * width + x) * 3 + c] = 0 });
    a_guard_on_a_sum: (a, 1000), 32, n = 1000 => kernel!(|i| for k in 0..32 {
        if i * 32 + k < n { a[k + 32 * i] = 0 }
    });
    a_count_cut_to_what_is_left: (a, 1000), 32, n = 1000usize => kernel!(|i| {
        let base = i * 32;
        for k in 0..(n - base).min(32) { a[base + k] = 0 }
    });
    guarded_neighbours: (a, 4096), [64, 64], n = 64 => kernel!(|[y, x]| {
        a[y * n + x] = if y > 0 && x + 1 < n { a[(y - 1) * n + x] ^ a[y * n + x + 1] } else { 0 };
    });
    a_triangle: (a, 100), 100, n = 100 => kernel!(|i| for j in i..n { a[j - i] = 0 });
    steps: (a, 96), 16, n = 96 => kernel!(|i| for base in (0..n).step_by(16) { a[base + i] = 0 });
    steps_from_the_id: (a, 1000), 64, n = 1000, step = 64 => kernel!(|i| for j in (i..n).step_by(step) { a[j] = 0 });
    reversed_and_inclusive: (a, 51), 50 => kernel!(|i| for j in (0..=i).rev() { a[j + 1] = a[i - j] });
    a_stride_loop: (a, 1000), 64, n = 1000, step = 64 => kernel!(|i| {
        let mut j = i;
        while j < n { a[j] = 0; j += step }
    });
    a_mutable_base: (a, 96), 16, n = 96 => kernel!(|i| {
        let mut base = 0;
        while base < n { a[base + i] = 0; base += 16 }
    });
    a_second_counter: (a, 199), 1 => kernel!(|_| {
        let mut j = 0;
        for _ in 0..100 { a[j] = 0; j += 2 }
    });
    a_conditional_counter: (a, 16), 1 => kernel!(|_| {
        let mut kept = 0;
        for _ in 0..16 { if a[0] > 5 { a[kept] = 0; kept += 1 } }
    });
    a_test_at_the_bottom: (a, 77), 1, n = 77 => kernel!(|_| {
        let mut j = 0;
        loop { a[j] = 0; j += 1; if j >= n { break } }
    });
    counting_down: (a, 77), 1, n = 77 => kernel!(|_| {
        let mut j = n;
        while j > 0 && a[j - 1] > 3 { j -= 1 }
    });
    a_ring: (a, 10), 10, n = 10 => kernel!(|i| {
        let mut j = i;
        while a[j] != 0 { j = if j + 1 == n { 0 } else { j + 1 } }
    });
    the_best_so_far: (a, 40), 1 => kernel!(|_| {
        let mut best = 0;
        for k in 0..40 { if a[0] > k as u32 { best = k } }
        a[best] = 0;
    });
    a_binary_search: (a, 1000), 5, n = 1000usize => kernel!(|i| {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] < i as u32 { low = middle + 1 } else { high = middle }
        }
    });
    clamped_neighbours: (a, 100), 100, n = 100 => kernel!(|i: usize| a[i.saturating_sub(1)] = a[(i + 1).min(n - 1)]);
    a_window: (a, 5), 100, n = 100 => kernel!(|i: usize| for j in i.saturating_sub(2)..(i + 3).min(n) { a[j + 2 - i] = 0 });
    periodic_neighbours: (a, 100), 100, n = 100 => kernel!(|i| a[(i + n - 1) % n] = a[(i + 1) % n]);
    masks_and_shifts: (a, 100), 100 => kernel!(|i: usize| a[(i & !3) + 3] = a[i ^ 1] ^ a[i - i % 4 + 3] ^ a[(i >> 1 << 1) + 1]);
    a_neighbour_made_before_its_guard: (a, 99), 100 => kernel!(|i: usize| {
        let left = i.wrapping_sub(1);
        if i != 0 { a[left] = 0 }
    });
    signed_neighbours_through_a_helper: (a, 100), [10, 10], side = 10 => kernel!(|[y, x]| {
        for dy in -1..=1 { for dx in MOVES {
            let (x, y) = (x as i32 + dx, y as i32 + dy);
            if inside(x, y, side) { a[(y * side + x) as usize] = 0 }
        } }
    });
    a_guard_after_a_cast: (a, 100), [10, 10], side = 10usize => kernel!(|[y, x]| {
        let left = x as isize - 1;
        if (left as usize) < side { a[(y as isize * 10 + left + 1) as usize] = 0 }
    });
    an_option_from_a_helper: (a, 99), 100 => kernel!(|i| if let Some(left) = before(i) { a[left] = 0 });
    a_value_from_memory_behind_a_guard: (a, 100), 1, n = 100 => kernel!(|_| {
        let mut j = a[0] as usize;
        if j >= n { j = n - 1 }
        a[j] = 0;
    });
    a_division_behind_a_guard: (a, 8), 8 => kernel!(|i| {
        let mut d = a[i] as i32;
        d >>= 1;
        if d != 0 { a[i] = (1000 / d) as u32 }
    });
    a_private_array: (a, 8), 8 => kernel!(|i| {
        let (mut tile, mut k) = ([[0u32; 8]; 4], 0);
        while k < 32 { tile[k / 8][k % 8] = a[i]; k += 1 }
        a[i] = tile[i & 3][i];
    });
    ids_of_a_group: (a, 1000), groups(1024, 64), n = 1000 => kernel!(|item: NdItem<1>| {
        if item.global_id(0) < n { a[item.group_id(0) * 64 + item.local_id(0)] = 0 }
    });
    one_slot_for_each_sub_group: local (a, 4), groups(100, 100) => kernel!(|item: NdItem<1>| {
        let sub_group = item.sub_group();
        a[sub_group.group_id()] = 1;
        item.barrier();
        for other in 1..sub_group.group_range() { a[0] ^= a[other] }
    });
    a_halving_tree: local (a, 256), groups(1024, 256) => kernel!(|item: NdItem<1>| {
        let (own, mut stride) = (item.local_id(0), item.local_range(0) / 2);
        while stride > 0 {
            item.barrier();
            if own < stride { a[own] ^= a[own + stride] }
            stride /= 2;
        }
    });
    a_doubling_scan: local (a, 512), groups(1024, 256) => kernel!(|item: NdItem<1>| {
        let (own, mut gap, mut side) = (item.local_id(0), 1, 0);
        while gap < 256 {
            item.barrier();
            a[(1 - side) * 256 + own] = a[side * 256 + own] ^ if own >= gap { a[side * 256 + own - gap] } else { 0 };
            (gap, side) = (gap * 2, 1 - side);
        }
    });
    a_work_efficient_scan: local (a, 512), groups(256, 256) => kernel!(|item: NdItem<1>| {
        let (own, mut offset, mut active) = (item.local_id(0), 1, 256);
        while active > 0 {
            item.barrier();
            if own < active { a[offset * (2 * own + 2) - 1] ^= a[offset * (2 * own + 1) - 1] }
            offset *= 2;
            active >>= 1;
        }
    });
    levels_by_their_number: local (a, 256), groups(128, 128) => kernel!(|item: NdItem<1>| for level in 0..8 {
        let (own, gap) = (item.local_id(0), 1usize << level);
        item.barrier();
        if own < 128 >> level { a[2 * gap * own] ^= a[2 * gap * own + gap] }
    });
    a_bitonic_sort: local (a, 512), groups(256, 256) => kernel!(|item: NdItem<1>| {
        let (own, mut size) = (item.local_id(0), 2);
        while size <= 512 {
            let mut gap = size / 2;
            while gap > 0 {
                item.barrier();
                let first = 2 * own - (own & (gap - 1));
                a.swap(first, first + gap);
                gap /= 2;
            }
            size *= 2;
        }
    });
}
