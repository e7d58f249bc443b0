//! Places with several indices, of which the later ones do more than compute a number.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
#[rustfmt::skip]
fn an_index_is_checked_before_the_next_one_can_leave() -> Result<()> {
    let (queue, grid, bad, yes) = (Queue::new()?, || Buffer::from(vec![[[0u32; 2]; 2]]), 7, true);
    let [a, b, c, d, e, f] = [(); 6].map(|()| grid());
    let parts = &["index 7 is out of bounds"];
    assert_fault(queue.single_task(kernel!(|| a[0][0] = a[bad][if yes { return } else { 0 }])), parts);
    assert_fault(queue.single_task(kernel!(|| b[0][bad][if yes { return } else { 0 }] = 1)), parts);
    assert_fault(queue.single_task(kernel!(|| for _ in 0..2 { c[bad][0][if yes { continue } else { 0 }] += 1 })), parts);
    assert_fault(queue.single_task(kernel!(|| { let mut own = d[0]; own[bad][if yes { return } else { own[0][0] as usize }] = 1; d[0] = own })), parts);
    assert_fault(queue.single_task(kernel!(|| for _ in 0..2 { (if yes { e } else { f })[bad][if yes { break } else { 0 }] = [1; 2] })), parts);
    Ok(())
}

#[test]
fn an_index_that_could_leave_and_does_not_is_like_any_other() -> Result<()> {
    const TABLE: [[usize; 2]; 2] = [[1, 2], [3, 4]];
    assert_like_rust!(6, |i| -> [[usize; 2]; 2] {
        let mut own = [[0; 2]; 2];
        for round in 0..i {
            own[round % 2][if round == 3 { continue } else { own[0][0] % 2 }] +=
                TABLE[i % 2][if round == 4 { break } else { 1 }];
        }
        own
    });
    Ok(())
}

#[device]
fn set_and_pick(pairs: Accessor<[i32; 2]>, at: usize) -> usize {
    pairs[at] = [-5, -6];
    1
}

#[device]
fn double(value: &mut i32) {
    *value *= 2;
}

#[test]
fn a_borrow_sees_what_its_last_index_wrote() -> Result<()> {
    let (pairs, seen) = (Buffer::from(vec![[1, 2]; 3]), Buffer::<i32>::new(3)?);
    Queue::new()?.single_task(kernel!(|| {
        let lasting = &pairs[0][set_and_pick(pairs, 0)];
        seen[0] = *lasting;
        seen[1] = pairs[1][set_and_pick(pairs, 1)].abs();
        double(&mut pairs[2][set_and_pick(pairs, 2)]);
        let mut own = [[3, 4]; 2];
        double(&mut own[1][pairs.len().min(1)]);
        seen[2] = own[1][1];
    }))?;
    assert_eq!((seen.to_vec()?, pairs.to_vec()?), (vec![-6, 6, 8], vec![[-5, -6], [-5, -6], [-5, -12]]));
    Ok(())
}
