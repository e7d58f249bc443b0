//! Collectives on work-groups, and their joint forms on sub-groups too.
//!
//! An initial value is joined to a collective's result by the operation's own `combine`.

use sycl_rs::prelude::*;
use sycl_rs::{DeviceValue, Result, StandardOperation};

const GROUP: usize = 24;
/// The lengths of the runs: none, less than a group, a whole number of groups, and more with a rest.
const RUNS: [usize; 4] = [0, 5, 2 * GROUP, 107];

pub trait Standard<T>: StandardOperation<T> + DeviceValue + Send + Sync {}

impl<T, O: StandardOperation<T> + DeviceValue + Send + Sync> Standard<T> for O {}

pub fn joined<T: Copy, O: Operation<T>>(values: &[T]) -> T {
    values.iter().copied().fold(O::IDENTITY.unwrap(), O::combine)
}

/// Calls `$check(operation, value)` for the seven operations on numbers. No prefix of the values is the same as most
/// others, and floats are exact.
macro_rules! for_each_operation {
    ($check:ident) => {{
        $check(Plus, |i| (i % 11) as f32 - 4.5)?;
        $check(Multiplies, |i| 2 * i as i32 + 3)?;
        $check(Minimum, |i| (i * 29 % 17) as i64 - i as i64)?;
        $check(Maximum, |i| (i * 29 % 17 + i) as u8)?;
        $check(BitAnd, |i| !(1u64 << (i * 7 % 113 % 64)))?;
        $check(BitOr, |i| 1u32 << (i / 4))?;
        $check(BitXor, |i| (i * i + 1) as u16)
    }};
}

/// A helper that is handed the group, as library code would be.
#[device]
fn total<T: Scalar, O: StandardOperation<T>>(
    group: Group<1>,
    input: Accessor<T, 1, ReadOnly>,
    len: usize,
    operation: O,
) -> T {
    group.joint_reduce(len, operation, |at| input[at])
}

/// `GroupAlgorithm/reduce_sycl2020`. Ours differs: no vectors, halves or complex numbers.
#[test]
fn reduce_sycl2020() -> Result<()> {
    fn check<T: Scalar, O: Standard<T>>(operation: O, value: fn(usize) -> T) -> Result<()> {
        let (values, initial) = (Vec::from_iter((0..107).map(value)), value(110));
        let (queue, input, out) = (Queue::new()?, Buffer::from_slice(&values), Buffer::<[T; 4]>::new(GROUP)?);
        for len in RUNS {
            queue.parallel_for(
                NdRange::new(GROUP, GROUP),
                kernel!(|item: NdItem<1>| {
                    let (group, me) = (item.group(), item.local_id(0));
                    out[me] = [
                        group.reduce(input[me], operation),
                        O::combine(initial, group.reduce(input[me], operation)),
                        total(group, input.read_only(), len, operation),
                        item.sub_group().joint_reduce(len, operation, |at| input[at]),
                    ];
                }),
            )?;
            let (of_group, of_run) = (joined::<T, O>(&values[..GROUP]), joined::<T, O>(&values[..len]));
            assert_eq!(out.to_vec()?, [[of_group, O::combine(initial, of_group), of_run, of_run]; GROUP], "{len}");
        }
        Ok(())
    }
    let out = Buffer::<[u8; 4]>::new(GROUP)?;
    Queue::new()?.parallel_for(
        NdRange::new(GROUP, GROUP),
        kernel!(|item: NdItem<1>| {
            let (group, me) = (item.group(), item.local_id(0));
            out[me] = [
                group.reduce(me == 7, LogicalOr) as u8,
                group.reduce(me != 7, LogicalAnd) as u8,
                group.joint_reduce(50, LogicalOr, |at| at == 50) as u8,
                group.joint_reduce(50, LogicalAnd, |at| at != 50) as u8,
            ];
        }),
    )?;
    assert_eq!(out.to_vec()?, [[1, 0, 0, 1]; GROUP]);
    for_each_operation!(check)
}

/// Defines the test of a scan whose total at `at` joins the first `at + $own` values.
macro_rules! scan_test {
    ($name:ident, $scan:ident, $joint:ident, $own:literal) => {
        #[test]
        fn $name() -> Result<()> {
            fn check<T: Scalar, O: Standard<T>>(operation: O, value: fn(usize) -> T) -> Result<()> {
                let (queue, values, initial) = (Queue::new()?, Vec::from_iter((0..107).map(value)), value(110));
                let prefix = |at: usize| joined::<T, O>(&values[..at + $own]);
                for len in RUNS {
                    let [in_place, by_sub_group] = [(); 2].map(|()| Buffer::from_slice(&values));
                    let (input, out) = (Buffer::from_slice(&values), Buffer::<[T; 3]>::new(GROUP)?);
                    queue.parallel_for(
                        NdRange::new(GROUP, GROUP),
                        kernel!(|item: NdItem<1>| {
                            let (group, lanes, me) = (item.group(), item.sub_group(), item.local_id(0));
                            let total = group.$scan(input[me], operation);
                            group.$joint(len, operation, |at| in_place[at], |at, total| in_place[at] = total);
                            out[me] = [total, O::combine(initial, total), in_place[GROUP - 1 - me]];
                            if lanes.group_id() == 0 {
                                lanes.$joint(len, operation, |at| input[at], |at, total| by_sub_group[at] = total);
                            }
                        }),
                    )?;
                    let scanned = Vec::from_iter((0..107).map(|at| if at < len { prefix(at) } else { values[at] }));
                    assert_eq!([in_place.to_vec()?, by_sub_group.to_vec()?], [&scanned[..]; 2], "{len}");
                    for (me, got) in out.to_vec()?.into_iter().enumerate() {
                        assert_eq!(got, [prefix(me), O::combine(initial, prefix(me)), scanned[GROUP - 1 - me]]);
                    }
                }
                Ok(())
            }
            let (own, joint) = (Buffer::<u8>::new(GROUP)?, Buffer::<u8>::new(60)?);
            Queue::new()?.parallel_for(
                NdRange::new(GROUP, GROUP),
                kernel!(|item: NdItem<1>| {
                    own[item.local_id(0)] = item.group().$scan(item.local_id(0) == 9, LogicalOr) as u8;
                    item.group().$joint(60, LogicalAnd, |at| at != 30, |at, all| joint[at] = all as u8);
                }),
            )?;
            assert!(own.to_vec()?.into_iter().eq((0..GROUP).map(|at| u8::from(at + $own > 9))));
            assert!(joint.to_vec()?.into_iter().eq((0..60).map(|at| u8::from(at + $own < 31))));
            for_each_operation!(check)
        }
    };
}

// `GroupAlgorithm/exclusive_scan_sycl2020`. Ours differs: no vectors, halves or complex numbers.
scan_test!(exclusive_scan_sycl2020, exclusive_scan, joint_exclusive_scan, 0);
// `GroupAlgorithm/inclusive_scan_sycl2020`. Ours differs: no vectors, halves or complex numbers.
scan_test!(inclusive_scan_sycl2020, inclusive_scan, joint_inclusive_scan, 1);

/// `GroupAlgorithm/all_of`
#[test]
fn all_of() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<[u8; 7]>::new(GROUP)?);
    for marked in [0..0, 0..107, 0..GROUP, 3..4, 106..107] {
        let flags = Buffer::from_iter((0..107).map(|at| u8::from(marked.contains(&at))));
        queue.parallel_for(
            NdRange::new(GROUP, GROUP),
            kernel!(|item: NdItem<1>| {
                let (group, me) = (item.group(), item.local_id(0));
                let votes = [
                    group.all(flags[me] == 1),
                    group.joint_all(107, |at| flags[at] == 1),
                    group.joint_any(107, |at| flags[at] == 1),
                    group.joint_none(107, |at| flags[at] == 1),
                    item.sub_group().joint_all(107, |at| flags[at] == 1),
                    item.sub_group().joint_any(107, |at| flags[at] == 1),
                    group.joint_all(0, |at| flags[at] == 1),
                ];
                out[me] = votes.map(|vote| vote as u8);
            }),
        )?;
        let (all, any) = (marked.len() == 107, !marked.is_empty());
        assert_eq!(out.to_vec()?, [[marked.len() >= GROUP, all, any, !any, all, any, true].map(u8::from); GROUP]);
    }
    Ok(())
}

/// `GroupAlgorithm/broadcast`
#[test]
fn broadcast() -> Result<()> {
    let records = Buffer::from_iter((0..96).map(crate::Record::number));
    let out = Buffer::<[crate::Record; 3]>::new(96)?;
    Queue::new()?.parallel_for(
        NdRange::new([8, 12], [4, 6]),
        kernel!(|item: NdItem<2>| {
            let (group, own) = (item.group(), records[item.global_linear_id()]);
            let by_id = group.broadcast(own, 2 * group.local_range(1) + 5);
            out[item.global_linear_id()] = [group.broadcast(own, 0), by_id, group.broadcast(own, 7)];
        }),
    )?;
    for (at, got) in out.to_vec()?.into_iter().enumerate() {
        let corner = at / 48 * 48 + at % 12 / 6 * 6;
        assert_eq!(got, [corner, corner + 2 * 12 + 5, corner + 12 + 1].map(crate::Record::number));
    }
    Ok(())
}

/// `GroupAlgorithm/leader`
#[test]
fn leader() -> Result<()> {
    let leads = Buffer::<u8, 2>::new([6, 10])?;
    Queue::new()?.parallel_for(
        NdRange::new([6, 10], [3, 5]),
        kernel!(|item: NdItem<2>| leads[[item.global_id(0), item.global_id(1)]] = item.group().leader() as u8),
    )?;
    assert!(leads.to_vec()?.into_iter().eq((0..60).map(|at| u8::from([0, 5, 30, 35].contains(&at)))));
    Ok(())
}
