//! Collectives on groups and sub-groups.

use sycl_rs::prelude::*;
use sycl_rs::{Result, StandardOperation};

/// Checks the reduction and both scans, over groups of 75 and over their sub-groups.
fn check<T: Scalar, O: StandardOperation<T> + sycl_rs::DeviceValue + Send + Sync>(
    operation: O,
    value: fn(usize) -> T,
) -> Result<()> {
    let values: Vec<T> = (0..150).map(value).collect();
    let (input, out, seats) =
        (Buffer::from_slice(&values), Buffer::<[T; 6]>::new(150)?, Buffer::<[usize; 2]>::new(150)?);
    Queue::new()?.parallel_for(
        NdRange::new(150, 75),
        kernel!(|item| {
            let (group, lanes, me) = (item.group(), item.sub_group(), item.global_id(0));
            let x = input[me];
            out[me] = [
                group.reduce(x, operation),
                group.inclusive_scan(x, operation),
                group.exclusive_scan(x, operation),
                lanes.reduce(x, operation),
                lanes.inclusive_scan(x, operation),
                lanes.exclusive_scan(x, operation),
            ];
            seats[me] = [lanes.local_id(), lanes.local_range()];
        }),
    )?;
    let join = |items: std::ops::Range<usize>| values[items].iter().copied().fold(O::IDENTITY.unwrap(), O::combine);
    for (me, (got, [lane, lanes])) in out.to_vec()?.into_iter().zip(seats.to_vec()?).enumerate() {
        let (group, first) = (me / 75 * 75, me - lane);
        let expected = [group..group + 75, group..me + 1, group..me, first..first + lanes, first..me + 1, first..me];
        assert_eq!(got, expected.map(join), "item {me}");
    }
    Ok(())
}

#[test]
fn arithmetic_operations_reduce_and_scan() -> Result<()> {
    check(Plus, |i| (i * 37) as u8)?;
    check(Plus, |i| (i % 9) as f32 - 2.5)?;
    check(Multiplies, |i| 2 * i as i64 - 101)?;
    check(Minimum, |i| (i * 7919 % 211) as i16 - 100)?;
    check(Maximum, |i| if i % 7 == 3 { f32::NAN } else { (i * 31 % 97) as f32 }.min(1000.0))
}

#[test]
fn bitwise_operations_reduce_and_scan() -> Result<()> {
    check(BitAnd, |i| !(1u64 << (i % 61)))?;
    check(BitOr, |i| 1u32 << (i % 29))?;
    check(BitXor, |i| (i * i) as i32)
}

#[test]
fn votes_and_broadcasts_span_a_two_dimensional_group() -> Result<()> {
    let out = Buffer::<[u8; 6]>::new(70)?;
    Queue::new()?.parallel_for(
        NdRange::new([10, 7], [5, 7]),
        kernel!(|item: NdItem<2>| {
            let (group, me) = (item.group(), item.global_linear_id());
            let [low, high] = group.broadcast([me as u8, me as u8 + 100], 33);
            let scans =
                group.inclusive_scan(me == 40, LogicalOr) as u8 + 2 * group.exclusive_scan(me != 3, LogicalAnd) as u8;
            out[me] =
                [group.any(me == 3) as u8, group.all(me != 69) as u8, group.none(me > 50) as u8, low, high, scans];
        }),
    )?;
    for (me, got) in out.to_vec()?.into_iter().enumerate() {
        let (first, source) = (u8::from(me < 35), (me / 35 * 35 + 33) as u8);
        assert_eq!(
            got,
            [first, first, first, source, source + 100, u8::from(me >= 40) + 2 * u8::from(!(4..35).contains(&me))]
        );
    }
    Ok(())
}

#[test]
fn shuffles_move_values_within_a_sub_group() -> Result<()> {
    let out = Buffer::<[u64; 8]>::new(86)?;
    Queue::new()?.parallel_for(
        NdRange::new(86, 43),
        kernel!(|item| {
            let (lanes, me) = (item.sub_group(), (item.global_id(0) as u64) << 33);
            lanes.barrier();
            let (lane, size) = (lanes.local_id(), lanes.local_range());
            assert!(
                lanes.group_id() < lanes.group_range()
                    && size <= lanes.max_local_range()
                    && lanes.leader() == (lane == 0)
            );
            assert!(lanes.any(lane == 0) && lanes.all(lane < size) && lanes.none(lane == size));
            out[item.global_id(0)] = [
                lane as u64,
                size as u64,
                lanes.shift_left(me, 2),
                lanes.shift_right(me, 3),
                lanes.permute_by_xor(me, 5),
                lanes.select(me, size - 1 - lane),
                lanes.broadcast(me, size / 2),
                lanes.shift_left(me, usize::MAX),
            ];
        }),
    )?;
    for (me, [lane, size, moved @ ..]) in (0..).zip(out.to_vec()?) {
        let from = |source: u64| (me - lane + if source < size { source } else { lane }) << 33;
        assert_eq!(
            moved,
            [lane + 2, lane.wrapping_sub(3), lane ^ 5, size - 1 - lane, size / 2, u64::MAX].map(from),
            "item {me}"
        );
    }
    Ok(())
}

#[test]
fn one_sub_group_may_work_while_the_others_wait() -> Result<()> {
    let totals = Buffer::<usize>::new(2)?;
    Queue::new()?.submit(|h| {
        let (totals, partial) = (h.write(&totals), h.local::<usize, 1>(100));
        h.parallel_for(
            NdRange::new(200, 100),
            kernel!(|item| {
                let lanes = item.sub_group();
                let sum = lanes.reduce(item.global_id(0), Plus);
                if lanes.leader() {
                    partial[lanes.group_id()] = sum;
                }
                item.barrier();
                if lanes.group_id() == 0 {
                    let own: usize = (lanes.local_id()..lanes.group_range())
                        .step_by(lanes.local_range())
                        .map(|at| partial[at])
                        .sum();
                    let total = lanes.reduce(own, Plus);
                    if lanes.leader() {
                        totals[item.group_id(0)] = total;
                    }
                }
            }),
        )
    })?;
    assert_eq!(totals.to_vec()?, [4950, 14_950]);
    Ok(())
}

/// Six calls are too many for a driver to inline unasked, and PoCL then shares a static local array among all groups.
#[test]
fn groups_that_run_at_once_do_not_share_their_exchange() -> Result<()> {
    const ITEMS: usize = 75 * 400;
    let out = Buffer::<f32>::new(ITEMS)?;
    let kernel = kernel!(|item: NdItem<1>| {
        let (group, lanes, x) = (item.group(), item.sub_group(), item.group_id(0) as f32);
        let by_group =
            group.reduce(x, Maximum) + group.inclusive_scan(x, Maximum) + group.exclusive_scan(x, Maximum).max(x);
        let by_lanes =
            lanes.reduce(x, Maximum) + lanes.inclusive_scan(x, Maximum) + lanes.exclusive_scan(x, Maximum).max(x);
        out[item.global_id(0)] = by_group + by_lanes;
    });
    Queue::new()?.parallel_for(NdRange::new(ITEMS, 75), kernel)?;
    let wrong = out.to_vec()?.into_iter().enumerate().filter(|&(at, sum)| sum != (at / 75 * 6) as f32);
    assert_eq!(wrong.count(), 0);
    Ok(())
}

#[test]
fn a_helper_that_waits_can_lend_its_generic_parameters() -> Result<()> {
    #[device]
    fn count(len: usize, test: impl Fn(usize) -> bool) -> usize {
        (0..len).filter(|&at| test(at)).count()
    }

    #[device]
    fn survey<F: FnMut(usize)>(group: Group<1>, len: usize, test: impl Fn(usize) -> bool, mut note: F) -> usize {
        let failing = count(len, |at| !test(at));
        twice(|| note(failing));
        group.joint_reduce(len, Plus, |at| if test(at) { at } else { 0 })
    }

    #[device]
    fn twice(mut step: impl FnMut()) {
        step();
        step();
    }

    let (values, out) = (Buffer::from_iter(0..10u32), Buffer::<[usize; 2]>::new(4)?);
    let kernel = kernel!(|item: NdItem<1>| {
        let mut noted = 0;
        let sum = survey(item.group(), 10, |at| values[at] >= 7, |failing| noted += failing);
        out[item.global_id(0)] = [sum, noted];
    });
    Queue::new()?.parallel_for(NdRange::new(4, 4), kernel)?;
    assert_eq!(out.to_vec()?, [[7 + 8 + 9, 14]; 4]);
    Ok(())
}

#[test]
fn an_item_alone_in_its_group_gets_its_own_values() -> Result<()> {
    let numbers = Buffer::<[usize; 8]>::new(3)?;
    let votes = Buffer::<[u8; 3]>::new(3)?;
    Queue::new()?.parallel_for(
        NdRange::new(3, 1),
        kernel!(|item| {
            let group = item.group();
            let lanes = item.sub_group();
            let me = item.global_id(0);
            let own = me + 10;
            item.barrier();
            numbers[me] = [
                group.exclusive_scan(own, Multiplies),
                group.inclusive_scan(own, Plus),
                group.reduce(own, Plus),
                group.broadcast(own, 0),
                lanes.shift_left(own, 1),
                lanes.shift_right(own, 1),
                lanes.permute_by_xor(own, 1),
                lanes.select(own, 5),
            ];
            votes[me] = [group.any(me == 1) as u8, group.all(me == 1) as u8, group.none(me == 1) as u8];
        }),
    )?;
    assert_eq!(numbers.to_vec()?, [10, 11, 12].map(|own| [1, own, own, own, own, own, own, own]));
    assert_eq!(votes.to_vec()?, [[0, 0, 1], [1, 1, 0], [0, 0, 1]]);
    Ok(())
}

#[test]
fn a_broadcast_in_a_group_of_one_checks_its_source() -> Result<()> {
    let out = Buffer::<usize>::new(2)?;
    let line = line!() + 1;
    let past = kernel!(|item: NdItem<1>| out[item.group_id(0)] = item.group().broadcast(7, item.group_id(0)));
    let fault = Queue::new()?.parallel_for(NdRange::new(2, 1), past)?.wait().unwrap_err().to_string();
    assert!(fault.contains("the group") && fault.contains(&format!("collectives.rs:{line}")), "{fault}");
    Ok(())
}

#[test]
fn a_value_without_data_can_be_exchanged() -> Result<()> {
    let out = Buffer::<usize>::new(4)?;
    Queue::new()?.parallel_for(
        NdRange::new(4, 4),
        kernel!(|item| {
            item.group().broadcast((), 3);
            item.sub_group().shift_left((), 1);
            out[item.global_id(0)] = item.local_id(0);
        }),
    )?;
    assert_eq!(out.to_vec()?, [0, 1, 2, 3]);
    Ok(())
}
