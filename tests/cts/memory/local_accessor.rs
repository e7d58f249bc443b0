//! `local_accessor`: its queries, its order of elements, and its use as a slice.

use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn it_knows_its_shape_on_the_host_and_in_a_kernel() -> Result<()> {
    let out = Buffer::<[usize; 6]>::new(1)?;
    Queue::new()?.submit(|h| {
        let cube = h.local::<u16, 3>([2, 3, 4]);
        let empty = h.local::<f32, 1>(0);
        assert_eq!((cube.shape(), cube.len(), cube.is_empty(), empty.is_empty()), ([2, 3, 4], 24, false, true));
        let kernel = kernel!(|item: NdItem<1>| {
            let [x, y, z] = cube.shape();
            out[item.local_id(0)] = [x, y, z, cube.len(), empty.is_empty() as usize, empty.iter().count()];
        });
        h.parallel_for(NdRange::new(1, 1), kernel)
    })?;
    assert_eq!(out.to_vec()?, [[2, 3, 4, 24, 1, 0]]);
    Ok(())
}

#[test]
fn elements_lie_row_by_row_and_each_group_has_its_own() -> Result<()> {
    let out = Buffer::<usize>::new(48)?;
    Queue::new()?.submit(|h| {
        let cube = h.local::<usize, 3>([2, 3, 4]);
        let line: LocalAccessor<usize> = h.local_view(cube, 0, 24);
        let kernel = kernel!(|item: NdItem<3>| {
            cube[[item.local_id(0), item.local_id(1), item.local_id(2)]] = item.global_linear_id();
            item.barrier();
            if item.group().leader() {
                let first = 24 * item.group_id(0);
                out[first..first + 24].copy_from_slice(&line);
            }
        });
        h.parallel_for(NdRange::new([4, 3, 4], [2, 3, 4]), kernel)
    })?;
    assert_eq!(out.to_vec()?, Vec::from_iter(0..48));
    Ok(())
}

#[test]
fn it_is_iterated_both_ways_and_changed_in_place() -> Result<()> {
    let out = Buffer::<[u32; 2]>::new(4)?;
    Queue::new()?.submit(|h| {
        let digits = h.local::<u32, 1>(4);
        let kernel = kernel!(|item: NdItem<1>| {
            if item.group().leader() {
                for (at, digit) in digits.iter_mut().enumerate() {
                    *digit = at as u32 + 1;
                }
                digits.swap(0, 1);
            }
            item.barrier();
            let forward = digits.iter().fold(0, |number, digit| 10 * number + digit);
            let backward = digits.iter().rev().fold(0, |number, digit| 10 * number + digit);
            out[item.local_id(0)] = [forward, backward];
        });
        h.parallel_for(NdRange::new(4, 4), kernel)
    })?;
    assert_eq!(out.to_vec()?, [[2134, 4312]; 4]);
    Ok(())
}
