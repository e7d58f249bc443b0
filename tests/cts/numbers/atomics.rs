//! The folders `atomic`, `atomic_ref`, `atomic_ref_stress` and `atomic_fence`: each operation with each ordering and scope.
//!
//! `conformance::kernels::atomics` and `ported::atomics` have many items contend. An index stands for a pointer.

use super::{is_accepted, needs};
use MemoryScope::{Device, SubGroup, System, WorkGroup, WorkItem};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use sycl_rs::prelude::*;
use sycl_rs::{AtomicElement, AtomicRef, Result};

const SCOPES: [MemoryScope; 5] = [WorkItem, SubGroup, WorkGroup, Device, System];
/// The orderings of a load, of a store and of an update.
const ORDERINGS: [[Ordering; 3]; 3] = [[Relaxed; 3], [Acquire, Release, AcqRel], [SeqCst; 3]];

/// What each operation returns.
#[device]
fn exercise<T: AtomicElement>(cell: AtomicRef<T>, [load, store, update]: [Ordering; 3]) -> [T; 11] {
    let number = |n: u8| n.cast::<T>();
    cell.store(number(10), store);
    let loaded = cell.load(load);
    let swapped = cell.swap(number(20), update);
    let added = cell.fetch_add(number(5), update);
    let subtracted = cell.fetch_sub(number(3), update);
    let lowered = cell.fetch_min(number(15), update);
    let not_lowered = cell.fetch_min(number(16), update);
    let raised = cell.fetch_max(number(30), update);
    let refused = cell.compare_exchange(number(29), number(1), update, load).err().unwrap_or(T::ZERO);
    let exchanged = cell.compare_exchange(number(30), number(40), update, load).unwrap_or(T::ZERO);
    while cell.compare_exchange_weak(number(40), number(50), update, load).is_err() {}
    let not_raised = cell.fetch_max(number(49), update);
    [loaded, swapped, added, subtracted, lowered, not_lowered, raised, refused, exchanged, not_raised, cell.load(load)]
}

fn atomics_need<T: Scalar>() -> Vec<Aspect> {
    let wide: &[Aspect] = if size_of::<T>() == size_of::<u64>() { &[Aspect::Atomic64] } else { &[] };
    [needs::<T>(), wide, &[Aspect::DeviceFence]].concat()
}

fn operations<T: AtomicElement>() -> Result<()> {
    let queue = Queue::new()?;
    let global = Buffer::<T>::new(1)?;
    for scope in SCOPES {
        for orderings in ORDERINGS {
            let results = Buffer::<[[T; 11]; 2]>::new(1)?;
            let launch = queue.submit(|h| {
                let local = h.local::<T, 1>(1);
                h.parallel_for(
                    NdRange::new(1, 1),
                    kernel!(|_: NdItem<1>| {
                        let in_global = exercise(global.atomic(0).with_scope(scope), orderings);
                        results[0] = [in_global, exercise(local.atomic(0).with_scope(scope), orderings)];
                    }),
                )
            });
            if is_accepted(launch, &atomics_need::<T>()) {
                let wanted = [10, 10, 20, 25, 22, 15, 15, 30, 30, 50, 50].map(u8::cast::<T>);
                assert_eq!(results.to_vec()?, [[wanted; 2]], "{scope:?} and {orderings:?}");
            }
        }
    }
    Ok(())
}

fn bitwise<T: AtomicElement + Integer>() -> Result<()> {
    let top = T::ONE << (T::BITS - 1);
    let global = Buffer::<T>::new(1)?;
    let results = Buffer::<[[T; 4]; 2]>::new(1)?;
    let launch = Queue::new()?.submit(|h| {
        let local = h.local::<T, 1>(1);
        h.parallel_for(
            NdRange::new(1, 1),
            kernel!(|_: NdItem<1>| {
                let run = |cell: AtomicRef<T>| {
                    cell.store(T::ONE, Relaxed);
                    let before_or = cell.fetch_or(top, Release);
                    let before_and = cell.fetch_and(!T::ONE, Acquire);
                    [before_or, before_and, cell.fetch_xor(!T::ZERO, SeqCst), cell.load(Relaxed)]
                };
                results[0] = [run(global.atomic(0)), run(local.atomic(0))];
            }),
        )
    });
    if is_accepted(launch, &atomics_need::<T>()) {
        assert_eq!(results.to_vec()?, [[[T::ONE, top | T::ONE, top, !top]; 2]]);
    }
    Ok(())
}

#[test]
fn integers_have_every_operation() -> Result<()> {
    operations::<i32>()?;
    operations::<u32>()?;
    operations::<i64>()?;
    operations::<usize>()?;
    bitwise::<i32>()?;
    bitwise::<u64>()
}

#[test]
fn floats_have_all_but_the_bitwise() -> Result<()> {
    operations::<f32>()?;
    operations::<f64>()
}

/// Each of a pair sets its own flag and reads the other's. In a single order of all four, one of them sees a flag.
#[test]
fn sequential_consistency_leaves_no_pair_unaware() -> Result<()> {
    const PAIRS: usize = 4096;
    let flags = Buffer::<u32>::new(2 * PAIRS)?;
    let seen = Buffer::<u32>::new(2 * PAIRS)?;
    let launch = Queue::new()?.parallel_for(
        2 * PAIRS,
        kernel!(|i| {
            flags.atomic(i).store(1, SeqCst);
            seen[i] = flags.atomic(i ^ PAIRS).load(SeqCst);
        }),
    );
    if is_accepted(launch, &[Aspect::DeviceFence]) {
        let seen = seen.to_vec()?;
        assert_eq!((0..PAIRS).find(|&pair| seen[pair] + seen[pair + PAIRS] == 0), None);
    }
    Ok(())
}

/// The last item of a group, or of the launch, to arrive adds up what the others wrote before their fences.
#[test]
fn fences_publish_plain_writes_in_their_scope() -> Result<()> {
    const ITEMS: usize = 256;
    const GROUP: usize = 32;
    let queue = Queue::new()?;
    for (scope, team) in [(WorkGroup, GROUP), (Device, ITEMS), (System, ITEMS)] {
        for (release, acquire) in [(Release, Acquire), (AcqRel, AcqRel), (SeqCst, SeqCst)] {
            let values = Buffer::<usize>::new(ITEMS)?;
            let arrived = Buffer::<u32>::new(ITEMS / team)?;
            let totals = Buffer::<usize>::new(ITEMS / team)?;
            let launch = queue.parallel_for(
                NdRange::new(ITEMS, GROUP),
                kernel!(|item: NdItem<1>| {
                    let id = item.global_id(0);
                    let own_team = id / team;
                    values[id] = id % team;
                    atomic_fence(release, scope);
                    if arrived.atomic(own_team).with_scope(scope).fetch_add(1, Relaxed) as usize == team - 1 {
                        atomic_fence(acquire, scope);
                        totals[own_team] = (0..team).map(|at| values[own_team * team + at]).sum();
                    }
                }),
            );
            if is_accepted(launch, &[Aspect::DeviceFence]) {
                assert_eq!(totals.to_vec()?, vec![team * (team - 1) / 2; ITEMS / team], "{scope:?} and {release:?}");
            }
        }
    }
    Ok(())
}
