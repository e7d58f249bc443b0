//! Atomics on global and local memory.

use super::is_accepted;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use sycl_rs::prelude::*;
use sycl_rs::{AtomicElement, Result};

/// Each old value of a counter is seen once, whichever operation counts.
fn check<T: AtomicElement>(needs: &[Aspect]) -> Result<()> {
    count::<T>([Relaxed; 4], needs)?;
    count::<T>([Release, Acquire, AcqRel, SeqCst], &[needs, &[Aspect::DeviceFence]].concat())
}

fn count<T: AtomicElement>([release, acquire, both, total]: [Ordering; 4], needs: &[Aspect]) -> Result<()> {
    const N: usize = 1000;
    let number = |n: usize| n.cast::<T>();
    let (cells, seen) = (Buffer::from([0, N, 500, 0, 0, N].map(number).to_vec()), Buffer::<[T; 3]>::new(N)?);
    let launch = Queue::new()?.parallel_for(
        N,
        kernel!(
            #[specialize(release, acquire, both, total)]
            |i| {
                let own = i.cast::<T>();
                cells.atomic(1).fetch_sub(T::ONE, release);
                cells.atomic(2).fetch_min(own + T::ONE, acquire);
                cells.atomic(3).with_scope(MemoryScope::System).fetch_max(own, both);
                let counter = cells.atomic(4);
                let mut guess = counter.load(Relaxed);
                while let Err(actual) = counter.compare_exchange_weak(guess, guess + T::ONE, total, acquire) {
                    guess = actual;
                }
                seen[i] = [cells.atomic(0).fetch_add(T::ONE, Relaxed), guess, cells.atomic(5).swap(own, total)];
            }
        ),
    );
    if !is_accepted(launch, needs) {
        return Ok(());
    }
    let (cells, seen) = (cells.to_vec()?, seen.to_vec()?);
    assert_eq!(cells[..5], [N, 0, 1, N - 1, N].map(number));
    for (column, last) in [cells[0], cells[4], cells[5]].into_iter().enumerate() {
        let mut all: Vec<usize> = seen.iter().map(|row| row[column]).chain([last]).map(T::cast).collect();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..=N), "column {column}");
    }
    Ok(())
}

#[test]
fn integers_count_every_item() -> Result<()> {
    check::<i32>(&[])?;
    check::<u32>(&[])?;
    check::<i64>(&[Aspect::Atomic64])?;
    check::<usize>(&[Aspect::Atomic64])
}

#[test]
fn floats_count_every_item() -> Result<()> {
    check::<f32>(&[])?;
    check::<f64>(&[Aspect::Fp64, Aspect::Atomic64])
}

#[test]
fn signs_bits_and_subnormals_are_kept() -> Result<()> {
    let (signed, bits, tiny) =
        (Buffer::from(vec![0i64, -100]), Buffer::from(vec![u32::MAX, 0, 0]), Buffer::<f32>::new(1)?);
    let extremes = kernel!(|i: usize| {
        signed.atomic(0).fetch_min(10 - i as i64, Relaxed);
        signed.atomic(1).fetch_max(10 - i as i64, Relaxed);
    });
    if is_accepted(Queue::new()?.parallel_for(21, extremes), &[Aspect::Atomic64]) {
        assert_eq!(signed.to_vec()?, [-10, 10]);
    }
    Queue::new()?.parallel_for(
        21,
        kernel!(|i| {
            bits.atomic(0).fetch_and(!(1 << i), Relaxed);
            bits.atomic(1).fetch_or(1 << i, Relaxed);
            bits.atomic(2).fetch_xor(3, Relaxed);
            tiny.atomic(0).fetch_add(f32::from_bits(1), Relaxed);
        }),
    )?;
    assert_eq!(bits.to_vec()?, [u32::MAX << 21, (1 << 21) - 1, 3]);
    assert_eq!(tiny.to_vec()?[0].to_bits(), 21);
    Ok(())
}

#[test]
fn subnormals_are_kept_in_local_memory() -> Result<()> {
    let tiny = Buffer::<f32>::new(1)?;
    Queue::new()?.submit(|h| {
        let sum = h.local::<f32, 1>(1);
        let kernel = kernel!(|item: NdItem<1>| {
            if item.local_id(0) == 0 {
                sum[0] = 0.0;
            }
            item.barrier();
            sum.atomic(0).fetch_add(f32::from_bits(3), Relaxed);
            sum.atomic(0).fetch_sub(f32::from_bits(1), Relaxed);
            item.barrier();
            if item.local_id(0) == 0 {
                tiny[0] = sum[0];
            }
        });
        h.parallel_for(NdRange::new(40, 40), kernel)
    })?;
    assert_eq!(tiny.to_vec()?[0].to_bits(), 80);
    Ok(())
}

#[test]
fn a_histogram_gathers_in_local_memory() -> Result<()> {
    histogram::<u32>(&[])?;
    histogram::<u64>(&[Aspect::Atomic64])
}

fn histogram<T: AtomicElement>(needs: &[Aspect]) -> Result<()> {
    let (counts, weights) = (Buffer::<T>::new(5)?, Buffer::<f32>::new(5)?);
    let launch = Queue::new()?.submit(|h| {
        let (own_counts, own_weights) = (h.local::<T, 1>(5), h.local::<f32, 1>(5));
        h.parallel_for(
            NdRange::new(3000, 60),
            kernel!(|item| {
                let (me, bin) = (item.local_id(0), item.global_id(0) % 5);
                if me < 5 {
                    own_counts.atomic(me).store(T::ZERO, Relaxed);
                    own_weights[me] = 0.0;
                }
                item.barrier();
                own_counts.atomic(bin).with_scope(MemoryScope::WorkGroup).fetch_add(T::ONE, Relaxed);
                own_weights.atomic(bin).fetch_add(0.5, Relaxed);
                item.barrier();
                if me < 5 {
                    counts.atomic(me).fetch_add(own_counts[me], Relaxed);
                    weights.atomic(me).fetch_add(own_weights[me], Relaxed);
                }
            }),
        )
    });
    if is_accepted(launch, needs) {
        assert_eq!((counts.to_vec()?, weights.to_vec()?), (vec![600.cast(); 5], vec![300.0; 5]));
    }
    Ok(())
}

#[test]
fn the_last_item_to_arrive_sees_what_all_released() -> Result<()> {
    let n = 50_000;
    let (values, arrived, total) = (Buffer::<usize>::new(n)?, Buffer::<u32>::new(1)?, Buffer::<usize>::new(1)?);
    let launch = Queue::new()?.parallel_for(
        n,
        kernel!(|i| {
            values[i] = i;
            atomic_fence(Release, MemoryScope::Device);
            if arrived.atomic(0).fetch_add(1, Relaxed) as usize == n - 1 {
                atomic_fence(Acquire, MemoryScope::Device);
                total[0] = (0..n).map(|at| values[at]).sum();
            }
        }),
    );
    if is_accepted(launch, &[Aspect::DeviceFence]) {
        assert_eq!(total.to_vec()?, [n * (n - 1) / 2]);
    }
    Ok(())
}

#[test]
fn groups_wait_for_lower_tickets_where_the_device_allows_it() -> Result<()> {
    let queue = Queue::new()?;
    let allowed = queue.device().has(Aspect::GroupProgress);
    assert_eq!(allowed, queue.device().platform().name().contains("NVIDIA") || queue.device().has(Aspect::Checking));
    // Far more groups than a GPU holds at once. Elsewhere there is one, which has nobody to wait for.
    let groups = if allowed { 10_000 } else { 1 };
    let (tickets, done, sums) = (Buffer::<u32>::new(1)?, Buffer::<u64>::new(groups)?, Buffer::<usize>::new(groups)?);
    let launch = queue.parallel_for(
        NdRange::new(groups * 64, 64),
        kernel!(|item| {
            if item.group().leader() {
                let ticket = tickets.atomic(0).fetch_add(1, Relaxed) as usize;
                while ticket > 0 && done.atomic(ticket - 1).load(Acquire) == 0 {}
                sums[ticket] = if ticket > 0 { sums[ticket - 1] + ticket } else { 0 };
                done.atomic(ticket).store(1 << 40, Release);
            }
        }),
    );
    if is_accepted(launch, &[Aspect::Atomic64, Aspect::DeviceFence]) {
        assert!(sums.to_vec()?.into_iter().eq((0..groups).map(|last| last * (last + 1) / 2)));
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Atom {
    kind: u8,
    force: [f32; 3],
    hits: u32,
}

#[device]
fn push(atoms: &Buffer<Atom>, at: usize, axis: usize) {
    atoms.atomic_part(at, |atom| &atom.force[axis]).fetch_add(0.5, Relaxed);
}

#[test]
fn a_field_of_an_element_can_be_atomic() -> Result<()> {
    let queue = Queue::new()?;
    let atoms = Buffer::from(vec![Atom { kind: 7, force: [0.0; 3], hits: 0 }; 2]);
    let count =
        kernel!(|i| _ = atoms.atomic_part(i % 2, |atom| &atom.hits).fetch_add(atoms[i % 2].kind.into(), Relaxed));
    queue.parallel_for(600, count)?;
    queue.parallel_for(600, kernel!(|i| push(&atoms, i % 2, i % 3)))?;
    assert_eq!(atoms.to_vec()?, [Atom { kind: 7, force: [50.0; 3], hits: 2100 }; 2]);

    let outside = queue.parallel_for(1, kernel!(|i| _ = atoms.atomic_part(i, |_| &5u32).load(Relaxed)));
    super::assert_error(&outside.unwrap_err(), sycl_rs::ErrorKind::KernelNotSupported, &["one part of the element"]);
    let past_end = queue.parallel_for(4, kernel!(|i| _ = atoms.atomic_part(0, |atom| &atom.force[i]).load(Relaxed)))?;
    super::assert_error(&past_end.wait().unwrap_err(), sycl_rs::ErrorKind::KernelFault, &["index 3"]);
    Ok(())
}
