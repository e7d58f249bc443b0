//! `address_space`, `pointers` and `multi_ptr`. A reference or a slice stands for a pointer into any kind of memory.

use sycl_rs::Result;
use sycl_rs::prelude::*;

const TABLE: [i32; 3] = [300, 301, 302];

#[device]
fn second(values: &[i32]) -> &i32 {
    &values[1]
}

#[test]
fn one_variable_points_into_global_local_constant_or_private_memory() -> Result<()> {
    let global = Buffer::from(vec![100, 101, 102]);
    let out = Buffer::<i32>::new(4)?;
    Queue::new()?.submit(|h| {
        let local = h.local::<i32, 1>(4);
        let kernel = kernel!(|item: NdItem<1>| {
            let me = item.local_id(0);
            let private = [400, 398 + me as i32];
            local[me] = 200 + me as i32;
            item.barrier();
            let chosen: &[i32] = match me {
                0 => &global[..],
                1 => &local[..],
                2 => &TABLE,
                _ => &private,
            };
            out[me] = *second(chosen);
        });
        h.parallel_for(NdRange::new(4, 4), kernel)
    })?;
    assert_eq!(out.to_vec()?, [101, 201, 301, 401]);
    Ok(())
}

#[test]
fn a_slice_advances_measures_distances_and_may_be_absent() -> Result<()> {
    let values = Buffer::from(vec![5, 6, 7, 0, 9]);
    let found = on_device!(5, |i| -> [i32; 3] {
        let mut rest = &values[i..];
        while let [first, later @ ..] = rest
            && *first != 0
        {
            rest = later;
        }
        let distance = values.len() - i - rest.len();
        let next: Option<&i32> = rest.get(1);
        [distance as i32, next.is_none() as i32, *next.unwrap_or(&-1)]
    });
    assert_eq!(found, [[3, 0, 9], [2, 0, 9], [1, 0, 9], [0, 0, 9], [1, 1, -1]]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Node {
    tag: u8,
    counts: [u32; 3],
}

#[device]
fn raise(counts: &mut [u32], by: &u8) {
    for count in counts {
        *count += *by as u32;
    }
}

#[test]
fn references_reach_fields_and_parts_of_arrays_in_usm() -> Result<()> {
    let queue = Queue::new()?;
    let nodes = queue.malloc_shared::<Node>(2)?;
    let fill = kernel!(|i| {
        let node = &mut nodes[i];
        node.tag = 7 + i as u8;
        raise(&mut node.counts[i..], &node.tag);
    });
    queue.parallel_for(2, fill)?;
    assert_eq!(nodes.to_vec()?, [Node { tag: 7, counts: [7, 7, 7] }, Node { tag: 8, counts: [0, 8, 8] }]);
    Ok(())
}
