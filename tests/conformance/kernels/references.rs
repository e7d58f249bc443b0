//! A reference names its place, wherever it is kept and however it was chosen.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn a_mutable_reference_is_chosen_and_reassigned() -> Result<()> {
    assert_like_rust!(6, |i| -> [usize; 4] {
        let mut a = 1;
        let mut b = 2;
        let mut pair = [3, 4];
        *if i < 3 { &mut a } else { &mut b } += 10;
        let mut target = &mut a;
        for round in 0..i {
            *target += 100;
            target = if round == 1 { &mut b } else { &mut pair[round % 2] };
        }
        *target += 1000;
        [a, b, pair[0], pair[1]]
    });
    Ok(())
}

#[test]
fn references_are_swapped_and_kept_in_arrays() -> Result<()> {
    assert_like_rust!(4, |i| -> [usize; 3] {
        let mut a = 1;
        let mut b = 2;
        let mut c = 3;
        let mut first = &mut a;
        let mut second = &mut b;
        if i > 1 {
            std::mem::swap(&mut first, &mut second);
        }
        *first += 10;
        for (at, cell) in [first, second, &mut c].into_iter().enumerate() {
            *cell += 100 * at;
        }
        [a, b, c]
    });
    Ok(())
}

#[test]
fn a_reference_to_a_long_array_is_chosen() -> Result<()> {
    const TABLE: [usize; 20] = [7; 20];
    assert_like_rust!(6, |i| -> [usize; 3] {
        let mut front = [i; 20];
        let mut back = [1; 20];
        let mut from = &mut front;
        let mut to = &mut back;
        for _ in 0..i {
            for at in 0..20 {
                to[at] += from[19 - at] + at;
            }
            std::mem::swap(&mut from, &mut to);
        }
        let read = if i == 2 { &TABLE } else { &back };
        let cell = if i == 3 { &front[i] } else { &read[i] };
        [front[i], *cell, read.iter().sum::<usize>()]
    });
    Ok(())
}

#[test]
fn a_target_outlives_the_round_that_pointed_to_it() -> Result<()> {
    assert_like_rust!(5, |i| -> usize {
        let fixed = i * 7 + 1;
        let row = [i, 20, 300];
        let mut previous = None;
        let mut total = 0;
        for round in 0..i {
            if let Some(&seen) = previous {
                total += seen;
            }
            previous = Some(if round == 1 { &fixed } else { &row[round % 3] });
        }
        total + *row.iter().max().unwrap_or(&0)
    });
    Ok(())
}

#[test]
fn a_closure_redirects_a_reference() -> Result<()> {
    assert_like_rust!(3, |i| -> usize {
        let rows = [[1, 2], [30, 40], [500, 600]];
        let mut row = &rows[0];
        let before = &row[1];
        let mut pick = |at: usize| row = &rows[at];
        pick(i);
        *before + row[0]
    });
    Ok(())
}

#[test]
fn a_pattern_binds_parts_of_its_place() -> Result<()> {
    assert_like_rust!(4, |i| -> [usize; 3] {
        let mut pair = (i, 10);
        let mut seen = 0;
        match &mut pair {
            (0, chosen) | (chosen, _) => *chosen += 100,
        }
        let mut count = i;
        match count {
            _ if std::mem::replace(&mut count, 7) == 0 => {}
            later => seen = later,
        }
        [pair.0, pair.1, seen]
    });
    Ok(())
}

#[test]
fn a_captured_reference_is_one() -> Result<()> {
    let scale = &[2, 3];
    let offset = [40usize].first();
    assert_like_rust!(2, |i| -> usize {
        let own = [5, 6];
        let chosen = if i == 0 { scale } else { &own };
        chosen[1] + *offset.unwrap_or(&own[0])
    });
    Ok(())
}

#[test]
fn a_reference_to_an_element_is_chosen() -> Result<()> {
    let queue = Queue::new()?;
    let a = Buffer::from(vec![[1, 2], [3, 4]]);
    let b = Buffer::from(vec![[50, 60], [70, 80]]);
    let out = Buffer::<i32>::new(3)?;
    queue.parallel_for(
        3,
        kernel!(|i| {
            let own = [900, 1000];
            let rows = if i == 0 { a } else { b };
            let row = &rows[i % 2];
            let chosen = if i == 2 { &own } else { row };
            out[i] = chosen[i % 2];
        }),
    )?;
    assert_eq!(out.to_vec()?, [1, 80, 900]);
    let parts = &["index 2 is out of bounds"];
    assert_fault(queue.parallel_for(3, kernel!(|i| out[i] = *[&[1, 2][i], &0][i / 3])), parts);
    Ok(())
}

#[device]
fn transfer(from: &mut i32, to: &mut i32) {
    *from -= 10;
    *to += 10;
}

#[device]
fn store_then_read(cell: &mut i32, other: Accessor<i32>) -> i32 {
    *cell = 77;
    other[0]
}

#[test]
fn two_borrows_of_one_element_are_that_element() -> Result<()> {
    let queue = Queue::new()?;
    let a = Buffer::from(vec![100, 200]);
    let b = a.clone();
    queue.single_task(kernel!(|| transfer(&mut a[0], &mut b[0])))?;
    assert_eq!(a.to_vec()?, [100, 200]);
    queue.single_task(kernel!(|| for to in 0..2 {
        transfer(&mut a[0], &mut a[to]);
    }))?;
    assert_eq!(a.to_vec()?, [90, 210]);
    Ok(())
}

#[test]
fn a_second_accessor_sees_a_write_through_a_borrow() -> Result<()> {
    let cells = Buffer::from(vec![1]);
    let out = Buffer::from(vec![0]);
    Queue::new()?.submit(|h| {
        let first = h.read_write(&cells);
        let second = h.read_write(&cells);
        h.single_task(kernel!(|| out[0] = store_then_read(&mut first[0], second)))
    })?;
    assert_eq!(out.to_vec()?, [77]);
    Ok(())
}

#[test]
fn a_shared_borrow_sees_later_writes() -> Result<()> {
    let queue = Queue::new()?;
    let cells = Buffer::from(vec![1, 0]);
    queue.single_task(kernel!(|| {
        let first = &cells[0];
        for _ in 0..3 {
            cells[1] += *first;
            cells[0] *= 10;
        }
    }))?;
    assert_eq!(cells.to_vec()?, [1000, 111]);
    queue.single_task(kernel!(|| match cells[0] {
        _ if store_then_read(&mut cells[0], cells) == 0 => {}
        later => cells[1] = later,
    }))?;
    assert_eq!(cells.to_vec()?, [77, 77]);
    Ok(())
}

#[test]
fn a_borrow_sees_what_other_items_wrote_before_a_barrier() -> Result<()> {
    let out = Buffer::<usize>::new(4)?;
    Queue::new()?.submit(|h| {
        let cells = h.local::<usize, 1>(4);
        h.parallel_for(
            NdRange::new(4, 4),
            kernel!(|item| {
                let own = item.local_id(0);
                cells[own] = 0;
                item.barrier();
                let mirror = &cells[3 - own];
                item.barrier();
                cells[own] = own + 1;
                item.barrier();
                out[own] = *mirror;
            }),
        )
    })?;
    assert_eq!(out.to_vec()?, [4, 3, 2, 1]);
    Ok(())
}

/// It reads from one array and writes to the other, which shows whether `index` or `index_mut` was called.
#[device]
struct Buffered {
    front: [usize; 2],
    back: [usize; 2],
}

#[device]
impl std::ops::Index<usize> for Buffered {
    type Output = usize;

    fn index(&self, at: usize) -> &usize {
        &self.front[at]
    }
}

#[device]
impl std::ops::IndexMut<usize> for Buffered {
    fn index_mut(&mut self, at: usize) -> &mut usize {
        &mut self.back[at]
    }
}

#[test]
#[allow(clippy::toplevel_ref_arg, reason = "these forms are under test")]
fn ref_mut_borrows_as_an_ampersand_mut_does() -> Result<()> {
    assert_like_rust!(2, |i| -> [usize; 5] {
        let ref mut temporary = i + 1;
        *temporary += 1;
        let mut doubled = 0;
        for ref mut item in 0..i + 3 {
            *item *= 2;
            doubled += *item;
        }
        let ref mut evens = (0..9usize).map(|half| 2 * half);
        evens.next();
        let mut buffered = Buffered { front: [1, 2], back: [3, 4] };
        let ref mut element = buffered[i];
        *element += 10;
        [*temporary, doubled, evens.nth(i).unwrap(), buffered.front[i], buffered.back[i]]
    });

    let pairs = Buffer::from(vec![[1u32, 2], [3, 4]]);
    let add = kernel!(|i| {
        let [ref mut first, last] = pairs[i];
        *first += last;
    });
    Queue::new()?.parallel_for(2, add)?;
    assert_eq!(pairs.to_vec()?, [[3, 2], [7, 4]]);
    Ok(())
}
