//! Atomic operations, on every type that has them.

use crate::needing;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use sycl_rs::prelude::*;
use sycl_rs::{AtomicElement, Result};

const ITEMS: usize = 777;

macro_rules! for_each_type {
    ($check:ident) => {{
        $check::<i32>()?;
        $check::<u32>()?;
        $check::<f32>()?;
        needing(&[Aspect::Atomic64], $check::<i64>)?;
        needing(&[Aspect::Atomic64], $check::<u64>)?;
        needing(&[Aspect::Atomic64, Aspect::Fp64], $check::<f64>)
    }};
}

/// Asserts that the old values and the last one are together `0..=ITEMS`.
#[track_caller]
fn assert_each_once<T: Scalar>(olds: Vec<T>, last: T) {
    let mut all = Vec::from_iter(olds.into_iter().chain([last]).map(T::cast::<usize>));
    all.sort_unstable();
    assert!(all.iter().copied().eq(0..=ITEMS), "{all:?}");
}

/// `AtomicRef/add`
#[test]
fn add() -> Result<()> {
    fn check<T: AtomicElement>() -> Result<()> {
        let (total, olds) = (Buffer::<T>::new(1)?, Buffer::<T>::new(ITEMS)?);
        Queue::new()?.parallel_for(ITEMS, kernel!(|i| olds[i] = total.atomic(0).fetch_add(T::ONE, Relaxed)))?;
        assert_eq!(total.to_vec()?, [ITEMS.cast()]);
        assert_each_once(olds.to_vec()?, ITEMS.cast());
        Ok(())
    }
    for_each_type!(check)
}

/// `AtomicRef/compare_exchange`
#[test]
fn compare_exchange() -> Result<()> {
    fn check<T: AtomicElement>() -> Result<()> {
        let (prize, winners) = (Buffer::from(vec![ITEMS.cast::<T>()]), Buffer::<[T; 2]>::new(ITEMS)?);
        Queue::new()?.parallel_for(
            ITEMS,
            kernel!(|i| {
                winners[i] = match prize.atomic(0).compare_exchange(ITEMS.cast::<T>(), i.cast::<T>(), Relaxed, Relaxed)
                {
                    Ok(old) => [T::ONE, old],
                    Err(winner) => [T::ZERO, winner],
                };
            }),
        )?;
        let winner = prize.to_vec()?[0];
        assert!(winner < ITEMS.cast());
        for (i, got) in winners.to_vec()?.into_iter().enumerate() {
            assert_eq!(got, if winner == i.cast() { [T::ONE, ITEMS.cast()] } else { [T::ZERO, winner] });
        }
        Ok(())
    }
    for_each_type!(check)
}

/// `AtomicRef/exchange`
#[test]
fn exchange() -> Result<()> {
    fn check<T: AtomicElement>() -> Result<()> {
        let (slot, olds) = (Buffer::from(vec![ITEMS.cast::<T>()]), Buffer::<T>::new(ITEMS)?);
        Queue::new()?.parallel_for(ITEMS, kernel!(|i| olds[i] = slot.atomic(0).swap(i.cast::<T>(), Relaxed)))?;
        assert_each_once(olds.to_vec()?, slot.to_vec()?[0]);
        Ok(())
    }
    for_each_type!(check)
}

/// `AtomicRef/max`
#[test]
fn max() -> Result<()> {
    fn check<T: AtomicElement>() -> Result<()> {
        let (peak, olds) = (Buffer::from(vec![T::MIN]), Buffer::<T>::new(ITEMS)?);
        let raise = kernel!(|i: usize| olds[i] = peak.atomic(0).fetch_max((i + 1).cast::<T>(), Relaxed));
        Queue::new()?.parallel_for(ITEMS, raise)?;
        let olds = olds.to_vec()?;
        assert_eq!(peak.to_vec()?, [ITEMS.cast()]);
        assert_eq!(olds.iter().filter(|&&old| old == T::MIN).count(), 1);
        assert!(olds.iter().all(|&old| old == T::MIN || (T::ONE..=ITEMS.cast()).contains(&old)));
        assert!(olds[ITEMS - 1] < ITEMS.cast());
        Ok(())
    }
    for_each_type!(check)
}

/// The writer counts up `cells[0]` and then publishes that in `cells[1]`. Returns how often a reader saw the
/// publication without the count. Nobody waits, so it needs no guarantee of progress.
#[device]
fn stale_reads<M: sycl_rs::Writable>(cells: Accessor<u32, 1, M>, writes: bool, orders: (Ordering, Ordering)) -> u32 {
    let mut stale = 0;
    for turn in 1..=200 {
        if writes {
            cells.atomic(0).store(turn, Relaxed);
            cells.atomic(1).fetch_add(1, orders.0);
        } else {
            let published = cells.atomic(1).load(orders.1);
            stale += u32::from(cells.atomic(0).load(Relaxed) < published);
        }
    }
    stale
}

/// `AtomicRef/atomic_memory_order_acq_rel`
#[test]
fn atomic_memory_order_acq_rel() -> Result<()> {
    needing(&[Aspect::DeviceFence], publish)
}

fn publish() -> Result<()> {
    let queue = Queue::new()?;
    for orders in [(Release, Acquire), (AcqRel, Acquire), (SeqCst, SeqCst)] {
        let (global, stale) = (Buffer::<u32>::new(2)?, Buffer::from(vec![[9u32; 2]; 512]));
        queue.submit(|h| {
            let (global, local) = (h.read_write(&global), h.local::<u32, 1>(2));
            h.parallel_for(
                NdRange::new(512, 64),
                kernel!(|item: NdItem<1>| {
                    if item.local_id(0) < 2 {
                        local[item.local_id(0)] = 0;
                    }
                    item.barrier();
                    stale[item.global_id(0)] = [
                        stale_reads(global, item.global_id(0) == 0, orders),
                        stale_reads(local, item.group().leader(), orders),
                    ];
                }),
            )
        })?;
        assert_eq!((global.to_vec()?, stale.to_vec()?), (vec![200; 2], vec![[0; 2]; 512]), "{orders:?}");
    }
    Ok(())
}
