//! Sub-groups. Their size is the device's choice, so each kernel reports its items' seats.

use crate::Record;
use crate::group_algorithms::{Standard, joined};
use std::ops::Range;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Two groups, whose last sub-groups are short.
const ITEMS: usize = 2 * 53;

fn launch() -> NdRange {
    NdRange::new(ITEMS, ITEMS / 2)
}

/// An item's position in its sub-group, and the size of that.
#[device]
fn seat(lanes: SubGroup) -> [usize; 2] {
    [lanes.local_id(), lanes.local_range()]
}

/// Each item's global id, with those of its sub-group and with its result.
fn outcomes<T: DeviceCopy>(seats: &Buffer<[usize; 2]>, out: &Buffer<T>) -> Result<Vec<(usize, Range<usize>, T)>> {
    let items = seats.to_vec()?.into_iter().zip(out.to_vec()?).enumerate();
    Ok(items.map(|(me, ([lane, size], got))| (me, me - lane..me - lane + size, got)).collect())
}

/// Asserts that the sub-groups of each group are consecutive runs of its items, in row-major order.
fn assert_tiled(global: [usize; 2], local: [usize; 2]) -> Result<()> {
    let (out, size) = (Buffer::<[usize; 6]>::new(global[0] * global[1])?, local[0] * local[1]);
    Queue::new()?.parallel_for(
        NdRange::new(global, local),
        kernel!(|item: NdItem<2>| {
            let lanes = item.sub_group();
            out[item.group_linear_id() * size + item.local_linear_id()] = [
                lanes.local_id(),
                lanes.local_range(),
                lanes.group_id(),
                lanes.group_range(),
                lanes.leader() as usize,
                lanes.max_local_range(),
            ];
        }),
    )?;
    for group in out.to_vec()?.chunks(size) {
        let (width, most) = (group[0][1], group[0][5]);
        assert!((1..=most).contains(&width), "{width} of at most {most}");
        for (at, got) in group.iter().enumerate() {
            let (id, lane) = (at / width, at % width);
            let expected = [lane, width.min(size - id * width), id, size.div_ceil(width), usize::from(lane == 0), most];
            assert_eq!(*got, expected, "item {at} of {local:?}");
        }
    }
    Ok(())
}

/// `Basic/linear-sub_group`
#[test]
fn linear_sub_group() -> Result<()> {
    assert_tiled([4, 64], [2, 32])?;
    assert_tiled([8, 16], [8, 8])
}

/// `SubGroup/common`
#[test]
fn common() -> Result<()> {
    [1, 7, 32, 33, 120].into_iter().try_for_each(|size| assert_tiled([1, 3 * size], [1, size]))
}

/// `SubGroup/barrier`
#[test]
fn barrier() -> Result<()> {
    let (cells, seats) = (Buffer::from_iter(0..ITEMS), Buffer::new(ITEMS)?);
    Queue::new()?.parallel_for(
        launch(),
        kernel!(|item: NdItem<1>| {
            let (lanes, me) = (item.sub_group(), item.global_id(0));
            seats[me] = seat(lanes);
            let first = me - lanes.local_id();
            let sum: usize = (first..=me).map(|at| cells[at]).sum();
            lanes.barrier();
            cells[me] = sum;
            lanes.barrier();
            let mirrored = cells[first + lanes.local_range() - 1 - lanes.local_id()];
            lanes.barrier();
            cells[me] = mirrored;
        }),
    )?;
    for (me, team, got) in outcomes(&seats, &cells)? {
        assert_eq!(got, (team.start..team.end - (me - team.start)).sum(), "item {me}");
    }
    Ok(())
}

/// `SubGroup/vote`
#[test]
fn vote() -> Result<()> {
    let (queue, seats, out) = (Queue::new()?, Buffer::new(ITEMS)?, Buffer::<[u8; 3]>::new(ITEMS)?);
    for every in [1, 2, 41, 1000] {
        queue.parallel_for(
            launch(),
            kernel!(|item: NdItem<1>| {
                let (lanes, me) = (item.sub_group(), item.global_id(0));
                let yes = (me + 1).is_multiple_of(every);
                seats[me] = seat(lanes);
                out[me] = [lanes.any(yes) as u8, lanes.all(yes) as u8, lanes.none(yes) as u8];
            }),
        )?;
        for (me, team, got) in outcomes(&seats, &out)? {
            let ayes = team.clone().filter(|at| (at + 1).is_multiple_of(every)).count();
            assert_eq!(got, [ayes > 0, ayes == team.len(), ayes == 0].map(u8::from), "item {me}");
        }
    }
    Ok(())
}

/// `SubGroup/reduce`
#[test]
fn reduce() -> Result<()> {
    fn check<T: Scalar, O: Standard<T>>(operation: O, value: fn(usize) -> T) -> Result<()> {
        let (values, initial) = (Vec::from_iter((0..ITEMS).map(value)), value(70));
        let (input, seats, out) = (Buffer::from_slice(&values), Buffer::new(ITEMS)?, Buffer::<[T; 2]>::new(ITEMS)?);
        Queue::new()?.parallel_for(
            launch(),
            kernel!(|item: NdItem<1>| {
                let (lanes, me) = (item.sub_group(), item.global_id(0));
                seats[me] = seat(lanes);
                out[me] = [lanes.reduce(input[me], operation), O::combine(initial, lanes.reduce(input[me], operation))];
            }),
        )?;
        for (me, team, got) in outcomes(&seats, &out)? {
            let total = joined::<T, O>(&values[team]);
            assert_eq!(got, [total, O::combine(initial, total)], "item {me}");
        }
        Ok(())
    }
    check(Plus, |i| i as i32 - 40)?;
    check(Minimum, |i| (i * 37 % 101) as f32)?;
    check(Maximum, |i| (i as u64 * 37 % 101) << 40)
}

/// `SubGroup/scan`
#[test]
fn scan() -> Result<()> {
    fn check<T: Scalar, O: Standard<T>>(operation: O, value: fn(usize) -> T) -> Result<()> {
        let values = Vec::from_iter((0..ITEMS).map(value));
        let (input, seats, out) = (Buffer::from_slice(&values), Buffer::new(ITEMS)?, Buffer::<[T; 2]>::new(ITEMS)?);
        Queue::new()?.parallel_for(
            launch(),
            kernel!(|item: NdItem<1>| {
                let (lanes, me) = (item.sub_group(), item.global_id(0));
                seats[me] = seat(lanes);
                out[me] = [lanes.exclusive_scan(input[me], operation), lanes.inclusive_scan(input[me], operation)];
            }),
        )?;
        for (me, team, got) in outcomes(&seats, &out)? {
            assert_eq!(got, [me, me + 1].map(|end| joined::<T, O>(&values[team.start..end])), "item {me}");
        }
        Ok(())
    }
    check(Plus, |i| (i as i64 - 40) << 33)?;
    check(Minimum, |i| (i * 37 % 101) as u16)?;
    check(Maximum, |i| (i * 37 % 101) as f32 - 60.0)
}

/// `SubGroup/shuffle`
#[test]
fn shuffle() -> Result<()> {
    fn check<T: DeviceCopy + PartialEq + std::fmt::Debug>(value: fn(usize) -> T) -> Result<()> {
        let input = Buffer::from_iter((0..ITEMS).map(value));
        let (seats, out) = (Buffer::new(ITEMS)?, Buffer::<[T; 4]>::new(ITEMS)?);
        Queue::new()?.parallel_for(
            launch(),
            kernel!(|item: NdItem<1>| {
                let (lanes, me) = (item.sub_group(), item.global_id(0));
                let own = input[me];
                seats[me] = seat(lanes);
                out[me] = [
                    lanes.select(own, 3 * lanes.local_id() % lanes.local_range()),
                    lanes.shift_left(own, 1),
                    lanes.shift_right(own, 2),
                    lanes.permute_by_xor(own, 3),
                ];
            }),
        )?;
        for (me, team, got) in outcomes(&seats, &out)? {
            let lane = me - team.start;
            let from = |source: usize| value(team.clone().nth(source).unwrap_or(me));
            assert_eq!(got, [3 * lane % team.len(), lane + 1, lane.wrapping_sub(2), lane ^ 3].map(from), "item {me}");
        }
        Ok(())
    }
    check(|i| i as i16 - 9)?;
    check(|i| Ulong2::new(i as u64, !(i as u64)))?;
    check(Record::number)
}
