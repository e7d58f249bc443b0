//! Loops whose checks the launch cannot prove. A device may run such a loop without them, but must report the same fault.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const ROWS: usize = 300;

/// Row `i` has `i % 5` entries.
fn starts() -> Vec<u32> {
    (0..=ROWS as u32).map(|row| (0..row).map(|earlier| earlier % 5).sum()).collect()
}

fn columns() -> Vec<u32> {
    (0..starts()[ROWS]).map(|at| at * 7 % 50).collect()
}

#[rustfmt::skip]
fn multiply(starts: Vec<u32>, columns: Vec<u32>, width: u32, fault: Option<&str>) -> Result<Vec<u32>> {
    let (starts, columns, x, y) = (Buffer::from(starts), Buffer::from(columns), Buffer::from_iter(0..width), Buffer::new(ROWS)?);
    let launch = Queue::new()?.parallel_for(ROWS, kernel!(|i| y[i] = (starts[i]..starts[i + 1]).map(|k| x[columns[k as usize] as usize]).sum())); if let Some(fault) = fault { assert_fault(launch, &[fault]); return Ok(Vec::new()) }
    y.to_vec()
}

#[test]
fn a_sparse_row_is_summed_or_names_its_first_bad_index() -> Result<()> {
    let row = |ends: &[u32]| columns()[ends[0] as usize..ends[1] as usize].iter().sum();
    assert_eq!(multiply(starts(), columns(), 50, None)?, Vec::<u32>::from_iter(starts().windows(2).map(row)));

    let mut wild = columns();
    let row_9 = starts()[9] as usize;
    wild[row_9 + 1..row_9 + 3].copy_from_slice(&[u32::MAX, 51]);
    multiply(starts(), wild, 50, Some("index 4294967295 is out of bounds for `x` of length 50 (in work-item 9 "))?;
    multiply(starts(), columns(), 0, Some("is out of bounds for `x` of length 0"))?;

    let mut endless = starts();
    endless[ROWS] = u32::MAX;
    multiply(
        endless,
        columns(),
        50,
        Some("index 600 is out of bounds for `columns` of length 600 (in work-item 299 "),
    )?;
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_fault_has_the_values_of_its_own_round() -> Result<()> {
    let (steps, out) = (Buffer::from(vec![1usize, 1, 1, 9, 1, 1]), Buffer::<usize>::new(1)?);
    let queue = Queue::new()?;
    let rounds = steps.len();
    assert_fault(queue.single_task(kernel!(|| { let mut at = [0, 0]; for k in 0..rounds { at[k % 2] += steps[at[0] + at[1]]; } out[0] = at[0]; })), &["index 12 is"]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn an_index_that_wraps_on_the_way_is_checked_in_between() -> Result<()> {
    let (first, table, out) = (Buffer::from(vec![3u8]), Buffer::<u32>::new(10)?, Buffer::<u32>::new(1)?);
    let rounds = Buffer::from(vec![258u32]);
    assert_fault(Queue::new()?.single_task(kernel!(|| for k in 0..rounds[0] { out[0] += table[(k as u8).wrapping_add(first[0]) as usize] })), &["index 10 is"]);
    Ok(())
}

#[test]
fn a_loop_may_leave_before_the_index_that_would_fail() -> Result<()> {
    let (keys, ends) = (Buffer::from(vec![4u32, 8, 15, 16]), Buffer::from(vec![1000usize, 2]));
    let places = Buffer::<usize>::new(2)?;
    Queue::new()?.parallel_for(2, kernel!(|i| places[i] = (0..ends[i]).position(|k| keys[k] == 15).unwrap_or(99)))?;
    assert_eq!(places.to_vec()?, [2, 99]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_group_meets_again_after_a_fault_in_one_items_loop() -> Result<()> {
    let (links, sums) = (Buffer::from_iter((0..64u32).map(|at| if at == 37 { 64 } else { at })), Buffer::<u32>::new(64)?);
    let (queue, ends) = (Queue::new()?, Buffer::from_iter(1..=64usize));
    assert_fault(queue.parallel_for(NdRange::new(64, 16), kernel!(|item: NdItem<1>| { let i = item.global_id(0); let own: u32 = (i..ends[i]).map(|k| links[links[k] as usize]).sum(); sums[i] = item.group().reduce(own, Plus); })), &["index 64 is", "work-item 37"]);
    Ok(())
}
