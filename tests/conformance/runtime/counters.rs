//! Counters: exact counts, which are the same on every device, of kernels whose results do not change.

use super::*;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::tile::Tile;

fn counting_queue() -> Result<Queue> {
    Queue::builder().enable_counters().async_handler(drop).build()
}

/// A command's counters, in a form that a test can write down.
#[derive(Debug, Default, PartialEq)]
struct Counts {
    read: u64,
    written: u64,
    local_read: u64,
    local_written: u64,
    floats: u64,
    atomics: u64,
}

const NONE: Counts = Counts { read: 0, written: 0, local_read: 0, local_written: 0, floats: 0, atomics: 0 };

fn counts(event: Result<Event>) -> Result<Counts> {
    let counters = event?.counters()?;
    Ok(Counts {
        read: counters.global_bytes_read(),
        written: counters.global_bytes_written(),
        local_read: counters.local_bytes_read(),
        local_written: counters.local_bytes_written(),
        floats: counters.float_operations(),
        atomics: counters.atomics(),
    })
}

#[test]
fn counts_follow_the_data_through_loops_and_early_returns() -> Result<()> {
    let queue = counting_queue()?;
    let (rounds, sums) = (Buffer::from_iter((0..1000).map(|i| (i % 4) as u8)), Buffer::from(vec![1.0f32; 1000]));
    let kernel = kernel!(|i| {
        let count = rounds[i];
        if count == 0 {
            return;
        }
        for _ in 0..count {
            sums[i] += 0.5;
        }
        rounds[i] = count - 1;
    });
    // The second launch is submitted before the first has ended, and must count what that one leaves.
    let [first, second] = [queue.parallel_for(1000, kernel), queue.parallel_for(1000, kernel)];
    assert_eq!(counts(first)?, Counts { read: 1000 + 4 * 1500, written: 750 + 4 * 1500, floats: 1500, ..NONE });
    assert_eq!(counts(second)?, Counts { read: 1000 + 4 * 750, written: 500 + 4 * 750, floats: 750, ..NONE });
    assert_eq!(sums.to_vec()?, [1.0, 1.5, 2.5, 3.5].repeat(250));
    assert_eq!(counts(queue.parallel_for(0, kernel))?, NONE);
    Ok(())
}

#[test]
fn local_memory_collectives_and_atomics_have_their_own_counts() -> Result<()> {
    let (cells, total) = (Buffer::from(vec![1.0f32; 128]), Buffer::<u32>::new(1)?);
    let event = counting_queue()?.submit(|h| {
        let tile = h.local::<f32, 1>(64);
        h.parallel_for(
            NdRange::new(128, 64),
            kernel!(|item: NdItem<1>| {
                let own = item.local_id(0);
                tile[own] = cells[item.global_id(0)];
                item.barrier();
                let pair = tile[own] + tile[63 - own];
                cells[item.global_id(0)] = item.group().reduce(pair, Plus);
                if own < 3 {
                    total.atomic(0).fetch_add(1, Relaxed);
                }
            }),
        )
    });
    let expected = Counts { read: 512, written: 512, local_read: 1024, local_written: 512, floats: 256, atomics: 6 };
    assert_eq!(counts(event)?, expected);
    assert_eq!((cells.to_vec()?, total.to_vec()?), (vec![128.0; 128], vec![6]));
    Ok(())
}

#[test]
fn a_vector_counts_each_lane_and_a_struct_only_the_fields_that_are_used() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Body {
        mass: f32,
        charge: f32,
    }
    let (bodies, speeds) = (Buffer::<Body>::new(10)?, Buffer::<sycl_rs::Vector<f32, 4>>::new(10)?);
    let event = counting_queue()?.parallel_for(10, kernel!(|i| speeds[i] = speeds[i] * bodies[i].mass));
    assert_eq!(counts(event)?, Counts { read: 200, written: 160, floats: 40, ..NONE });
    Ok(())
}

#[test]
fn contraction_changes_no_count() -> Result<()> {
    let (queue, x) = (counting_queue()?, Buffer::from(vec![2.0f32; 10]));
    let expected = Counts { read: 40, written: 40, floats: 30, ..NONE };
    let contracted = kernel!(
        #[contract]
        |i| x[i] = x[i].abs().sqrt() * 3.0 + 1.0
    );
    assert_eq!(counts(queue.parallel_for(10, contracted))?, expected);
    assert_eq!(counts(queue.parallel_for(10, kernel!(|i| x[i] = x[i].sqrt().mul_add(3.0, 1.0))))?, expected);
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn halves_count_like_other_floats() -> Result<()> {
    fn check<T: Float>() -> Result<()> {
        let (x, y) = (Buffer::from(vec![T::ONE; 10]), Buffer::from(vec![T::ONE; 10]));
        let kernel = kernel!(|i| {
            let a = x[i];
            y[i] = (a + y[i]).mul_add(a, a) / a;
        });
        assert_eq!(
            counts(counting_queue()?.parallel_for(10, kernel))?,
            Counts { read: 40, written: 20, floats: 40, ..NONE }
        );
        Ok(())
    }
    check::<sycl_rs::f16>()?;
    check::<sycl_rs::bf16>()
}

#[test]
fn a_product_of_tiles_counts_its_multiplications_and_additions() -> Result<()> {
    let (a, c) = (Buffer::<f32, 2>::new([16, 16])?, Buffer::<f32, 2>::new([16, 16])?);
    let event = counting_queue()?.parallel_for(
        NdRange::new(32, 32),
        kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let product =
                Tile::splat(1.0).mul_add_tf32(lanes, Tile::load(lanes, &a, [0, 0]), Tile::load(lanes, &c, [0, 0]));
            item.barrier();
            product.store(lanes, &c, [0, 0]);
        }),
    );
    assert_eq!(counts(event)?, Counts { read: 2048, written: 1024, floats: 2 * 16 * 16 * 16, ..NONE });
    Ok(())
}

#[test]
fn a_reduction_counts_its_items_and_keeps_its_bits() -> Result<()> {
    const ITEMS: usize = 10_007;
    let x = Buffer::from_iter((0..ITEMS).map(|i| 1.0 / (1 + i) as f32));
    let run = |queue: Queue| {
        let (sum, farthest) = (Buffer::<f32>::new(1)?, Buffer::<f32>::new(1)?);
        let event = queue.submit(|h| {
            let sum = h.reduction(&sum, Plus);
            let farthest = h.reduction(&farthest, function!(|a: f32, b: f32| if b * b > a * a { b } else { a }));
            h.parallel_for(
                ITEMS,
                kernel!(|i| {
                    sum.combine(x[i].sin());
                    farthest.combine(x[i] - 2.0);
                }),
            )
        })?;
        Result::Ok((event, [sum.to_vec()?[0].to_bits(), farthest.to_vec()?[0].to_bits()]))
    };
    let (event, bits) = run(counting_queue()?)?;
    assert_eq!(counts(Ok(event))?, Counts { read: 8 * ITEMS as u64, floats: 3 * ITEMS as u64, ..NONE });
    assert_eq!(bits, run(Queue::new()?)?.1);
    Ok(())
}

#[test]
fn two_views_of_one_buffer_see_each_others_writes() -> Result<()> {
    let cells = Buffer::<u32>::new(100)?;
    let (written, read) = (cells.sub_buffer(40..60)?, cells.sub_buffer(50..100)?);
    let event = counting_queue()?.single_task(kernel!(|| {
        written[10] += 5;
        for at in 0..read[0] as usize {
            written[at] = 1;
        }
    }));
    assert_eq!(counts(event)?, Counts { read: 8, written: 24, ..NONE });
    assert_eq!(cells.to_vec()?[39..52], [0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 5, 0]);
    Ok(())
}

#[test]
fn a_count_carries_past_32_bits() -> Result<()> {
    const LANES: u64 = 16;
    const LOADS: u64 = 16;
    let queue = counting_queue()?;
    // The checking device and an unoptimised host would take minutes, so they stay below the carry.
    let rounds: u64 = if sycl_rs_tests::is_opencl(queue.device()) { 40_000 } else { 4 };
    let (table, sums) = (Buffer::<sycl_rs::Vector<u64, 16>>::new(16)?, Buffer::<sycl_rs::Vector<u64, 16>>::new(64)?);
    let kernel = kernel!(|i| {
        let mut sum = sums[i];
        for _ in 0..rounds {
            for at in 0..LOADS as usize {
                sum ^= table[at];
            }
        }
        sums[i] = sum;
    });
    let vector = 8 * LANES;
    let expected = Counts { read: 64 * vector * (1 + rounds * LOADS), written: 64 * vector, ..NONE };
    assert_eq!(counts(queue.parallel_for(64, kernel))?, expected);
    Ok(())
}

#[test]
fn a_replay_adds_up_its_kernels_each_time() -> Result<()> {
    let (queue, x) = (counting_queue()?, Buffer::from(vec![1.0f32; 10]));
    let commands = |queue: &Queue| {
        let doubled = Buffer::<f32>::new(10)?;
        queue.parallel_for(10, kernel!(|i| doubled[i] = 2.0 * x[i]))?;
        queue.parallel_for(10, kernel!(|i| x[i] += doubled[i])).map(drop)
    };
    let graph = queue.record(commands)?;
    for _ in 0..2 {
        assert_eq!(counts(queue.replay(&graph))?, Counts { read: 120, written: 80, floats: 20, ..NONE });
    }
    let uncounted = Queue::new()?.record(commands)?;
    assert_fails(queue.replay(&uncounted)?.counters(), ErrorKind::Unavailable, "recorded on a queue without");
    assert_eq!(x.to_vec()?, [27.0; 10]);
    Ok(())
}

#[test]
fn only_a_kernel_that_completes_on_a_queue_with_counters_has_them() -> Result<()> {
    let (queue, cells) = (counting_queue()?, Buffer::<u32>::new(4)?);
    let clear = kernel!(|i| cells[i] = 0);
    for event in [Queue::new()?.parallel_for(4, clear)?, queue.fill(&cells, 1)?, Event::default()] {
        assert_fails(event.counters(), ErrorKind::Invalid, "not of a kernel on a queue with `enable_counters`");
    }
    let doomed = queue.after([&failed_event("no input")]).parallel_for(4, clear)?;
    assert!(doomed.counters().unwrap_err().to_string().contains("no input"));

    cells.clear_error();
    let fault = queue.parallel_for(5, clear)?;
    let error = fault.counters().unwrap_err().to_string();
    assert!(error.contains("out of bounds") && error == fault.wait().unwrap_err().to_string(), "{error}");
    Ok(())
}
