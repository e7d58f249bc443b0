//! Ranges of every shape, and kernels as values.

use super::assert_error;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[test]
fn every_id_runs_exactly_once() -> Result<()> {
    let queue = Queue::new()?;
    for n in [0, 1, 2, 257, 65_537, 3_000_017] {
        let counts = Buffer::<u8>::new(n + 1)?;
        queue.parallel_for(n, kernel!(|i| counts[i] += 1))?;
        assert!(counts.to_vec()?.iter().enumerate().all(|(i, &count)| count == u8::from(i < n)), "{n}");
    }
    for shape in [[1, 1, 1], [5, 0, 3], [3, 7, 11], [2, 1100, 1031], [70_001, 1, 2], [1, 70_001, 300]] {
        let ids = Buffer::<u32, 3>::new(shape)?;
        queue.parallel_for(
            shape,
            kernel!(|[z, y, x]| ids[[z, y, x]] += ((z * shape[1] + y) * shape[2] + x) as u32 + 1),
        )?;
        assert!(ids.host_read()?.iter().copied().eq(1..=ids.len() as u32), "{shape:?}");
    }
    Ok(())
}

#[test]
fn a_stored_kernel_is_built_ahead_and_launched_twice() -> Result<()> {
    let (queue, total) = (Queue::new()?, Buffer::<u32>::new(1)?);
    let count = kernel!(
        #[name = "count \"all\" */"]
        |_item: NdItem<1>| _ = total.atomic(0).fetch_add(1, Relaxed)
    );
    let compiled = queue.compile(NdRange::new(1, 1), count)?;
    let limit = compiled.max_work_group_size();
    assert_eq!(compiled.name(), "count \"all\" */");
    assert!(compiled.source().contains("kernel void count_all_(") && limit <= queue.device().max_work_group_size());
    assert_eq!(total.to_vec()?, [0]);
    queue.parallel_for(NdRange::new(limit, limit), count)?;
    queue.submit(|h| h.parallel_for(NdRange::new(3, 1), count))?;
    assert_eq!(total.to_vec()?, [limit as u32 + 3]);
    let too_large = queue.parallel_for(NdRange::new(limit + 1, limit + 1), count);
    assert_error(&too_large.unwrap_err(), ErrorKind::NdRange, &[&format!("the limit is {limit}")]);
    Ok(())
}

#[test]
fn a_specialized_capture_is_compiled_in_for_each_value() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(1)?);
    for (rounds, step) in [(4711, 1), (3, 2), (4711, 3)] {
        let add = kernel!(
            #[specialize(rounds)]
            |i| {
                #[unroll(4)]
                for _ in 0..rounds {
                    out[i] = out[i].wrapping_add(step);
                }
            }
        );
        assert_eq!(queue.compile(1, add)?.source().contains("4711"), rounds == 4711);
        queue.parallel_for(1, add)?;
    }
    assert_eq!(out.to_vec()?, [4711 * 4 + 6]);
    Ok(())
}

#[test]
fn the_fields_of_a_specialized_capture_are_compiled_in_too() -> Result<()> {
    let queue = Queue::new()?;
    let out = Buffer::<u32>::new(2)?;
    let sizes = (4711u32, 1u32);
    let sizes_apart = 1234u32;
    let also_whole = kernel!(
        #[specialize(sizes)]
        |i| {
            let (_, last) = sizes;
            out[i] = (out[i] + last) ^ sizes.0 ^ sizes_apart;
        }
    );
    let only_a_field = kernel!(
        #[specialize(sizes)]
        |i| out[i + 1] = sizes.0
    );
    for source in [queue.compile(1, also_whole)?.source(), queue.compile(1, only_a_field)?.source()] {
        assert!(source.contains("4711") && !source.contains("1234"), "{source}");
    }
    queue.parallel_for(1, also_whole)?;
    queue.parallel_for(1, only_a_field)?;
    assert_eq!(out.to_vec()?, [1 ^ 4711 ^ 1234, 4711]);
    Ok(())
}

#[test]
fn later_values_of_a_specialized_capture_share_a_program() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(1)?);
    let mut sources = std::collections::HashSet::new();
    for step in (1..=500).chain([1]) {
        let add = kernel!(
            #[specialize(step)]
            |i| out[i] = out[i].wrapping_add(step)
        );
        sources.insert(queue.compile(1, add)?.source().to_owned());
        queue.parallel_for(1, add)?;
    }
    assert_eq!((sources.len(), out.to_vec()?), (32 + 1, vec![500 * 501 / 2 + 1]));
    Ok(())
}

/// Empty launches on the host use up the lengths that are compiled in, which spares a driver their builds.
#[test]
fn later_lengths_of_an_array_reduction_share_a_few_programs() -> Result<()> {
    let mut sources = std::collections::HashSet::new();
    let mut count = |queue: &Queue, ids: usize, length: usize, modulus: usize| {
        let all = Buffer::from(vec![1u32; length + 1]);
        let event = queue.submit(|h| {
            let bins = h.array_reduction(all.window(0..length), Plus);
            let add = kernel!(|i| bins.combine_at(i % modulus, 1));
            sources.insert(h.compile(1000, add).unwrap().source().to_owned());
            h.parallel_for(ids, add)
        });
        event?.wait().and_then(|()| all.to_vec())
    };
    let host = Queue::builder().device(&Device::host()).build()?;
    for length in 100..132 {
        count(&host, 0, length, length)?;
    }
    let queue = Queue::new()?;
    for length in [1].into_iter().chain(33..=64) {
        assert_eq!(count(&queue, 3 * length, length, length)?, [vec![4; length], vec![1]].concat(), "{length}");
    }
    assert_error(&count(&queue, 41, 40, 41).unwrap_err(), ErrorKind::KernelFault, &["40", "out of bounds"]);
    // The general ones: for one result, and for up to 64 with and without the check.
    assert_eq!(sources.len(), 32 + 3);
    Ok(())
}

/// On the host, since a driver would take minutes for the builds.
#[test]
fn a_capture_that_must_be_compiled_in_has_a_limit_on_its_values() -> Result<()> {
    let (queue, out) = (Queue::builder().device(&Device::host()).build()?, Buffer::<u64>::new(1)?);
    let add = |value: u64| {
        let too_large_for_arguments = [value; 130];
        let kernel = kernel!(
            #[specialize(too_large_for_arguments)]
            |i| out[i] += too_large_for_arguments[i]
        );
        queue.parallel_for(1, kernel)
    };
    for value in (0..1024).chain([5]) {
        add(value)?;
    }
    assert_error(&add(1024).unwrap_err(), ErrorKind::KernelArgument, &["in a buffer", "compiled in 1024 values"]);
    assert_eq!(out.to_vec()?, [1023 * 1024 / 2 + 5]);
    Ok(())
}

#[test]
fn names_that_c_reserves_are_plain_names() -> Result<()> {
    let (global, int, größe) = (Buffer::<u32>::new(2)?, 3, 4);
    Queue::new()?.parallel_for(
        2,
        kernel!(|get_global_id| {
            let (float4, r#struct, __kernel, id0) = (int + 1, get_global_id as u32, größe, 1);
            let mut barrier = float4 * r#struct;
            barrier += __kernel + id0;
            global[get_global_id] = barrier;
        }),
    )?;
    assert_eq!(global.to_vec()?, [5, 9]);
    Ok(())
}

#[test]
fn large_elements_fit_any_stack() -> Result<()> {
    let rows = Buffer::<[u32; 65_536]>::new(1)?;
    Queue::new()?.single_task(kernel!(|| {
        (rows[0][1], rows[0][2], rows[0][3], rows[0][4]) = (1, 2, 3, 4);
        rows[0][0] = rows[0][1] + rows[0][2] + rows[0][3] + rows[0][4];
    }))?;
    assert_eq!(rows.host_read()?[0][0], 10);
    Ok(())
}

#[test]
fn large_private_arrays_fit_any_stack() -> Result<()> {
    assert_like_rust!(300, |i| -> u32 {
        let mut sieve = [0u32; 10_000];
        for at in (0..10_000).step_by(i + 1) {
            sieve[at] += 1;
        }
        sieve.iter().sum()
    });
    Ok(())
}

#[test]
fn output_that_goes_past_the_caches_is_whole() -> Result<()> {
    let (queue, n) = (Queue::new()?, 9_000_011);
    let all = Buffer::<u64>::new(n + 8)?;
    // Only the first has its vectors aligned.
    for start in [0, 1] {
        let out = all.sub_buffer(start..start + n)?;
        queue.parallel_for(n, kernel!(|i| out[i] = (i + start) as u64))?;
    }
    assert!(all.host_read()?.iter().enumerate().all(|(i, &value)| value as usize == if i <= n { i } else { 0 }));
    Ok(())
}

#[test]
fn a_kernel_runs_with_more_geometries_than_are_compiled_in() -> Result<()> {
    let queue = Queue::new()?;
    for (size, pitch) in [(4, 4), (4, 5), (3, 5), (6, 7), (2, 2), (4, 5)] {
        let values = Buffer::from((0..2 * size * size).collect::<Vec<_>>()).reshape([2 * size, size])?;
        queue.submit(|h| {
            let tile = h.local::<usize, 2>([size, pitch]);
            let transpose = kernel!(|item: NdItem<2>| {
                let (y, x) = (item.local_id(0), item.local_id(1));
                tile[[y, x]] = values[[item.global_id(0), x]];
                item.barrier();
                values[[item.global_id(0), x]] = tile[[x, y]] * tile.shape()[1] + item.local_linear_range();
            });
            h.parallel_for(NdRange::new([2 * size, size], [size, size]), transpose)
        })?;
        let area = size * size;
        let wanted = (0..2 * area).map(|at| (at / area * area + at % size * size + at % area / size) * pitch + area);
        assert!(values.host_read()?.iter().copied().eq(wanted), "{size}, {pitch}");
    }
    Ok(())
}
