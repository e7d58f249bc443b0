//! Snapshots of the OpenCL C that kernels become. `INSTA_UPDATE=always` renews them.
//!
//! Their arithmetic is proved not to overflow, so they are the same with and without overflow checks.

mod proofs;

use insta::assert_snapshot;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use sycl_rs::prelude::*;
use sycl_rs::{LaunchRange, Result};

fn source<R: LaunchRange>(range: R, kernel: impl Kernel<R::Id>) -> Result<String> {
    Ok(Queue::builder().device(&Device::host()).build()?.compile(range, kernel)?.source().into())
}

#[test]
fn an_index_by_id_has_no_check() -> Result<()> {
    let (x, y, a) = (Buffer::<f32>::new(1000)?, Buffer::<f32>::new(1000)?, 0.4f32);
    assert_snapshot!(source(
        1000,
        kernel!(
            #[name = "saxpy"]
            |i| y[i] += a * x[i]
        )
    )?);
    Ok(())
}

#[test]
fn an_index_from_memory_is_checked() -> Result<()> {
    let (values, bins) = (Buffer::<u8>::new(1000)?, Buffer::<u32>::new(10)?);
    let histogram = kernel!(
        #[name = "histogram"]
        |i| {
            let bin = values[i] as usize;
            bins.atomic(bin).fetch_add(1, Relaxed);
        }
    );
    assert_snapshot!(source(1000, histogram)?);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Point {
    position: Float2,
    escape: u32,
}

#[device]
fn escape_time(c: Float2) -> Option<u32> {
    let (mut re, mut im) = (0.0, 0.0);
    for step in 0..100 {
        if re * re + im * im > 4.0 {
            return Some(step);
        }
        (re, im) = (re * re - im * im + c.x(), 2.0 * re * im + c.y());
    }
    None
}

#[test]
fn helpers_and_structs_keep_their_names() -> Result<()> {
    let points = Buffer::<Point>::new(100)?;
    let mandelbrot = kernel!(
        #[name = "mandelbrot"]
        |i| points[i].escape = escape_time(points[i].position).unwrap_or(0)
    );
    assert_snapshot!(source(100, mandelbrot)?);
    Ok(())
}

#[test]
fn tiles_in_local_memory_have_no_check() -> Result<()> {
    const TILE: usize = 16;
    let (n, a, c) = (64, Buffer::<f32, 2>::new([64, 64])?, Buffer::<f32, 2>::new([64, 64])?);
    Queue::builder().device(&Device::host()).build()?.submit(|h| {
        let (left, right) = (h.local::<f32, 2>([TILE, TILE]), h.local::<f32, 2>([TILE, TILE]));
        let square = kernel!(
            #[name = "square"]
            |item: NdItem<2>| {
                let (row, col, r, s) = (item.global_id(0), item.global_id(1), item.local_id(0), item.local_id(1));
                let mut total = 0.0;
                for base in (0..n).step_by(TILE) {
                    left[[r, s]] = a[[row, base + s]];
                    right[[r, s]] = a[[base + r, col]];
                    item.barrier();
                    for k in 0..TILE {
                        total += left[[r, k]] * right[[k, s]];
                    }
                    item.barrier();
                }
                c[[row, col]] = total;
            }
        );
        assert_snapshot!(h.compile(NdRange::new([n, n], [TILE, TILE]), square)?.source());
        Ok(h.marker())
    })?;
    Ok(())
}

#[test]
fn a_kernel_has_few_variants_however_its_sizes_change() -> Result<()> {
    let buffers: Vec<_> = (0..2).map(Buffer::<u8>::new).collect::<Result<_>>()?;
    let mut sources = std::collections::HashSet::new();
    for mask in 0..32 {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|bit| &buffers[mask >> bit & 1]);
        sources.insert(source(1, kernel!(|i| _ = [a[i], b[i], c[i], d[i], e[i]]))?);
    }
    assert!((2..=6).contains(&sources.len()), "{}", sources.len());
    Ok(())
}

#[test]
fn a_kernel_is_printed_in_few_ways_however_its_range_changes() -> Result<()> {
    let (values, mut sources) = (Buffer::<f32>::new(1 << 25)?, std::collections::HashSet::new());
    for n in (0..25).flat_map(|power| [1 << power, (1 << power) + 1, 3 << power >> 1]) {
        sources.insert(source(n, kernel!(|i| values[i] = 1.0))?);
    }
    // Only x86-64 has a way for stores that go past the caches.
    let ways = if cfg!(target_arch = "x86_64") { 3 } else { 2 };
    assert_eq!(sources.len(), ways);
    for n in 1..50 {
        sources.insert(source(NdRange::new(n, n), kernel!(|item: NdItem<1>| values[0] = item.local_range(0) as f32))?);
    }
    assert_eq!(sources.len(), ways + 4);
    Ok(())
}

#[test]
fn only_a_relaxed_load_on_a_cpu_is_a_plain_read() -> Result<()> {
    let flags = Buffer::<u32>::new(1)?;
    let seen = Buffer::<u32>::new(8)?;
    let queue = Queue::builder().device(&Device::host()).build()?;
    let relaxed = queue.compile(8, kernel!(|i| seen[i] = flags.atomic(0).load(Relaxed)))?;
    let acquiring = queue.compile(8, kernel!(|i| seen[i] = flags.atomic(0).load(Acquire)))?;
    assert!(!relaxed.source().contains("atomic_or"));
    assert!(acquiring.source().contains("atomic_or"));
    Ok(())
}
